"""The training loop, the same for the table and the network."""

import math
import time
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import torch

from ..arrays import Ints, State, nest, unnest
from ..errors import TrainingError
from ..learning import schedules
from ..learning.agent import Agent
from ..learning.collector import collect
from ..learning.replay import Replay
from ..learning.schedules import Progress
from ..players.base import Player
from .cluster import Cluster
from .signals import StopRequest


class RoundStats(NamedTuple):
    seats: Ints
    margins: Ints
    measures: dict[str, float]


Hook = Callable[["Training", RoundStats | None], None]  # None: the call before the first round


class Training:
    def __init__(self, agent: Agent, opponent: Player | None, cluster: Cluster) -> None:
        self.agent, self.opponent, self.cluster = agent, opponent, cluster
        self.settings = agent.q.settings
        self.replay = Replay(agent.q.game, self.settings)
        self.progress = Progress()
        self.stopped_by = 0  # the signal that any rank has had
        self._clock: float | None = None

    def run(self, hooks: Sequence[Hook], stop: StopRequest) -> None:
        """Act, store, learn, report; until the budget is spent or someone asks to stop."""
        agent, replay = self.agent, self.replay
        for hook in hooks:
            hook(self, None)
        while not self.ended:
            rng, numbers = self._begin_round()
            epsilon = schedules.epsilon(self.settings, self.progress)
            lr = schedules.learning_rate(self.settings, self.progress)

            games = collect(agent, self.opponent, numbers, epsilon, rng)
            measures = agent.measures(games.transitions)
            replay.add(games.transitions)
            losses = [agent.learn(batch, lr) for batch in replay.batches(rng)]
            self.cluster.average(agent.q)

            loss = sum(losses) / max(len(losses), 1)
            self._end_round(len(games.transitions.moves), loss, stop)
            measures |= {"train/loss": loss, "train/epsilon": epsilon, "train/lr": lr}
            for hook in hooks:  # log, evaluate, checkpoint
                hook(self, RoundStats(games.seats, games.margins, measures))

    @property
    def spent(self) -> float:
        return schedules.spent(self.settings, self.progress)

    @property
    def ended(self) -> bool:
        return self.spent >= 1 or bool(self.stopped_by)

    def _begin_round(self) -> tuple[np.random.Generator, Ints]:
        """This rank's generator and games. Seeding each round afresh leaves no state to save."""
        rank, first = self.cluster.rank, self.progress.games
        rng = np.random.default_rng([self.settings.seed, rank, self.progress.rounds])
        torch_seed = int(rng.integers(2**63))  # for a user's network with dropout
        torch.default_generator.manual_seed(torch_seed)
        numbers = np.arange(first, first + schedules.round_size(self.settings, self.progress))
        return rng, np.array_split(numbers, self.cluster.size)[rank]

    def _end_round(self, moves: int, loss: float, stop: StopRequest) -> None:
        """Agree on progress and on stopping, or a rank would wait for ever for the others."""
        now = time.perf_counter()
        elapsed = now - (self._clock or now)  # a launch's first round compiles, off the clock
        self._clock = now
        times, counts, losses, signals = self.cluster.share(elapsed, moves, loss, stop.number)
        if not math.isfinite(sum(losses)):
            raise diverged(self.progress)
        self.progress.games += schedules.round_size(self.settings, self.progress)
        self.progress.moves += int(sum(counts))
        self.progress.rounds += 1
        self.progress.seconds += times[0]
        self.stopped_by = int(max(signals))

    def state(self) -> State:
        """Every rank's state, on rank 0. All ranks must call this together."""
        own = self.agent.state() | nest("replay", self.replay.state())
        state = nest("q", self.agent.q.state())  # the same on every rank
        for rank, part in enumerate(self.cluster.gather(own)):
            state |= nest(f"rank/{rank}", part)
        return state

    def restore(self, progress: Progress, state: State) -> None:
        """A rank that the saved run did not have borrows another's optimiser and replay."""
        saved = len({name.split("/")[0] for name in unnest("rank", state)})
        own = unnest(f"rank/{self.cluster.rank % max(saved, 1)}", state)
        self.agent.q.restore(unnest("q", state))
        self.agent.restore(own)
        self.replay.restore(unnest("replay", own))
        self.progress = progress


def diverged(progress: Progress) -> TrainingError:
    return TrainingError(
        f"The loss or the weights became NaN or infinite after {progress.games:,} games. "
        "The last good checkpoint is kept. Try a lower --lr."
    )
