"""`--priority`: prioritised replay (Schaul and others, 2016)."""

import numpy as np

from ...games import Game
from ...support import Floats, Ints, State
from ..replay import Replay, Transitions

BETA = 0.5  # how much of the sampling bias the importance weights correct
FLOOR = 0.01  # added to each error, so that every move keeps some chance


class PrioritisedReplay(Replay):
    """A move is drawn in proportion to its last |error| ** `alpha`."""

    def __init__(
        self, capacity: int, batch_size: int, ratio: float, mirrored: Game | None, alpha: float
    ) -> None:
        super().__init__(capacity, batch_size, ratio, mirrored)
        self.alpha = alpha
        self.priorities = np.zeros(capacity, np.float32)
        self.rated = 0  # how many of the moves added so far have a priority
        self.sampled: Ints = np.zeros(0, np.int64)  # the rows of the latest batch

    def sample(self, count: int, rng: np.random.Generator) -> Transitions:
        if self.rated < self.added:  # a new move gets the highest priority
            new = np.arange(self.rated, self.added) % self.capacity
            self.priorities[new], self.rated = self.priorities.max() or 1, self.added
        totals = self.priorities[: len(self)].cumsum(dtype=np.float64)
        self.sampled = totals.searchsorted(totals[-1] * rng.random(count))
        weights = self.priorities[self.sampled] ** -BETA
        return self.take(self.sampled)._replace(weights=weights / weights.max())

    def has_just_drawn(self, batch: Transitions) -> bool:
        return np.array_equal(batch.positions, self.ring.positions[self.sampled])

    def update_priorities(self, errors: Floats) -> None:
        self.priorities[self.sampled] = (np.abs(errors) + FLOOR) ** self.alpha

    def state(self) -> State:
        return super().state() | {"priorities": self.priorities, "rated": np.array([self.rated])}

    def restore(self, state: State) -> None:
        super().restore(state)
        self.priorities[:], self.rated = state["priorities"], int(state["rated"][0])
