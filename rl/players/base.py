"""The contracts for choosing moves and for valuing them."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from ..games import RESIGN, Game
from ..records import Record
from ..support import FlipqError, Floats, Ints, Mask, Positions
from ..support.errors import NotFiniteError
from ..values.qfunction import QFunction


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


class Advice(NamedTuple):
    """One position, from the mover's view. The arrays are (squares,), and -inf where illegal."""

    values: Floats  # in the player's own units, as `values` gives them
    discs: Floats  # each move's final margin
    exact: bool  # whether `discs` is proved, not estimated
    depth: int | None  # plies looked ahead; None without a search
    line: list[int]  # the best move and what is expected to follow, with passes left out


class Player(ABC):
    """Chooses moves, for many games at once. A subclass needs only `choose`."""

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

    # The rest is how matches and reviews tell flipq's own kinds of player apart.

    has_values = False  # it is a `ValuePlayer`
    values_are_exact = False  # they are the final margins under perfect play
    learned_q: QFunction | None = None  # the Q-function that it plays by
    is_human = False
    in_own_process = False  # it is an `OutsidePlayer`

    @property
    def is_built_in(self) -> bool:
        """Whether its moves come from flipq's own code, in this process."""
        return type(self).__module__.startswith("flipq.rl.") and not self.in_own_process

    @property
    def has_its_process(self) -> bool:
        """False if it needs a process of its own, and has none."""
        return True

    def values(self, positions: Positions) -> Floats:
        """Only for a player that `has_values`."""
        raise NotImplementedError

    def advice_on(self, positions: Positions, also: Ints | None = None) -> list[Advice] | None:
        """Advice on positions that each have a legal move; None from a player that has none.

        Given `also`, a move for each position, a search may value only that one and the best,
        which is several times faster. The others are then -inf.
        """
        return None

    def get_ready(self) -> None:  # noqa: B027
        """Start its process, if that is missing."""

    def process_seconds(self) -> float:
        """The CPU time that its own process has used so far, not counting start-up."""
        return 0.0


class ValuePlayer(Player):
    """Plays the move that it values most; the first in reading order on a tie."""

    game: Game
    deterministic = True
    has_values = True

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

    def best_move_values(self, positions: Positions) -> Floats:
        """(batch,): the value of each position's best move."""
        return np.asarray(self.values(positions).max(axis=1))

    def advice_on(self, positions: Positions, also: Ints | None = None) -> list[Advice] | None:
        if not self.values_are_exact:
            return None
        positions = self.game.checked(positions)
        return exact_advice(self, positions, self.values(positions)) if len(positions) else []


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


def exact_advice(solver: ValuePlayer, positions: Positions, margins: Floats) -> list[Advice]:
    """Advice from each move's exact margin. Its line is perfect play to the end of the game."""
    game, depths, moves = solver.game, solver.game.empties(positions), margins.argmax(axis=1)
    lines, going = [[move] for move in moves.tolist()], np.arange(len(moves))
    rng = np.random.default_rng(0)  # a turn carries one, though a solver draws nothing
    while (step := game.step(positions, moves)).signs.any():
        going, positions = going[step.signs != 0], step.positions[step.signs != 0]
        moves = solver.choose(Turn(game, positions, rng))
        for row, move in zip(going, moves.tolist(), strict=True):
            lines[row].append(move)
    return [Advice(own, own, True, int(depths[row]), lines[row]) for row, own in enumerate(margins)]
