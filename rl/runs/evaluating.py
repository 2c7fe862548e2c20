"""Evaluating the learner as it trains. The games are greedy and do not affect the training.

They draw from their own random generator.
"""

from collections.abc import Sequence

from ..evaluation.grade import grade
from ..evaluation.match import MatchResult, play_match
from ..games.othello import Othello, has_compiled_rules
from ..learning import schedules
from ..learning.loop import Report, Training
from ..learning.schedules import Progress, crossed
from ..players.base import Player
from ..players.learned import Learned
from .metrics import Metrics
from .signals import StopRequest


def check_opponents(training: Training, opponents: Sequence[Player | str]) -> None:
    """Play one game against each opponent, so that a broken one fails before training starts."""
    q = training.agent.q
    for opponent in opponents:
        if isinstance(opponent, Player):
            play_match(q.game, Learned(q), opponent, games=1)


class Evaluate:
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
            graded = grade(game, learner)
            values |= {"grade/accuracy": graded.accuracy, "grade/discs_lost": graded.discs_lost}
            for colour, worst in [
                ("black", graded.worst_as_black),
                ("white", graded.worst_as_white),
            ]:
                values |= {f"grade/worst_as_{colour}": worst.margin} if worst else {}
        return values
