"""The training loop, the same for a Q-table and a network. Read `tabular.py` next."""

import time
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ..support import Ints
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
        while not self.ended:
            started = time.perf_counter()
            report = self.round(*self._begin_round())
            self.processes.average(self.agent.q)  # if several processes train together
            self._end_round(report, time.perf_counter() - started)
            for hook in hooks:  # log, evaluate and save; their time does not count
                hook(self, report)

    def round(self, numbers: Ints, rng: np.random.Generator, flush: bool) -> Report:
        """Play whole games, store their moves, and learn."""
        agent = self.agent
        # Each move comes back as a transition, with its target. The weights do not change
        # meanwhile, so a network may play from a faster copy of them.
        with agent.q.frozen(len(numbers)):
            games = collect(agent, self.opponents, numbers, rng, self.recorded)
        measures = agent.measures(games.transitions)
        self.replay.add(games.transitions)
        return Report(games, measures | self.learn(rng, flush))

    def learn(self, rng: np.random.Generator, flush: bool) -> dict[str, float]:
        """Learn from random batches of recent moves, a fixed number for each move played."""
        errors = []
        for batch in self.replay.batches(self.agent.sample, rng, flush):
            errors.append(self.agent.learn(batch))
            self.replay.update_priorities(errors[-1])  # only for prioritised replay
        return {"train/loss": float(np.mean(np.concatenate(errors) ** 2))} if errors else {}

    # The rest is bookkeeping.

    @property
    def spent(self) -> float:
        return schedules.spent(self.settings, self.progress)

    @property
    def ended(self) -> bool:
        return self.spent >= 1 or self.stopped

    def _begin_round(self) -> tuple[Ints, np.random.Generator, bool]:
        """(the numbers of this process's games, a generator, whether to use a partial batch)."""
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
        return numbers, rng, schedules.is_early(settings, progress) or end == settings.games

    def _end_round(self, report: Report, seconds: float) -> None:
        """Every process keeps the same counts, so all of them end together."""
        games, measures = report
        played, moves, times = self.processes.share(
            len(games.margins), len(games.transitions.moves), seconds
        )
        self.progress.games += int(sum(played))
        self.progress.moves += int(sum(moves))
        self.progress.rounds += 1
        if self._compiled:  # the first round after a start compiles, so its time does not count
            self.progress.seconds += times[0]
        self._compiled = True
        measures["train/mean_q"] = games.mean_q
        measures["train/epsilon"], measures["train/lr"] = self.agent.epsilon, self.agent.lr
        measures["train/replay_ratio"] = self.replay.drawn / max(self.replay.added, 1)
        measures |= self.agent.update_measures()


def _new_replay(agent: Agent) -> Replay:
    settings = agent.settings
    sizes = settings.replay_size, settings.batch_size, settings.replay_ratio
    mirrored = agent.q.game if settings.symmetry else None
    if settings.priority:
        return PrioritisedReplay(*sizes, mirrored, settings.priority)
    return Replay(*sizes, mirrored)
