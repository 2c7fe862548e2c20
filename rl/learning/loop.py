"""The training loop, the same for a Q-table and a network. Read `tabular.py` next."""

import time
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ..support.arrays import Floats, Ints
from . import schedules
from .agent import Agent
from .collector import Round, collect
from .opponents import OpponentPool
from .processes import ProcessGroup
from .replay import Replay
from .schedules import Progress
from .variants.priority import PrioritisedReplay
from .variants.recorded import RecordedGames


class Report(NamedTuple):
    """What happened in a round."""

    games: Round
    measures: dict[str, float]


Hook = Callable[["Training", Report], None]


class Training:
    def __init__(
        self, agent: Agent, opponents: OpponentPool, processes: ProcessGroup | None = None
    ) -> None:
        self.agent, self.settings, self.replay = agent, agent.settings, _new_replay(agent)
        self.opponents = opponents  # by default, only the learner itself
        self.processes = processes or ProcessGroup()  # by default, only this one
        self.recorded: RecordedGames | None = None  # for `--starts` and `--from-games`
        self.progress = Progress()
        self.stopped = False  # a hook sets this to end the run early
        self._compiled = False

    def run(self, hooks: Sequence[Hook] = ()) -> None:
        """Train round by round, until the budget is spent or a hook stops it."""
        agent, replay = self.agent, self.replay
        while not self.ended:
            started = time.perf_counter()
            rng, numbers, flush = self._begin_round()

            # Play whole games. Each move comes back as a transition, with its target. The weights
            # do not change meanwhile, so a network may play from a faster copy of them.
            with agent.q.frozen(len(numbers)):
                games = collect(agent, self.opponents, numbers, rng, self.recorded)
            measures = agent.measures(games.transitions)
            replay.add(games.transitions)

            # Learn from random batches of recent moves, a fixed number for each move played.
            errors = []
            for batch in replay.batches(agent.sample, rng, flush):
                errors.append(agent.learn(batch))
                replay.update_priorities(errors[-1])  # only for prioritised replay
            self.processes.average(agent.q)  # if several processes train together

            self._end_round(games, time.perf_counter() - started)
            report = Report(games, measures | self._measures(games, errors))
            for hook in hooks:  # log, evaluate and save; their time does not count
                hook(self, report)

    # The rest is bookkeeping.

    @property
    def spent(self) -> float:
        return schedules.spent(self.settings, self.progress)

    @property
    def ended(self) -> bool:
        return self.spent >= 1 or self.stopped

    def _begin_round(self) -> tuple[np.random.Generator, Ints, bool]:
        """(a generator, the numbers of this process's games, whether to use a partial batch)."""
        settings, progress = self.settings, self.progress
        rank, size = self.processes.rank, self.processes.size
        # Random numbers come from the seed and the round's number, so no generator has to be saved.
        rng = np.random.default_rng([settings.seed, rank, progress.rounds])
        epsilon = schedules.epsilon(settings, progress)
        self.agent.begin_round(epsilon, schedules.learning_rate(settings, progress, size), rng)
        self.agent.current_lambda = schedules.td_lambda(settings, progress)
        self.replay.batch_size = schedules.batch_size(settings, progress)
        self.opponents.keep_copy(self.agent.q, progress.games)
        end = progress.games + schedules.round_size(settings, progress, size)
        numbers = np.array_split(np.arange(progress.games, end), size)[rank]
        # Early rounds and the last round also learn from a partial batch.
        return rng, numbers, schedules.is_early(settings, progress) or end == settings.games

    def _end_round(self, games: Round, seconds: float) -> None:
        """Every process keeps the same counts, so all of them end together."""
        played, moves, times = self.processes.share(
            len(games.margins), len(games.transitions.moves), seconds
        )
        self.progress.games += int(sum(played))
        self.progress.moves += int(sum(moves))
        self.progress.rounds += 1
        if self._compiled:  # the first round after a start compiles, so its time does not count
            self.progress.seconds += times[0]
        self._compiled = True

    def _measures(self, games: Round, errors: list[Floats]) -> dict[str, float]:
        measures = {
            "train/mean_q": games.mean_q,
            "train/epsilon": self.agent.epsilon,
            "train/lr": self.agent.lr,
            "train/replay_ratio": self.replay.drawn / max(self.replay.added, 1),
        }
        if errors:  # a small round may have had no update
            measures["train/loss"] = float(np.mean(np.concatenate(errors) ** 2))
        return measures | self.agent.update_measures()


def _new_replay(agent: Agent) -> Replay:
    settings = agent.settings
    sizes = settings.replay_size, settings.batch_size, settings.replay_ratio
    mirrored = agent.q.game if settings.symmetry else None
    if settings.priority:
        return PrioritisedReplay(*sizes, mirrored, settings.priority)
    return Replay(*sizes, mirrored)
