"""An agent is a Q-function and a way to improve it. This is what the table and the network share.

Each step of that way is one method. To try an idea, override one: `parts.py` has examples.
"""

from abc import ABC, abstractmethod
from typing import ClassVar

import numpy as np

from ..arrays import Floats, Ints, Positions, State
from ..settings import Flags, Settings
from ..values.qfunction import QFunction
from . import exploration, targets
from .replay import Replay, Transitions


class Agent(ABC):
    defaults: ClassVar[Flags] = {}  # settings that suit a subclass; a flag overrides them

    def __init__(self, q: QFunction, settings: Settings) -> None:
        self.q, self.settings = q, settings
        self.target: QFunction | None = None  # a lagging copy that judges next positions, if any
        self.discount = settings.gamma  # from a stored position to its `next_positions`
        self.epsilon, self.lr = settings.epsilon, settings.lr  # each round sets them anew

    def explore(self, positions: Positions, q: Floats, rng: np.random.Generator) -> Ints:
        """A legal move in each position: at random with chance ε, else by a softmax over `q`."""
        return exploration.sample(q, self.epsilon, self.settings.temperature, rng)

    def position_value(self, q: Floats, judge: Floats, moves: Ints) -> Floats:
        """What each position is worth. In Q-learning, its best move, whichever was played.

        `q` and `judge` are its (batch, squares) values, now and by the target network.
        """
        return targets.best_value(q, judge)

    def remember(self, played: Transitions, following: Ints) -> Transitions:
        """The rows to store for these whole games. `following` is each row's next in its game."""
        return played

    def sample(self, replay: Replay, count: int, rng: np.random.Generator) -> Transitions:
        """A batch to learn from. Every stored move is as likely as another."""
        return replay.take(rng.integers(len(replay), size=count))

    def targets(self, batch: Transitions) -> Floats:
        """What Q(position, move) should be: its λ-return, or with λ = 0 one step ahead of now."""
        if self.settings.td_lambda > 0:
            return batch.returns
        going = batch.signs != 0
        after = batch.next_positions[going]
        q = self.q.values(after)
        judge = self.target.values(after) if self.target else q
        next_values = np.zeros_like(batch.rewards)
        next_values[going] = self.position_value(q, judge, batch.next_moves[going])
        return targets.backup(batch.rewards, batch.signs, next_values, self.discount)

    @abstractmethod
    def learn(self, batch: Transitions) -> Floats:
        """Move Q(position, move) towards `targets(batch)`. Returns how far off each one was."""

    # The rest is housekeeping.

    def prepare(self) -> None:  # noqa: B027
        """Called once, before a new run's first round."""

    def begin_round(self, epsilon: float, lr: float, rng: np.random.Generator) -> None:
        self.epsilon, self.lr = epsilon, lr

    def measures(self, fresh: Transitions) -> dict[str, float]:
        """What is worth logging about moves that it has not learned from yet."""
        return {}

    def state(self) -> State:
        """What it needs, besides `q`, to go on exactly where it stopped."""
        return {}

    def restore(self, state: State) -> None:  # noqa: B027
        """Take over what `state` returned."""
