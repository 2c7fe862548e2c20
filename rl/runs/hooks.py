"""What happens between rounds: logging, evaluation and saving."""

import time
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..arrays import unnest
from ..evaluation.grade import grade, is_small
from ..evaluation.match import MatchResult, play_match
from ..games.boards import BLACK
from ..learning.schedules import Progress
from ..players.base import Player
from ..players.learned import Learned
from ..storage import exports
from ..storage import tensorfile as storage
from ..storage.folder import RunFolder
from .loop import RoundStats, Training, diverged
from .metrics import Metrics

LOG_POINTS = 200  # in a whole run
EVALUATION_POINTS = 40  # at most, unless --eval-every asks for more
EVALUATION_SHARE = 0.07  # of the run's time, which leaves room for the final evaluation


def crossed(before: float, now: float, every: float) -> bool:
    """Whether a multiple of `every` lies after `before`, up to `now`."""
    return every > 0 and now // every > before // every


class LogTraining:
    """Logs the training games' own results, and means over the rounds since the last point."""

    def __init__(self, metrics: Metrics) -> None:
        self.metrics = metrics
        self.rounds: list[RoundStats] = []
        self.logged, self.logged_spent = Progress(), 0.0

    def __call__(self, training: Training, stats: RoundStats | None) -> None:
        if stats:
            self.rounds.append(stats)
            if not (training.ended or crossed(self.logged_spent, training.spent, 1 / LOG_POINTS)):
                return
            self.metrics.write(training.progress, self._values(training))
        self.rounds, self.logged, self.logged_spent = [], replace(training.progress), training.spent

    def _values(self, training: Training) -> dict[str, float]:
        margins = np.concatenate([stats.margins for stats in self.rounds])
        seats = np.concatenate([stats.seats for stats in self.rounds])
        values = {
            name: float(np.mean([stats.measures[name] for stats in self.rounds]))
            for name in self.rounds[0].measures
        }
        values["train/win_rate"] = float(np.mean(margins > 0))
        values["train/draw_rate"] = float(np.mean(margins == 0))
        values["train/loss_rate"] = float(np.mean(margins < 0))
        values["train/black_win_rate"] = float(np.mean(margins * seats * BLACK > 0))
        if seconds := training.progress.seconds - self.logged.seconds:
            values["speed/games_per_second"] = (
                training.progress.games - self.logged.games
            ) / seconds
        return values


class Evaluate:
    """Greedy games on their own generator. They change nothing that training reads."""

    def __init__(self, metrics: Metrics, opponents: Sequence[Player]) -> None:
        self.metrics, self.opponents = metrics, opponents
        self.results: list[MatchResult] = []
        self.games, self.spent = 0, 0.0  # at the last evaluation
        self.earliest = 0.0  # the seconds of training by which the evaluations so far are paid for

    def __call__(self, training: Training, stats: RoundStats | None) -> None:
        every, progress = training.settings.eval_every, training.progress
        if stats is None:  # a resumed run has logged this point already
            self.games, self.spent, self.earliest = progress.games, training.spent, progress.seconds
            due = progress.games == 0 and (every != 0 or training.ended)
        elif every is None:
            paid = progress.seconds >= self.earliest and not training.stopped_by
            due = paid and crossed(self.spent, training.spent, 1 / EVALUATION_POINTS)
        else:
            due = crossed(self.games, progress.games, every)
        if due or (stats and training.spent >= 1):
            start = time.perf_counter()
            self.metrics.write(progress, self._values(training))
            self.games, self.spent = progress.games, training.spent
            if stats:  # the first evaluation compiles, before the clock starts
                self.earliest += (time.perf_counter() - start) / EVALUATION_SHARE

    def _values(self, training: Training) -> dict[str, float]:
        q, settings = training.agent.q, training.settings
        self.results = [
            play_match(q.game, Learned(q), opponent, settings.eval_games, seed=settings.seed)
            for opponent in self.opponents
        ]
        values = {}
        for result in self.results:
            values[f"win_rate/{result.players[1]}"] = result.wins / result.games
            values[f"score/{result.players[1]}"] = result.score
        if is_small(q.game):
            marks = grade(q.game, Learned(q))
            values |= {"grade/accuracy": marks.accuracy, "grade/discs_lost": marks.discs_lost}
            for colour, worst in [("black", marks.worst_as_black), ("white", marks.worst_as_white)]:
                values |= {f"grade/worst_as_{colour}": worst.margin} if worst else {}
        return values


class Save:
    """Checkpoints and snapshots. It runs on every rank, and rank 0, which has `metrics`, writes."""

    def __init__(self, folder: RunFolder, metrics: Metrics | None, network: str = "") -> None:
        self.folder, self.metrics, self.network = folder, metrics, network
        self.games, self.saved_at = 0, 0.0

    def __call__(self, training: Training, stats: RoundStats | None) -> None:
        settings, progress = training.settings, training.progress
        before, self.games = self.games, progress.games
        description = storage.Description(storage.CHECKPOINT, settings, progress, self.network)
        if stats is None:
            self.saved_at, due = progress.seconds, progress.games == 0
        else:
            due = training.ended or progress.seconds - self.saved_at >= settings.checkpoint_seconds
        keep = stats is not None and crossed(before, progress.games, settings.keep_every)
        if not (due or keep):
            return
        state = training.state()
        self.saved_at = progress.seconds if due else self.saved_at
        if self.metrics is None:
            return
        if not storage.all_finite(state):
            raise diverged(progress)
        if keep:
            self.folder.snapshot(progress.games).parent.mkdir(exist_ok=True)
            exports.save_export(
                self.folder.snapshot(progress.games), description, unnest("q", state)
            )
        if due:
            self.metrics.flush()  # first, so that a crash cannot leave a gap behind the checkpoint
            storage.save(self.folder.checkpoint, description, state, self.folder.previous)
