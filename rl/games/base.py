"""The contract that every game keeps: batched, stateless, and from the mover's view."""

from abc import ABC, abstractmethod
from enum import IntEnum
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np

from ..support import Bitboards, FlipqError, Floats, Ints, Mask, Positions
from . import bitboard


class Step(NamedTuple):
    """What a batch of moves led to."""

    positions: Positions  # seen by whoever moves next; by the opponent once the game is over
    signs: Ints  # -1 if the opponent moves next, +1 if the mover does again, 0 at the end
    margins: Ints  # the mover's final margin where the game ended, else 0


class Symmetry(IntEnum):
    """The ways to turn or mirror a board."""

    NONE = 0
    QUARTER_TURN = 1
    HALF_TURN = 2
    THREE_QUARTER_TURN = 3
    DIAGONAL = 4
    UP_DOWN = 5
    ANTIDIAGONAL = 6
    LEFT_RIGHT = 7


KEEP_SHAPE = {Symmetry.NONE, Symmetry.HALF_TURN, Symmetry.UP_DOWN, Symmetry.LEFT_RIGHT}
MAX_SIDE = 8
SMALL = 16  # squares; the largest board whose positions can all be listed


class Game(ABC):
    """A game for two in which every move fills one empty square.

    A move is `columns * row + column`, from the top left. A subclass declares what follows.
    """

    name: ClassVar[str]
    sizes: ClassVar[tuple[int, ...]]  # the columns of each board; the last is the default
    height: ClassVar[int | None] = None  # the rows, if the board is not square
    symmetries: ClassVar[tuple[Symmetry, ...]] = ()  # those that leave the rules as they are
    usual_model: ClassVar[str] = "mlp"
    max_margin: int = 1

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if "name" not in vars(cls):  # or it would pass for the game that it is derived from
            cls.name = cls.__name__

    def __init__(self, size: int) -> None:
        self.size = self.columns = size
        self.rows = self.height or size
        if max(self.rows, self.columns) > MAX_SIDE:
            raise FlipqError(f"{self} is too large: a board has at most {MAX_SIDE} squares a side.")
        if self.rows != self.columns and set(self.symmetries) - KEEP_SHAPE:
            raise FlipqError(
                f"{self} declares a symmetry that only a square board can have. "
                "Give its class symmetries = (), or only those that keep its shape."
            )
        self.squares = self.rows * self.columns
        self.bits = bitboard.square_bits(self.rows, self.columns)
        self.mask = np.uint64(self.bits.sum())

    @abstractmethod
    def start(self, count: int) -> Positions:
        """`count` copies of the first position. Black moves first."""

    @abstractmethod
    def legal_bits(self, positions: Positions) -> Bitboards:
        """The mover's legal moves, as one set of squares for each position."""

    @abstractmethod
    def step(self, positions: Positions, moves: Ints) -> Step:
        """Play one legal move in each position, and skip a forced pass after it."""

    @abstractmethod
    def final_margins(self, positions: Positions) -> Ints:
        """The mover's margin in positions where the game is over."""

    def defaults(self) -> dict[str, Any]:
        """Settings that suit this game and board."""
        return {}

    def gains(self, positions: Positions) -> Floats | None:
        """(batch, squares): what each move wins at once, such as discs. None if nothing."""
        return None

    def exposed(self, positions: Positions) -> Mask:
        """(batch,): the positions in which `--traps` looks for moves that lose at once."""
        return np.ones(len(positions), np.bool_)

    def first_position(self) -> Positions:
        """The position that every game starts from, as a batch of one.

        A game is known by its moves in matches, grades and files, so those need there to be one.
        """
        if not self._has_one_start:
            raise FlipqError(
                f"{self.name}'s start() gives different positions, but matches, grades and saved "
                "games need one first position. Use --opening-plies to vary the games."
            )
        return self.start(1)

    @cached_property
    def _has_one_start(self) -> bool:
        starts = np.vstack([self.start(4) for _ in range(16)])
        return bool((starts == starts[0]).all())

    @property
    def is_small(self) -> bool:
        return self.squares <= SMALL

    def cells(self, bitboards: Bitboards) -> Mask:
        """(...) sets of squares as (..., squares) booleans."""
        return bitboard.unpack(bitboards, self.columns, self.rows)

    def checked(self, positions: Positions) -> Positions:
        """A caller's positions as a batch. Refuses those that cannot be on this board."""
        batch = as_batch(positions)
        if not self.fits(batch):
            raise FlipqError(f"These positions are not from {self}. Were they on another board?")
        return batch

    def fits(self, positions: Positions) -> bool:
        """Whether all of these could be positions on this board."""
        return not np.bitwise_or.reduce(positions, axis=None) & ~self.mask

    def admit(self, positions: Positions) -> None:  # noqa: B027
        """Told of positions that came with their board, as in a file, so `fits` need not guess."""

    def legal(self, positions: Positions) -> Mask:
        """(batch, squares): true where the mover may play."""
        return self.cells(self.legal_bits(as_batch(positions)))

    def random_moves(self, positions: Positions, rng: np.random.Generator) -> Ints:
        """A uniformly random legal move in each position."""
        positions = as_batch(positions)
        draws = rng.random(len(positions))
        return bitboard.pick_moves(self.legal_bits(positions), draws, self.size)

    def expand(self, positions: Positions) -> tuple[Ints, Ints, Step]:
        """Play every legal move of every position: (index of the position, move, step)."""
        positions = as_batch(positions)
        parents, moves = bitboard.list_moves(self.legal_bits(positions), self.size)
        return parents, moves, self.step(positions.take(parents, axis=0), moves)

    def by_move(self, count: int, parents: Ints, moves: Ints, values: Floats | Ints) -> Floats:
        """Lay out one value for each move of `expand` as (count, squares), -inf where illegal."""
        table = np.full(count * self.squares, -np.inf, np.float32)
        table[parents * self.squares + moves] = values
        return table.reshape(count, self.squares)

    def planes(self, positions: Positions) -> Floats:
        """(batch, 4, rows, columns): the mover's discs, the opponent's, and each one's moves."""
        positions = as_batch(positions)
        moves = self.legal_bits(positions), self.legal_bits(swap(positions))
        sets = np.column_stack([positions, *moves])
        cells = bitboard.unpack(sets, self.columns, self.rows, np.float32)
        return cells.reshape(-1, 4, self.rows, self.columns)

    def empties(self, positions: Positions) -> Ints:
        discs: Bitboards = np.bitwise_count(np.bitwise_or(*as_batch(positions).T))
        return self.squares - discs.astype(np.int64)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Game) and (self.name, self.size) == (other.name, other.size)

    def __hash__(self) -> int:
        return hash((self.name, self.size))

    def __str__(self) -> str:
        return f"{self.columns}x{self.rows} {self.name}"


def as_batch(positions: Positions) -> Positions:
    """Positions as they are, or a single one as a batch of one."""
    try:
        batch = np.array(positions, np.uint64, copy=None, order="C", ndmin=2)
    except (TypeError, ValueError, OverflowError):
        raise FlipqError("Positions must be an array of bitboards.") from None
    if batch.shape[1:] != (2,):
        raise FlipqError(f"Positions must have the shape (batch, 2), not {batch.shape}.")
    return batch


def swap(positions: Positions) -> Positions:
    """The same boards with the other side to move."""
    return positions[:, ::-1].copy()


def distinct(positions: Positions) -> tuple[Ints, Ints]:
    """(the index of each distinct position's first copy, which of those each position is)."""
    keys = np.ascontiguousarray(positions).view("V16").ravel()
    _, first, inverse = np.unique(keys, return_index=True, return_inverse=True)
    return first, inverse
