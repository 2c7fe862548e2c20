"""The contract for learned values, and the reward that gives them their scale."""

from abc import ABC, abstractmethod
from contextlib import AbstractContextManager, nullcontext

import numpy as np

from ..games import Game, Negamax
from ..support import Floats, Ints, Positions, State, require_range
from .spec import ValuesSpec

MAX_LOOK_AHEAD = 8  # plies


class QFunction(ABC):
    """Q(position, move): the reward that the mover can expect, from -1 to 1."""

    games_learned = 0  # before it was stored, if it was loaded from a file

    def __init__(self, game: Game, spec: ValuesSpec) -> None:
        self.game, self.spec, self.gamma = game, spec, spec.gamma

    def values(self, positions: Positions) -> Floats:
        """(batch, squares): each move's value to the mover, and -inf where it is illegal."""
        return self._values(self.game.checked(positions))

    @abstractmethod
    def _values(self, positions: Positions) -> Floats:
        """`values` of a batch that is known to be from this board."""

    def look_ahead(self, positions: Positions, depth: int = 2) -> Floats:
        """`values` after a minimax search of `depth` plies, of which Q values the last.

        It always reads today's values, so an agent can use it as it learns. It prunes nothing: each
        further ply takes about ten times as long on 8x8.
        """
        require_range("depth", depth, 1, MAX_LOOK_AHEAD)
        positions = self.game.checked(positions)
        return self.values(positions) if depth == 1 else self.negamax().values(positions, depth - 1)

    def negamax(self) -> Negamax:
        """A search in which a leaf is worth its best Q-value."""
        return Negamax(
            self.game, self.rewards, lambda leaves: self.values(leaves).max(axis=1), self.gamma
        )

    def with_noise(self, positions: Positions, q: Floats, rng: np.random.Generator) -> Floats:
        """The values that training games are played by, given the true ones, `q`."""
        return q

    def frozen(self, games: int) -> AbstractContextManager[None]:
        """A promise not to learn while so many games are played, which allows a faster path."""
        return nullcontext()

    def rewards(self, margins: Ints) -> Floats:
        """The reward at the end: part for who won, and part for the margin. A draw gets 0."""
        weight = self.spec.margin_weight
        share = margins / self.game.max_margin
        return ((1 - weight) * np.sign(margins) + weight * share).astype(np.float32)

    @abstractmethod
    def state(self) -> State:
        """The learned values."""

    @abstractmethod
    def restore(self, state: State) -> None:
        """Load what `state` returned."""

    @abstractmethod
    def rebuilt(self, state: State) -> "QFunction":
        """Another of this kind, with these values, that shares nothing with this one."""
