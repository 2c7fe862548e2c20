"""Learning curves: finding runs, grouping those that differ only in their seed, and averaging."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from ..evaluation.statistics import estimate
from ..learning.settings import EvaluationSettings, Flags
from ..runs.metrics import Row, read_rows
from ..storage.run_folder import Config, RunFolder
from ..support import FlipqError, Floats, log, usercode
from .plan import arm_of

Axis = Literal["games", "seconds"]
# These settings do not define a learner, so runs that differ only in them share one curve.
INCIDENTAL = {"seed", "threads", *EvaluationSettings.model_fields}
OPTION = "option "  # before the name of an agent's option, among the settings
EASY = ("random", "greedy")
WARN_BELOW_SHARE = 0.8  # warn when a curve is cut to less than this share of its longest run


@dataclass(frozen=True)
class RunLog:
    """A run's settings and metrics, from its folder. Reading them needs no user's code."""

    path: Path
    config: Config
    rows: list[Row]
    order: int = 0  # among the runs that were found together

    @classmethod
    def read(cls, path: Path, order: int = 0) -> "RunLog":
        folder = RunFolder(path)
        return cls(path, folder.read_config(), read_rows(folder.metrics), order)

    @property
    def learner(self) -> Flags:
        """The settings that decide what is learned, apart from the seed, and each option."""
        settings = self.config.settings
        options = {f"{OPTION}{name}": value for name, value in settings.options.items()}
        return settings.model_dump(exclude={*INCIDENTAL, "options"}) | options

    @property
    def game(self) -> str:
        name, board = self.config.settings.game, self.config.settings.board
        return usercode.short(name) if usercode.is_own(name) else f"{board}x{board} {name}"

    def points(self, metric: str, axis: Axis) -> Floats:
        """(points, 2): where the metric was logged, and its value."""
        rows = [row for row in self.rows if row.metric == metric and np.isfinite(row.value)]
        return np.array([(getattr(row, axis), row.value) for row in rows], float)


Groups = dict[str, list[RunLog]]  # by label: the seeds of its curve, or of its curve on each board


class Curve(NamedTuple):
    x: Floats
    mean: Floats
    low: Floats  # the ends of the 95% interval; infinite for one seed
    high: Floats


def differing(runs: Sequence[RunLog]) -> list[str]:
    """The settings on which these runs' learners disagree."""
    learners = [run.learner for run in runs]
    names = dict.fromkeys(name for learner in learners for name in learner)
    return [name for name in names if len({learner.get(name) for learner in learners}) > 1]


def informative_opponents(opponents: Iterable[str]) -> list[str]:
    """Drop the easy opponents, unless fewer than two opponents would remain."""
    names = list(dict.fromkeys(opponents))
    hard = [name for name in names if name not in EASY]
    return hard if len(hard) > 1 else names


def mean_curve(label: str, runs: Sequence[RunLog], metric: str, axis: Axis) -> Curve | None:
    """The mean over the runs that logged this metric, over the range that all of them cover."""
    lines = [points for run in runs if len(points := run.points(metric, axis))]
    if not lines:
        return None
    if len(lines) < len(runs):
        log.warning(f"Only {len(lines)} of the {len(runs)} runs of {label} logged {metric}.")
    xs = [line[:, 0] for line in lines]
    first, last = max(x[0] for x in xs), min(x[-1] for x in xs)
    if all(np.array_equal(x, xs[0]) for x in xs):
        grid = xs[0]
    elif first >= last:  # such as one evaluation each, at the end
        grid = np.array([np.mean([x[-1] for x in xs])])
        lines = [line[-1:] for line in lines]
    else:
        grid = np.linspace(first, last, max(map(len, xs)))
        if last < WARN_BELOW_SHARE * max(x[-1] for x in xs):
            log.warning(f"{metric} of {label} is drawn to {last:,.0f} {axis}, its shortest run.")
    heights = np.array([np.interp(grid, line[:, 0], line[:, 1]) for line in lines])
    estimates = [estimate(column) for column in heights.T.tolist()]
    means, half_widths = np.array([(each.mean, each.half_width) for each in estimates]).T
    return Curve(grid, means, means - half_widths, means + half_widths)


def find_runs(paths: Iterable[Path]) -> list[RunLog]:
    """The runs at or under these paths, each once."""
    found: dict[Path, None] = {}
    for path in paths:
        is_run = RunFolder(path).config.is_file()
        inside = [path] if is_run else sorted(file.parent for file in path.rglob("metrics.csv"))
        inside = [run for run in inside if RunFolder(run).config.is_file()]
        if not inside:
            raise FlipqError(f"There is no run in {path}. Name a run's folder, or one above it.")
        found |= dict.fromkeys(run.resolve() for run in inside)
    return [RunLog.read(path, order) for order, path in enumerate(found)]


def group_seeds(runs: Sequence[RunLog]) -> Groups:
    """One group for each arm of a comparison, and for each set of settings outside one.

    Each board gets its own panel, so curves on different boards may have one label.
    """
    labelled: Groups = {}
    for same_board in _split(runs, lambda run: run.game):
        alike = _split(same_board, lambda run: (arm_of(run.path), *run.learner.items()))
        groups = [part for group in alike for part in _with_distinct_seeds(group)]
        for label, group in zip(_labels(groups), groups, strict=True):
            labelled.setdefault(label, []).extend(group)
    return labelled


def relabelled(groups: Groups, labels: Sequence[str]) -> Groups:
    """`labels` has one for each curve on each board, in the folders' order, or one a group."""
    curves = [part for runs in groups.values() for part in _split(runs, lambda run: run.game)]
    curves.sort(key=lambda runs: runs[0].order)
    if len(labels) != len(curves):
        curves = list(groups.values())
    if len({*labels}) < len(labels) or len(labels) != len(curves):
        raise FlipqError(f"Give a different --label for each curve: {', '.join(groups)}.")
    return dict(zip(labels, curves, strict=True))


def _split(runs: Sequence[RunLog], key: Callable[[RunLog], Hashable]) -> list[list[RunLog]]:
    groups = defaultdict(list)
    for run in runs:
        groups[key(run)].append(run)
    return list(groups.values())


def _with_distinct_seeds(runs: list[RunLog]) -> list[list[RunLog]]:
    """Split up runs that repeat a seed.

    Such runs are not independent samples: the code was changed between them, or one is a copy.
    """
    if len({run.config.settings.seed for run in runs}) == len(runs):
        return [runs]
    if len(folders := _split(runs, lambda run: run.path.parent)) > 1:
        return [part for folder in folders for part in _with_distinct_seeds(folder)]
    log.warning(f"Runs in {runs[0].path.parent} repeat a seed, so they are drawn one by one.")
    return [[run] for run in runs]


def _labels(groups: list[list[RunLog]]) -> list[str]:
    """A label for each group, of the simplest kind that makes all the labels different."""
    root = Path(os.path.commonpath([run.path.parent for group in groups for run in group]))
    names = differing([group[0] for group in groups])

    def by_settings(group: list[RunLog]) -> str:
        own = {name: value for name, value in group[0].learner.items() if name in names}
        pairs = [f"{n.removeprefix(OPTION)}={usercode.short(str(v))}" for n, v in own.items()]
        return ", ".join(pairs) if len(pairs) <= 3 else ""

    for name in (_shared_name, by_settings):
        labels = [name(group) for group in groups]
        if all(labels) and len(set(labels)) == len(labels):
            return labels
    return [group[0].path.relative_to(root).as_posix() for group in groups]


def _shared_name(group: list[RunLog]) -> str:
    """The arm's name, or what the folders' names share apart from their seed."""
    path = group[0].path
    if arm := arm_of(path):
        return arm
    if len(group) == 1 and not path.name.startswith("seed"):
        return path.name
    stems = {re.sub(r"((^|[-_.=])(seed|s))?[-_.=]?\d+$", "", run.path.name) for run in group}
    return "" if len(stems) > 1 else stems.pop() or path.parent.name
