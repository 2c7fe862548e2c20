"""Othello's usual rules, compiled: first for one position's bitboards, then for batches."""

import numpy as np

from ..support import Bitboards, Bits, Floats, Ints, Mask, Positions
from ..support.compiled import kernel
from .bitboard import NONE, ONE, count, leading_zeros, lowest_bit, move_at

# A run of flipped discs never includes the outer columns, so a shift cannot wrap round a row.
INNER_COLUMNS = np.uint64(0x7E7E7E7E7E7E7E7E)
TOP_BIT = np.uint64(1 << 63)


def _ray(bit: int, down: int, right: int) -> int:
    cells = ((bit // 8 + down * far, bit % 8 + right * far) for far in range(1, 8))
    return sum(1 << (8 * row + column) for row, column in cells if 0 <= row < 8 and 0 <= column < 8)


# The squares seen from each bit: four rays towards higher bits, then four towards lower ones.
_DIRECTIONS = [(0, 1), (1, -1), (1, 0), (1, 1), (0, -1), (-1, 1), (-1, 0), (-1, -1)]
RAYS = np.array([[_ray(bit, *way) for way in _DIRECTIONS] for bit in range(64)], np.uint64)
IN_LINE = np.bitwise_or.reduce(RAYS, axis=1)


@kernel()
def _beyond_runs(mover: Bits, runs: Bits, shift: int) -> Bits:
    """The squares just past each run of discs that starts beside the mover, both ways."""
    up, down = runs & (mover << shift), runs & (mover >> shift)
    up |= runs & (up << shift)
    down |= runs & (down >> shift)
    pairs = runs & (runs << shift)
    for _ in range(2):  # two more strides of two discs reach the longest run, of six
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
    """The discs that a move flips: on each ray, the opponent's up to one of the mover's."""
    flipped = NONE
    for way in range(4):
        ray = RAYS[bit & 63, way]
        stops = ray & ~opponent
        nearest = stops & (NONE - stops) & mover
        flipped |= ray & (nearest - np.uint64(nearest != NONE))
        ray = RAYS[bit & 63, way + 4]
        nearest = (TOP_BIT >> leading_zeros((ray & ~opponent) | ONE)) & ray & mover
        flipped |= ray & (NONE - (nearest << 1))
    return flipped


@kernel()
def play(mover: Bits, opponent: Bits, bit: int) -> tuple[Bits, Bits]:
    """The position after a move, from the opponent's view."""
    flipped = flips(mover, opponent, bit)
    return opponent ^ flipped, mover | flipped | (ONE << bit)


@kernel()
def final_margin(mover: Bits, opponent: Bits, board: Bits) -> int:
    """The mover's margin at the end. Empty squares go to the winner."""
    lead = count(mover) - count(opponent)
    empty = count(board & ~(mover | opponent))
    return lead + empty if lead > 0 else lead - empty if lead < 0 else 0


@kernel()
def legal_bits(positions: Positions, board: Bits) -> Bitboards:
    moves = np.empty(len(positions), np.uint64)
    discs = positions.ravel()  # a fixed stride lets the compiler take four boards at a time
    for index in range(len(moves)):
        moves[index] = legal_moves(discs[2 * index], discs[2 * index + 1], board)
    return moves


@kernel()
def final_margins(positions: Positions, board: Bits) -> Ints:
    margins = np.empty(len(positions), np.int64)
    for index in range(len(positions)):
        margins[index] = final_margin(positions[index, 0], positions[index, 1], board)
    return margins


@kernel()
def play_moves(positions: Positions, moves: Ints, bits: Bitboards) -> Positions:
    """`play` in each position. It does not check that the moves are legal."""
    after = np.empty((len(moves), 2), np.uint64)
    for index, move in enumerate(moves):
        if not 0 <= move < len(bits):
            raise ValueError("a move is off the board")
        mover, opponent = positions[index, 0], positions[index, 1]
        after[index, 0], after[index, 1] = play(mover, opponent, lowest_bit(bits[move]))
    return after


@kernel()
def step(
    positions: Positions, moves: Ints, bits: Bitboards, board: Bits
) -> tuple[Positions, Ints, Ints]:
    """`Othello.step`, under the usual rules."""
    after = play_moves(positions, moves, bits)
    for index, move in enumerate(moves):
        mover, opponent = positions[index, 0], positions[index, 1]
        if after[index, 0] == opponent or (mover | opponent) & bits[move]:
            raise ValueError("a move is illegal")
    signs, margins = np.full(len(moves), -1, np.int8), np.zeros(len(moves), np.int8)
    for index, replies in enumerate(legal_bits(after, board)):
        if not replies:
            opponent, mover = after[index, 0], after[index, 1]
            if legal_moves(mover, opponent, board):
                after[index, 0], after[index, 1], signs[index] = mover, opponent, 1
            else:
                signs[index], margins[index] = 0, final_margin(mover, opponent, board)
    return after, signs, margins


@kernel()
def flip_counts(positions: Positions, legal: Bitboards, rows: int, columns: int) -> Floats:
    counts = np.zeros((len(positions), rows * columns), np.float32)
    for index, moves in enumerate(legal):
        while moves:
            bit = lowest_bit(moves)
            flipped = flips(positions[index, 0], positions[index, 1], bit)
            counts[index, move_at(bit, columns)] = count(flipped)
            moves &= moves - ONE
    return counts


@kernel()
def may_lose_every_disc(positions: Positions, most_discs: int, board: Bits) -> Mask:
    """Whether a mover with few discs has a move that leaves them all in line with one reply."""
    risky = np.zeros(len(positions), np.bool_)
    for index in range(len(positions)):
        mover, opponent = positions[index, 0], positions[index, 1]
        moves = legal_moves(mover, opponent, board) if count(mover) <= most_discs else NONE
        while moves:
            replier, own = play(mover, opponent, lowest_bit(moves))
            moves &= moves - ONE
            squares, rest = ~(replier | own), own
            while rest and squares:
                squares, rest = squares & IN_LINE[lowest_bit(rest)], rest & (rest - ONE)
            if squares and squares & legal_moves(replier, own, board):
                risky[index] = True
    return risky


@kernel()
def of_smaller_board(positions: Positions, centre: Bits, size: int) -> bool:
    """Whether any position leaves this centre open, but fills a smaller board's and stays on it."""
    for smaller in range(4, size, 2):
        middle = centre >> 9 * ((size - smaller) // 2)
        board = np.uint64(((1 << smaller) - 1) * (0x0101010101010101 >> 8 * (8 - smaller)))
        for index in range(len(positions)):
            discs = positions[index, 0] | positions[index, 1]
            if discs & centre != centre and discs & middle == middle and not discs & ~board:
                return True
    return False
