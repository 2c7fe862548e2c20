"""The contracts for choosing moves and for valuing them."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Self

import numpy as np

from ..games import Game
from ..games.base import positions_html
from ..games.boards import RESIGN
from ..records.record import Record
from ..support.arrays import Floats, Ints, Mask, Positions
from ..support.errors import FlipqError, NotFiniteError


@dataclass(frozen=True)
class Turn:
    """A batch of positions in which a player is to move. Each has a legal move."""

    game: Game
    positions: Positions
    rng: np.random.Generator  # the only source of chance, so that a seed repeats a match
    history: Ints | None = None  # (batch, plies): the moves so far, padded with -1, if known

    @property
    def legal(self) -> Mask:
        """(batch, squares): true where the player may move."""
        return self.game.legal(self.positions)

    def _repr_html_(self) -> str:
        return positions_html(self.game, self.positions)


class Player(ABC):
    """Chooses moves, for many games at once."""

    game: Game | None = None  # the only game and board that it can play, if there is one
    deterministic = False  # the same position always gets the same move
    one_at_a_time = False  # finishes one game before it starts the next
    uses_search = False  # looks ahead on top of learned values
    _name = ""

    @property
    def name(self) -> str:
        return self._name or type(self).__name__

    @name.setter
    def name(self, name: str) -> None:
        self._name = name

    @abstractmethod
    def choose(self, turn: Turn) -> Ints:
        """One move for each position: `columns * row + column`, or −2 to resign that game."""

    def twin(self) -> "Player | None":
        """A player that moves as this one does, and may be used in another thread at the same time.

        A player that changes nothing as it chooses can return itself. Whoever asks for a copy
        closes it. None, the default, keeps a match on one core.
        """
        return None

    def game_ended(self, record: Record) -> None:  # noqa: B027
        """Called after each game of a match, for a player that is `one_at_a_time`."""

    def close(self) -> None:  # noqa: B027
        """Release anything outside this process, such as an engine."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


class ValuePlayer(Player):
    """Plays the move that it values most; the first in reading order on a tie."""

    game: Game
    deterministic = True

    def __init__(self, game: Game) -> None:
        self.game = game

    @abstractmethod
    def values(self, positions: Positions) -> Floats:
        """(batch, squares): each move's value to the mover, and -inf where it is illegal."""

    def choose(self, turn: Turn) -> Ints:
        values = self.values(turn.positions)
        if np.isnan(values).any():
            raise NotFiniteError(f"{self.name} values a move at NaN, so it cannot choose one.")
        return np.asarray(values.argmax(axis=1))


def ask(player: Player, turn: Turn) -> Ints:
    """The player's moves, checked. It may resign."""
    if player.game is not None and player.game != turn.game:
        raise FlipqError(f"{player.name} plays {player.game}, and this is {turn.game}.")
    moves = np.asarray(player.choose(turn))
    if moves.shape != (len(turn.positions),) or moves.dtype.kind not in "iu":
        raise FlipqError(f"{player.name} must choose one whole-numbered move for each position.")
    moves = moves.astype(np.int64)
    squares = moves.clip(0, turn.game.squares - 1)
    legal = (turn.game.legal_bits(turn.positions) & turn.game.bits[squares]) != 0
    wrong = ~(legal & (moves == squares)) & (moves != RESIGN)
    if wrong.any():
        raise FlipqError(f"{player.name} chose the illegal move {moves[wrong][0]}.")
    return moves


def next_move(player: Player, record: Record, rng: np.random.Generator) -> int:
    """The player's move in one game."""
    turn = Turn(record.game, record.positions[-1], rng, record.history())
    return int(ask(player, turn)[0])
