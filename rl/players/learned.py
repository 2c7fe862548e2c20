"""Playing by learned values alone."""

from typing import Any

from ..support.arrays import Floats, Positions
from ..values.qfunction import QFunction
from .base import ValuePlayer


class Learned(ValuePlayer):
    """Plays the move with the highest Q-value, and does not look ahead."""

    def __init__(self, q: QFunction) -> None:
        super().__init__(q.game)
        self.q = q

    @property
    def network(self) -> Any:
        """The `torch.nn.Module` behind the values, or None for a table."""
        return getattr(self.q, "network", None)

    def values(self, positions: Positions) -> Floats:
        return self.q.values(positions)
