"""The training loop, the same for the table and the network."""

import time
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Ints
from . import schedules
from .agent import Agent
from .collector import Round
from .opponents import Pool
from .replay import Replay
from .schedules import Progress
from .team import Team


class Report(NamedTuple):
    """What happened in a round."""

    games: Round
    measures: dict[str, float]


Hook = Callable[["Training", Report], None]


class Training:
    def __init__(self, agent: Agent, opponents: Pool, team: Team | None = None) -> None:
        self.agent, self.opponents, self.team = agent, opponents, team or Team()
        self.settings = settings = agent.settings
        self.replay = Replay(
            settings.replay_size,
            settings.batch_size,
            settings.replay_ratio,
            mirrored=agent.q.game if settings.symmetry else None,
        )
        self.progress = Progress()
        self.stopped = False  # a hook sets this to end the run early
        self._warm = False

    def run(self, hooks: Sequence[Hook] = ()) -> None:
        """Play, store, learn, report; until the budget is spent or a hook stops it."""
        agent, replay = self.agent, self.replay
        while not self.ended:
            started = time.perf_counter()
            rng, numbers, settle = self._begin_round()

            games = self.opponents.play(agent, numbers, rng)
            measures = agent.measures(games.transitions)
            replay.add(games.transitions)
            errors = [agent.learn(batch) for batch in replay.batches(agent.sample, rng, settle)]
            self.team.average(agent.q)

            self._end_round(games, time.perf_counter() - started)
            report = Report(games, measures | self._measures(errors))
            for hook in hooks:  # log, evaluate, save: all off the clock
                hook(self, report)

    @property
    def spent(self) -> float:
        return schedules.spent(self.settings, self.progress)

    @property
    def ended(self) -> bool:
        return self.spent >= 1 or self.stopped

    def _begin_round(self) -> tuple[np.random.Generator, Ints, bool]:
        """This process's generator, its games' numbers, and whether to learn from them in full.

        The first rounds are too small to wait for whole batches, and the last has no next.
        """
        settings, progress, team = self.settings, self.progress, self.team
        # Seeding each round afresh leaves no generator to save.
        rng = np.random.default_rng([settings.seed, team.rank, progress.rounds])
        epsilon = schedules.epsilon(settings, progress)
        self.agent.begin_round(epsilon, schedules.learning_rate(settings, progress, team.size), rng)
        self.opponents.keep(self.agent.q, progress.games)
        end = progress.games + schedules.round_size(settings, progress, team.size)
        numbers = np.array_split(np.arange(progress.games, end), team.size)[team.rank]
        return rng, numbers, schedules.is_early(settings, progress) or end == settings.games

    def _end_round(self, games: Round, seconds: float) -> None:
        """Every process keeps the same count, so all of them end together."""
        played, moves, times = self.team.share(
            len(games.margins), len(games.transitions.moves), seconds
        )
        self.progress.games += int(sum(played))
        self.progress.moves += int(sum(moves))
        self.progress.rounds += 1
        if self._warm:  # a launch's first round compiles, off the clock
            self.progress.seconds += times[0]
        self._warm = True

    def _measures(self, errors: list[Floats]) -> dict[str, float]:
        measures = {
            "train/epsilon": self.agent.epsilon,
            "train/lr": self.agent.lr,
            "train/replay_ratio": self.replay.drawn / max(self.replay.added, 1),
        }
        if errors:  # a small round may not pay for a whole batch
            measures["train/loss"] = float(np.mean(np.concatenate(errors) ** 2))
        return measures
