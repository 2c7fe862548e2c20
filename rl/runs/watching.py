"""Watching a run: evaluation matches, metrics, the progress line, and users' callbacks.

They draw from their own random generator.
"""

import sys
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from html import escape
from pathlib import Path

import numpy as np

from ..evaluation.grade import grade
from ..evaluation.match import MatchResult, play_match
from ..games import BLACK, Othello, has_compiled_rules
from ..learning import schedules
from ..learning.loop import Report, Training
from ..learning.schedules import Progress, crossed
from ..players.base import Player
from ..players.learned import Learned
from ..support import FlipqError, Job
from ..support.signals import StopRequest
from .metrics import Metrics

LOG_POINTS = 200  # in a whole run
SECONDS_TO_REDRAW = 0.25  # a notebook's progress bar


def check_opponents(training: Training, opponents: Sequence[Player | str]) -> None:
    """Play one game against each opponent, so that a broken one fails before training starts."""
    q = training.agent.q
    for opponent in opponents:
        if isinstance(opponent, Player):
            play_match(q.game, Learned(q), opponent, games=1)


class Evaluate:
    """Plays greedy games, which have their own generator and so do not affect the training."""

    def __init__(self, metrics: Metrics, opponents: dict[str, Player], stop: StopRequest) -> None:
        self.metrics, self.opponents, self.stop = metrics, opponents, stop
        self.results: dict[str, MatchResult] = {}
        # The last evaluation is read from the log, so a resumed run repeats one that was
        # interrupted.
        done = [row for row in metrics.rows if row.metric.startswith(("score/", "grade/"))]
        self.last = Progress(done[-1].games, seconds=done[-1].seconds) if done else None

    def __call__(self, training: Training, report: Report | None) -> None:
        if training.spent >= 1:
            self.finish(training)
        elif self._is_due(training):
            self._evaluate(training)

    def finish(self, training: Training) -> None:
        if not self.is_fresh(training):
            self._evaluate(training)

    def is_fresh(self, training: Training) -> bool:
        return self.last is not None and self.last.games == training.progress.games

    def _is_due(self, training: Training) -> bool:
        settings = training.settings
        if settings.eval_every == 0 or self.last is None:
            return settings.eval_every != 0
        if settings.eval_every:
            return crossed(self.last.games, training.progress.games, settings.eval_every)
        before = schedules.spent(settings, self.last)
        return crossed(before, training.spent, 1 / settings.eval_points)

    def _evaluate(self, training: Training) -> None:
        values = self.stop.run_unless_stopped(lambda: self._values(training))
        if values is not None:
            self.metrics.write(training.progress, values)
            self.last = Progress(training.progress.games, seconds=training.progress.seconds)

    def _values(self, training: Training) -> dict[str, float]:
        game, settings = training.agent.q.game, training.settings
        learner, games, seed = Learned(training.agent.q), settings.eval_games, settings.seed
        self.results = {
            label: play_match(game, learner, opponent, games, seed=seed, cores=settings.threads)
            for label, opponent in self.opponents.items()
        }
        values = {}
        for label, result in self.results.items():
            values[f"win_rate/{label}"] = result.wins / result.games
            values[f"score/{label}"] = result.score
        # Endgames are solved quickly only by the compiled solver, which knows only Othello.
        if game.is_small or (game.name == Othello.name and has_compiled_rules(game)):
            graded = grade(learner, game=game)
            values |= {"grade/accuracy": graded.accuracy, "grade/discs_lost": graded.discs_lost}
            worsts = {"black": graded.worst_as_black, "white": graded.worst_as_white}
            values |= {f"grade/worst_as_{side}": w.margin for side, w in worsts.items() if w}
        return values


def _checked_metric(name: str, value: float) -> float:
    # A spreadsheet would take some other first characters for a formula.
    if not (isinstance(name, str) and name[:1].isalnum() and name.isprintable()):
        raise FlipqError(f"A metric's name must start with a letter or a digit, not {name!r}.")
    try:
        return float(value)
    except (TypeError, ValueError):
        raise FlipqError(f"The metric {name} must be one number.") from None


class LogTraining:
    """Logs the training games' own results, and means over the rounds since the last point."""

    def __init__(self, training: Training, metrics: Metrics) -> None:
        self.metrics = metrics
        self._begin(training)

    def _begin(self, training: Training) -> None:
        self.since, self.spent = replace(training.progress), training.spent
        self.measures: defaultdict[str, list[float]] = defaultdict(list)
        self.counts: Counter[str] = Counter()
        self.games = 0

    def __call__(self, training: Training, report: Report) -> None:
        seats, margins = report.games.seats, report.games.margins
        results = {
            "train/win_rate": margins > 0,
            "train/draw_rate": margins == 0,
            "train/loss_rate": margins < 0,
            "train/black_win_rate": margins * seats * BLACK > 0,
        }
        self.counts.update({name: int(games.sum()) for name, games in results.items()})
        self.games += len(margins)
        for name, value in report.measures.items():
            self.measures[name].append(_checked_metric(name, value))
        if crossed(self.spent, training.spent, 1 / LOG_POINTS):
            self.finish(training)

    def finish(self, training: Training) -> None:
        """Log the rounds that are not logged yet."""
        if not self.games:
            return
        progress = training.progress
        values = {name: float(np.mean(rounds)) for name, rounds in self.measures.items()}
        values |= {name: count / self.games for name, count in self.counts.items()}
        if seconds := progress.seconds - self.since.seconds:
            values["speed/games_per_second"] = (progress.games - self.since.games) / seconds
        self.metrics.write(progress, values)
        self._begin(training)


class ShowProgress:
    """As the note of a job, which a command shows; and in a notebook, as a bar under the cell."""

    def __init__(self, job: Job, training: Training, evaluate: Evaluate) -> None:
        self.job, self.evaluate = job, evaluate
        self.first = training.progress.seconds, training.spent  # before this launch
        job.done, self.shown_at = training.spent, 0.0
        ipython = sys.modules.get("IPython")  # a notebook has imported it already
        self.cell = None
        if ipython and hasattr(ipython.get_ipython(), "kernel"):
            self.cell = ipython.display.display({"text/plain": ""}, raw=True, display_id=True)

    def __call__(self, training: Training, report: Report) -> None:
        progress, self.job.done = training.progress, training.spent
        seconds, spent = progress.seconds - self.first[0], training.spent - self.first[1]
        parts = [f"{progress.games:,} games"]
        if seconds and spent:
            minutes, rest = divmod(round(seconds / spent * (1 - training.spent)), 60)
            left = f"in {progress.seconds:.0f} s" if training.ended else f"{minutes}:{rest:02} left"
            parts += [f"{progress.games / progress.seconds:,.0f} games/s", left]
        wins = [f"{name} {r.wins / r.games:.0%}" for name, r in self.evaluate.results.items()]
        self.job.note = note = "  ".join([*parts, "wins:", *wins] if wins else parts)
        if self.cell and (training.ended or time.monotonic() - self.shown_at > SECONDS_TO_REDRAW):
            bar = f'<progress value="{training.spent:.3f}"></progress>'
            self.cell.update({"text/plain": note, "text/html": f"{bar} {escape(note)}"}, raw=True)
            self.shown_at = time.monotonic()


class Run:
    """A run in progress. Each callback is given it after every round."""

    def __init__(self, training: Training, evaluate: Evaluate) -> None:
        self._training, self._metrics = training, evaluate.metrics
        self.settings = training.settings  # such as `settings.lr`; they cannot be changed
        self.folder: Path = self._metrics.folder.path
        # This player uses the current values, so it changes as training goes on.
        self.player = Learned(training.agent.q)
        self.player.name = str(self.folder)
        self.games = training.progress.games
        self.seconds = training.progress.seconds  # not counting evaluations, saving and callbacks
        self.spent = training.spent  # the share of the budget that has been used, from 0 to 1
        self.ended = training.ended  # whether this is the last call
        self.metrics = dict(self._metrics.latest)  # the latest logged value of each
        self.evaluated = evaluate.is_fresh(training)  # if not, `metrics` repeats older scores

    def log(self, name: str, value: float) -> None:
        """Add a point to a curve of your own, in TensorBoard and in `metrics.csv`."""
        self._metrics.write(self._training.progress, {name: _checked_metric(name, value)})
        self.metrics[name] = float(value)

    def stop(self) -> None:
        """End the run after this round. It is saved and evaluated, and can be resumed."""
        self._training.stopped = self.ended = True


Callback = Callable[[Run], object]
