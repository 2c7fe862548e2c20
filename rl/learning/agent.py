"""An agent is a Q-function and a way to improve it. Read `targets.py` next.

This is what the table and the network share. Each step is one method: to try an idea, override one.
"""

from abc import ABC, abstractmethod
from typing import ClassVar

import numpy as np

from ..support import Floats, Ints, Positions, State
from ..values.qfunction import QFunction
from . import exploration, targets
from .flags import declared_options
from .replay import Replay, Transitions
from .settings import Flags, Settings


class Agent(ABC):
    defaults: ClassVar[Flags] = {}  # settings that suit a subclass; a flag overrides them
    options: Flags = {}  # noqa: RUF012 - a subclass's own settings, which `--option` overrides

    def __init__(self, q: QFunction, settings: Settings) -> None:
        self.q, self.settings = q, settings
        self.options = declared_options(type(self)) | settings.options
        self.target: QFunction | None = None  # a target network, if `--target-every` asks for one
        self.discount = settings.gamma**settings.n_step  # from a stored position to its next one
        # Each round sets these again, from their schedules.
        self.epsilon, self.lr = settings.epsilon, settings.lr
        self.current_lambda = settings.td_lambda

    def explore(self, positions: Positions, q: Floats, rng: np.random.Generator) -> Ints:
        """A legal move in each position: at random with chance ε, else by a softmax over `q`."""
        return exploration.sample(q, self.epsilon, self.settings.temperature, rng)

    def position_value(self, q: Floats, target_q: Floats, moves: Ints) -> Floats:
        """V(s), for targets. By default it is the best move's value, whichever move was played.

        `q` and `target_q` are (batch, squares). They are the same unless there is a target network.
        """
        if self.settings.bootstrap == "max":  # Q-learning
            return targets.best_value(q, target_q)
        if self.settings.bootstrap == "sarsa":
            return targets.value_of(target_q, moves)
        chances = exploration.chances(q, self.epsilon, self.settings.temperature)  # expected SARSA
        return np.asarray((chances * np.where(chances > 0, target_q, 0)).sum(axis=1))

    def remember(self, played: Transitions, following: Ints) -> Transitions:
        """The rows to store for these whole games. `following` is each row's next in its game."""
        return played

    def sample(self, replay: Replay, count: int, rng: np.random.Generator) -> Transitions:
        """A batch to learn from. By default, every stored move is as likely as any other."""
        return replay.sample(count, rng)

    def targets(self, batch: Transitions) -> Floats:
        """What Q(s, a) should be, for each row."""
        if self.settings.td_lambda > 0:
            # The default DQN. `collector.py` worked out each λ-return when its game ended.
            return batch.returns
        return self.one_step_targets(batch)  # the table, and the textbook DQN

    def one_step_targets(self, batch: Transitions) -> Floats:
        """Q-learning: reward + γ · sign · V(s′). It needs only s′, so it uses today's values."""
        going = batch.signs != 0
        after = batch.next_positions[going]
        q = self.q.values(after)
        target_q = self.target.values(after) if self.target else q
        next_values = np.zeros_like(batch.rewards)
        next_values[going] = self.position_value(q, target_q, batch.next_moves[going])
        return targets.backup(batch.rewards, batch.signs, next_values, self.discount)

    @abstractmethod
    def learn(self, batch: Transitions) -> Floats:
        """Move Q(s, a) towards `targets(batch)`. Returns how far off each one was."""

    # The rest is bookkeeping.

    def prepare(self) -> None:  # noqa: B027
        """Called once, before a new run's first round."""

    def begin_round(self, epsilon: float, lr: float, rng: np.random.Generator) -> None:
        self.epsilon, self.lr = epsilon, lr

    def measures(self, fresh: Transitions) -> dict[str, float]:
        """Metrics to log about moves that it has not learned from yet."""
        return {}

    def update_measures(self) -> dict[str, float]:
        """Metrics to log about this round's updates."""
        return {}

    def state(self) -> State:
        """What it needs, besides `q`, to go on exactly where it stopped."""
        return {}

    def restore(self, state: State) -> None:  # noqa: B027
        """Load what `state` returned."""
