"""The contract for learned values, and the reward that gives them their scale."""

from abc import ABC, abstractmethod

import numpy as np

from ..arrays import Floats, Ints, Positions, State
from ..games import Game
from ..settings import Settings


class QFunction(ABC):
    """Q(position, move): the reward that the mover can expect, from -1 to 1."""

    def __init__(self, game: Game, settings: Settings) -> None:
        self.game, self.settings, self.gamma = game, settings, settings.gamma

    @abstractmethod
    def values(self, positions: Positions) -> Floats:
        """(batch, squares): each move's worth to the mover, and -inf where it is illegal."""

    def rewards(self, margins: Ints) -> Floats:
        """A blend of who won and by how much. A draw is 0."""
        weight = self.settings.margin_weight
        share = margins / self.game.max_margin
        return ((1 - weight) * np.sign(margins) + weight * share).astype(np.float32)

    @abstractmethod
    def state(self) -> State:
        """The learned values."""

    @abstractmethod
    def restore(self, state: State) -> None:
        """Take over what `state` returned."""
