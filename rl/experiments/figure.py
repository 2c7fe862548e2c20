"""Learning curves as a figure for a paper: each is a mean over seeds, with its 95% interval."""

import itertools
import math
import textwrap
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter, MaxNLocator

from ..storage.run_folder import SELF_PLAY
from ..support import FlipqError
from ..support.figures import LETTERS_AN_INCH, PAGE_WIDTH, STYLE, Plot, wrapped
from . import curves
from .curves import Axis, Curve, Groups, RunLog, informative_opponents, mean_curve

if TYPE_CHECKING:
    from ..evaluation.tournament import TournamentResult

# Okabe and Ito's colours, which colour-blind readers can tell apart. Dashes and hollow markers
# tell the curves apart in greyscale, and let one show through another.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#888888")
MARKERS = "os^Dv<>"
DASHES = ("-", "--", "-.", ":")
COLUMN_WIDTH, PANEL_HEIGHT, LINE_HEIGHT = 4.2, 2.3, 0.17  # inches
MOST_MARKERS = 12  # on a curve

TITLES = {
    "grade/accuracy": "Decisive positions played right",
    "grade/discs_lost": "Margin lost by a move",
    "table/unseen": "Positions new to the table",
    "train/loss": "Training loss",
}
SHARES = ("score/", "win_rate/", "grade/accuracy", "table/unseen")  # these lie from 0 to 1


def plot(*runs: str | Path, metrics: Iterable[str] = (), x: Axis = "games") -> Plot:
    """The learning curves of these runs, or of those under these folders, as `flipq plot`."""
    if x not in ("games", "seconds"):
        raise FlipqError(f"x must be 'games' or 'seconds', not {x!r}.")
    if not runs:
        raise FlipqError("Name at least one run to plot.")
    metrics = [metrics] if isinstance(metrics, str) else list(metrics)
    return draw(curves.group_seeds(curves.find_runs(map(Path, runs))), metrics, x)


@matplotlib.rc_context(STYLE)
def draw(groups: Groups, metrics: Sequence[str] = (), axis: Axis = "games") -> Plot:
    """A panel for each metric and board, and in it a curve for each group."""
    runs = itertools.chain.from_iterable(groups.values())
    logged = list(dict.fromkeys(row.metric for run in runs for row in run.rows))
    metrics = list(dict.fromkeys(metrics)) or _default_metrics(logged)
    if not logged:
        raise FlipqError("These runs have logged nothing yet.")
    if unknown := [metric for metric in metrics if metric not in logged]:
        raise FlipqError(f"No run logged {unknown[0]!r}. Choose --metric from {', '.join(logged)}.")

    games = _games(groups)
    wanted = list(itertools.product(metrics, games))
    figure, panels = _page(len(wanted), _legend(groups), _caption(groups), len(games))
    for axes, (metric, game) in zip(panels, wanted, strict=True):
        _panel(axes, groups, game, metric, axis)
        axes.set_title(game if len(games) > 1 else "", fontsize="medium")
        axes.yaxis.label.set_visible(game == games[0])
    return Plot(figure)


@matplotlib.rc_context(STYLE)
def draw_ratings(result: "TournamentResult") -> Plot:
    """A curve for each run's snapshots, and a level line for each other player."""
    runs = list(dict.fromkeys(each.run for each in result.standings if each.run))
    figure, (axes,) = _page(1, runs, result.conditions_text())
    for index, run in enumerate(runs):
        points = [(s.training_seconds, s.elo, *s.ci95) for s in result.standings if s.run == run]
        _trace(axes, Curve(*np.array(points, float).T), index)
    for other in (each for each in result.standings if not each.run):
        axes.axhline(other.elo, color="grey", linestyle=":", linewidth=0.8)
        axes.annotate(other.player, (1, other.elo), xycoords=("axes fraction", "data"), va="center")
    axes.set_ylabel("Elo rating, with its 95% interval")
    _time_axis(axes, "seconds")
    return Plot(figure)


def _page(
    panels: int, labels: Sequence[str], caption: str, boards: int = 1
) -> tuple[Figure, list[Axes]]:
    """Empty panels between a caption and a legend, at the size at which they will be printed."""
    columns = boards if boards > 1 else 2 if panels == 4 else min(panels, 3)
    rows = math.ceil(panels / columns)
    entry = (max(map(len, labels)) + 8) / LETTERS_AN_INCH  # with room for its sample line and a gap
    width = max(PAGE_WIDTH if columns > 1 else COLUMN_WIDTH, entry)
    legend_rows = math.ceil(len(labels) / int(width / entry))
    height = rows * PANEL_HEIGHT + (legend_rows + 2) * LINE_HEIGHT

    figure = Figure(figsize=(width, height), layout="constrained")
    legend = figure.legend(
        [Line2D([], [], **_line_style(index)) for index in range(len(labels))],
        [""] * len(labels),
        loc="outside lower center",
        ncols=math.ceil(len(labels) / legend_rows),
        frameon=False,
    )
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set_text(label)  # afterwards, as matplotlib may hide a label that starts with _
    figure.suptitle(wrapped(caption, figure), fontsize="medium")
    if boards > 1:  # a row is one metric, so it has one axis
        return figure, list(figure.subplots(rows, columns, sharey="row", squeeze=False).flat)
    return figure, [figure.add_subplot(rows, columns, number + 1) for number in range(panels)]


def _default_metrics(logged: Sequence[str]) -> list[str]:
    """The metrics to draw by default: those that measure playing strength."""
    opponents = [name.removeprefix("score/") for name in logged if name.startswith("score/")]
    shown = ["grade/accuracy", *(f"score/{name}" for name in informative_opponents(opponents))]
    return [metric for metric in shown if metric in logged] or list(logged[:1])


def _panel(axes: Axes, groups: Groups, game: str, metric: str, axis: Axis) -> None:
    for index, (label, runs) in enumerate(groups.items()):
        if curve := mean_curve(label, [run for run in runs if run.game == game], metric, axis):
            _trace(axes, curve, index)
    kind, _, opponent = metric.partition("/")
    against = {"score": "Score against", "win_rate": "Win rate against"}.get(kind)
    title = f"{against} {opponent}" if against else TITLES.get(metric, metric)
    axes.set_ylabel(textwrap.fill(title, int(PANEL_HEIGHT * LETTERS_AN_INCH)))
    _time_axis(axes, axis)
    if metric.startswith(SHARES):
        axes.autoscale(axis="y")  # to the curves of every panel that shares the axis
        axes.set_ylim(*np.clip(axes.get_ylim(), -0.02, 1.02))


def _time_axis(axes: Axes, axis: Axis) -> None:
    axes.set_xlabel(f"{axis.capitalize()} of training")
    axes.set_xlim(left=0)
    axes.xaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    if axes.get_xlim()[1] > 5000:
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.grid(alpha=0.25, linewidth=0.5)


def _trace(axes: Axes, curve: Curve, index: int) -> None:
    style = _line_style(index)
    axes.plot(curve.x, curve.mean, markevery=math.ceil(len(curve.x) / MOST_MARKERS), **style)
    if not np.isfinite(curve.low).all():
        return
    if len(curve.x) == 1:
        axes.vlines(curve.x, curve.low, curve.high, color=style["color"], linewidth=1)
    else:
        axes.fill_between(curve.x, curve.low, curve.high, color=style["color"], alpha=0.16, lw=0)


def _line_style(index: int) -> dict[str, Any]:
    return {
        "color": COLOURS[index % len(COLOURS)],
        "marker": MARKERS[index % len(MARKERS)],
        "linestyle": DASHES[(index + index // len(COLOURS)) % len(DASHES)],
        "fillstyle": "none",
        "markersize": 4,
    }


def _legend(groups: Groups) -> list[str]:
    """Each group's label, with notes on differences that a reader would not otherwise see."""
    uneven = len(_seed_counts(*groups.values())) > 1
    labels = []
    for label, runs in groups.items():
        notes = ["n = " + " or ".join(map(str, _seed_counts(runs)))] if uneven else []
        if runs[0].config.method != SELF_PLAY:
            notes.append(runs[0].config.method)
        labels.append(f"{label} ({'; '.join(notes)})" if notes else label)
    return labels


def _caption(groups: Groups) -> str:
    games, seeds = ", ".join(_games(groups)), _seed_counts(*groups.values())
    if seeds == [1]:
        return f"{games}, no search: one seed, so no interval"
    count = min(seeds) if len(seeds) == 1 else "n"
    return f"{games}, no search: mean and 95% interval over {count} seeds"


def _games(groups: Groups) -> list[str]:
    return sorted({run.game for runs in groups.values() for run in runs})


def _seed_counts(*groups: list[RunLog]) -> list[int]:
    """How many seeds the curves of these groups have."""
    return sorted({n for runs in groups for n in Counter(run.game for run in runs).values()})
