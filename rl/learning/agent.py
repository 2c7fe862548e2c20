"""The contract that the table and the network both keep."""

from abc import ABC, abstractmethod

from ..arrays import Floats, State
from ..values.qfunction import QFunction
from . import targets
from .replay import Transitions


class Agent(ABC):
    """Improves a Q-function from batches of experience."""

    q: QFunction
    target: QFunction | None = None  # a lagging copy that judges the next position, if any

    @abstractmethod
    def learn(self, batch: Transitions, lr: float) -> float:
        """Move Q(position, move) towards `targets(batch)`. Returns the mean squared error."""

    def targets(self, batch: Transitions) -> Floats:
        """The stored λ-return, or with λ = 0 one step ahead on today's values."""
        if self.q.settings.td_lambda > 0:
            return batch.returns
        q = self.q.values(batch.next_positions)
        judge = self.target.values(batch.next_positions) if self.target else q
        next_values = targets.best_value(q, judge)
        return targets.backup(batch.rewards, batch.signs, next_values, self.q.settings.gamma)

    def measures(self, fresh: Transitions) -> dict[str, float]:
        """What is worth logging about moves that it has not learned from yet."""
        return {}

    def state(self) -> State:
        """What it needs, besides `q`, to go on exactly where it stopped."""
        return {}

    def restore(self, state: State) -> None:  # noqa: B027
        """Take over what `state` returned."""
