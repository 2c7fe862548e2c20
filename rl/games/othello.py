"""Othello on 4x4, 6x6 and 8x8, as compiled operations on bitboards."""

from typing import Any

import numpy as np

from ..arrays import Bitboards, Bits, Floats, Ints, Mask, Positions
from ..compiled import kernel
from .base import Game, Step, Symmetry, as_batch
from .bitboard import NONE, ONE, count, leading_zeros, lowest_bit, move_at

# A run of flipped discs never includes the outer columns, so a shift cannot wrap round a row.
INNER_COLUMNS = np.uint64(0x7E7E7E7E7E7E7E7E)
TOP_BIT = np.uint64(1 << 63)
FEW_DISCS = 6  # a mover who has more is hardly ever wiped out by the reply


def _ray(bit: int, down: int, right: int) -> int:
    cells = ((bit // 8 + down * far, bit % 8 + right * far) for far in range(1, 8))
    return sum(1 << (8 * row + column) for row, column in cells if 0 <= row < 8 and 0 <= column < 8)


# The squares seen from each bit: four rays towards higher bits, then four towards lower ones.
_DIRECTIONS = [(0, 1), (1, -1), (1, 0), (1, 1), (0, -1), (-1, 1), (-1, 0), (-1, -1)]
RAYS = np.array([[_ray(bit, *way) for way in _DIRECTIONS] for bit in range(64)], np.uint64)


@kernel()
def _beyond_runs(mover: Bits, runs: Bits, shift: int) -> Bits:
    """The squares just past each run of discs that starts beside the mover, both ways."""
    up, down = runs & (mover << shift), runs & (mover >> shift)
    up |= runs & (up << shift)
    down |= runs & (down >> shift)
    pairs = runs & (runs << shift)
    for _ in range(2):  # two discs a stride reaches the longest run, six
        up |= pairs & (up << 2 * shift)
        down |= (pairs >> shift) & (down >> 2 * shift)
    return (up << shift) | (down >> shift)


@kernel()
def legal_moves(mover: Bits, opponent: Bits, board: Bits) -> Bits:
    inner = opponent & INNER_COLUMNS
    straight = _beyond_runs(mover, inner, 1) | _beyond_runs(mover, opponent, 8)
    diagonal = _beyond_runs(mover, inner, 7) | _beyond_runs(mover, inner, 9)
    return (straight | diagonal) & board & ~(mover | opponent)


@kernel()
def flips(mover: Bits, opponent: Bits, bit: int) -> Bits:
    """The discs that a move turns: on each ray, those before a first stop that is the mover's."""
    turned = NONE
    for way in range(4):
        ray = RAYS[bit & 63, way]
        stops = ray & ~opponent
        nearest = stops & (NONE - stops) & mover
        turned |= ray & (nearest - np.uint64(nearest != NONE))
        ray = RAYS[bit & 63, way + 4]
        nearest = (TOP_BIT >> leading_zeros((ray & ~opponent) | ONE)) & ray & mover
        turned |= ray & (NONE - (nearest << 1))
    return turned


@kernel()
def play(mover: Bits, opponent: Bits, bit: int) -> tuple[Bits, Bits]:
    """The position after a move, from the opponent's view."""
    turned = flips(mover, opponent, bit)
    return opponent ^ turned, mover | turned | (ONE << bit)


@kernel()
def final_margin(mover: Bits, opponent: Bits, board: Bits) -> int:
    """The mover's margin at the end. Empty squares go to the winner."""
    lead = count(mover) - count(opponent)
    empty = count(board & ~(mover | opponent))
    return lead + empty if lead > 0 else lead - empty if lead < 0 else 0


@kernel()
def _legal_bits(positions: Positions, board: Bits) -> Bitboards:
    moves = np.empty(len(positions), np.uint64)
    discs = positions.ravel()  # a fixed stride lets the compiler take four boards at a time
    for index in range(len(moves)):
        moves[index] = legal_moves(discs[2 * index], discs[2 * index + 1], board)
    return moves


@kernel()
def _step(
    positions: Positions, moves: Ints, bits: Bitboards, board: Bits
) -> tuple[Positions, Ints, Ints]:
    after = np.empty((len(moves), 2), np.uint64)
    for index, move in enumerate(moves):
        if not 0 <= move < len(bits):
            raise ValueError("a move is off the board")
        mover, opponent = positions[index, 0], positions[index, 1]
        after[index, 0], after[index, 1] = play(mover, opponent, lowest_bit(bits[move]))
        if after[index, 0] == opponent or (mover | opponent) & bits[move]:
            raise ValueError("a move is illegal")
    signs, margins = np.full(len(moves), -1, np.int8), np.zeros(len(moves), np.int8)
    for index, replies in enumerate(_legal_bits(after, board)):
        if not replies:
            opponent, mover = after[index, 0], after[index, 1]
            if legal_moves(mover, opponent, board):
                after[index, 0], after[index, 1], signs[index] = mover, opponent, 1
            else:
                signs[index], margins[index] = 0, final_margin(mover, opponent, board)
    return after, signs, margins


@kernel()
def _flip_counts(positions: Positions, board: Bits, size: int) -> Floats:
    counts = np.zeros((len(positions), size * size), np.float32)
    for index, moves in enumerate(_legal_bits(positions, board)):
        while moves:
            bit = lowest_bit(moves)
            turned = flips(positions[index, 0], positions[index, 1], bit)
            counts[index, move_at(bit, size)] = count(turned)
            moves &= moves - ONE
    return counts


@kernel()
def _of_smaller_board(positions: Positions, centre: Bits, size: int) -> bool:
    """Whether any position leaves this centre open, but fills a smaller board's and stays on it."""
    for smaller in range(4, size, 2):
        middle = centre >> 9 * ((size - smaller) // 2)
        board = np.uint64(((1 << smaller) - 1) * (0x0101010101010101 >> 8 * (8 - smaller)))
        for index in range(len(positions)):
            discs = positions[index, 0] | positions[index, 1]
            if discs & centre != centre and discs & middle == middle and not discs & ~board:
                return True
    return False


class Othello(Game):
    name = "othello"
    sizes = (4, 6, 8)
    symmetries = tuple(Symmetry)
    usual_model = "pattern"

    def __init__(self, size: int) -> None:
        super().__init__(size)
        self.max_margin = self.squares
        self.centre = np.uint64(0x0303 << 9 * (size // 2 - 1))

    def defaults(self) -> dict[str, Any]:
        yardsticks = "random", "greedy", "minimax:3", "positional:4"
        # A smaller board has fewer lines of good play, so it takes more straying to cover it.
        straying = {"temperature": 0.07, "opening_plies": 12} if self.size == 6 else {}
        return {"eval_opponent": yardsticks, "greed": 1.0, **straying}

    def exposed(self, positions: Positions) -> Mask:
        few: Mask = np.bitwise_count(positions[:, 0]) <= FEW_DISCS
        return few

    def gains(self, positions: Positions) -> Floats:
        return self.flip_counts(positions)

    def fits(self, positions: Positions) -> bool:
        """A smaller board lies within this one's bits, so it is told by its empty centre."""
        return super().fits(positions) and not _of_smaller_board(positions, self.centre, self.size)

    def start(self, count: int) -> Positions:
        corner = 9 * (self.size // 2 - 1)  # the top left bit of the four centre squares
        black, white = 0x0102 << corner, 0x0201 << corner
        return np.tile(np.array([black, white], np.uint64), (count, 1))

    def legal_bits(self, positions: Positions) -> Bitboards:
        return _legal_bits(as_batch(positions), self.mask)

    def step(self, positions: Positions, moves: Ints) -> Step:
        positions, moves = as_batch(positions), np.atleast_1d(moves)
        if len(moves) != len(positions):
            raise ValueError("step takes one move for each position")
        return Step(*_step(positions, moves, self.bits, self.mask))

    def final_margins(self, positions: Positions) -> Ints:
        return np.array([final_margin(own, other, self.mask) for own, other in positions], np.int64)

    def flip_counts(self, positions: Positions) -> Floats:
        """(batch, squares): how many discs each move turns, 0 where it is illegal."""
        return _flip_counts(positions, self.mask, self.size)
