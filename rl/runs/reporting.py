"""Reporting on the training games: their metrics for the log, and the progress line."""

from collections import Counter, defaultdict
from dataclasses import replace

import numpy as np

from ..games.boards import BLACK
from ..learning.loop import Report, Training
from ..learning.schedules import crossed
from ..support.jobs import Job
from .evaluating import Evaluate
from .metrics import Metrics

LOG_POINTS = 200  # in a whole run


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
            self.measures[name].append(value)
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
    def __init__(self, job: Job, training: Training, evaluate: Evaluate) -> None:
        self.job, self.evaluate = job, evaluate
        self.first = training.progress.seconds, training.spent  # before this launch
        job.done = training.spent

    def __call__(self, training: Training, report: Report) -> None:
        progress, self.job.done = training.progress, training.spent
        seconds, spent = progress.seconds - self.first[0], training.spent - self.first[1]
        if not (seconds and spent):
            return
        minutes, rest = divmod(round(seconds / spent * (1 - training.spent)), 60)
        pace = f"{progress.games / progress.seconds:,.0f} games/s"
        parts = [f"{progress.games:,} games", pace, f"{minutes}:{rest:02} left"]
        wins = [f"{name} {r.wins / r.games:.0%}" for name, r in self.evaluate.results.items()]
        self.job.note = "  ".join([*parts, "wins:", *wins] if wins else parts)
