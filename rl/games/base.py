"""The contract that every game keeps: batched, stateless, and from the mover's view."""

from abc import ABC, abstractmethod
from typing import ClassVar, NamedTuple

import numpy as np

from ..arrays import Bitboards, Floats, Ints, Mask, Positions
from . import bitboard


class Step(NamedTuple):
    """What a batch of moves led to."""

    positions: Positions  # seen by whoever moves next; by the opponent once the game is over
    signs: Ints  # -1 if the opponent moves next, +1 if the mover does again, 0 at the end
    margins: Ints  # the mover's final margin where the game ended, else 0


class Game(ABC):
    """A game for two on a square board, in which every move fills one empty square."""

    name: ClassVar[str]
    sizes: ClassVar[tuple[int, ...]]  # the last is the default
    max_margin: int = 1

    def __init__(self, size: int) -> None:
        self.size = size
        self.squares = size * size
        self.mask = bitboard.board_mask(size)
        self.bits = bitboard.square_bits(size)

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

    def legal(self, positions: Positions) -> Mask:
        """(batch, squares): true where the mover may play."""
        return bitboard.unpack(self.legal_bits(positions), self.size)

    def random_moves(self, positions: Positions, rng: np.random.Generator) -> Ints:
        """A uniformly random legal move in each position."""
        draws = rng.random(len(positions))
        return bitboard.pick_moves(self.legal_bits(positions), draws, self.size)

    def expand(self, positions: Positions) -> tuple[Ints, Ints, Step]:
        """Play every legal move of every position: (index of the position, move, step)."""
        parents, moves = bitboard.list_moves(self.legal_bits(positions), self.size)
        return parents, moves, self.step(positions.take(parents, axis=0), moves)

    def by_move(self, count: int, parents: Ints, moves: Ints, values: Floats | Ints) -> Floats:
        """Lay out one value for each move of `expand` as (count, squares), -inf where illegal."""
        table = np.full(count * self.squares, -np.inf, np.float32)
        table[parents * self.squares + moves] = values
        return table.reshape(count, self.squares)

    def planes(self, positions: Positions) -> Floats:
        """(batch, 4, size, size): the mover's discs, the opponent's, and each one's moves."""
        moves = self.legal_bits(positions), self.legal_bits(swap(positions))
        cells = bitboard.unpack(np.column_stack([positions, *moves]), self.size)
        return cells.reshape(-1, 4, self.size, self.size).astype(np.float32)

    def empties(self, positions: Positions) -> Ints:
        discs: Bitboards = np.bitwise_count(positions[:, 0] | positions[:, 1])
        return self.squares - discs.astype(np.int64)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Game) and (self.name, self.size) == (other.name, other.size)

    def __hash__(self) -> int:
        return hash((self.name, self.size))

    def __str__(self) -> str:
        return f"{self.size}x{self.size} {self.name}"


def swap(positions: Positions) -> Positions:
    """The same boards with the other side to move."""
    return positions[:, ::-1].copy()


def distinct(positions: Positions) -> tuple[Ints, Ints]:
    """(where each distinct position first stands, which of those each position is)."""
    keys = np.ascontiguousarray(positions).view("V16").ravel()
    _, first, inverse = np.unique(keys, return_index=True, return_inverse=True)
    return first, inverse
