"""Exact Othello scores without learned values: for the last dozen empty squares, or a few more.

Every search here asks only "does the mover get at least `bar`?". Its answer is a lower bound if it
is `bar` or more, and an upper bound if not.
"""

from typing import NamedTuple

import numpy as np
from numba import boolean, float64, int64, uint64, void

from ..arrays import Bits, Floats, Ints, Positions
from ..compiled import kernel
from ..games.bitboard import NONE, ONE, count, lowest_bit
from ..games.othello import INNER_COLUMNS, final_margin
from ..values.references import BORROWING, INLINED, INNER, Reference, refer, reference_type
from .directions import flips, legal_moves, play
from .meter import take_step
from .root import INFINITY
from .stability import score_ceiling
from .transpositions import enqueue, recall, remember

SHALLOW = 6  # with so few empties, sorting moves and remembering them costs more than it saves
NEAR = 9  # up to here positions go in a table of their own, small enough for the processor's cache


def _quadrant(bit: int, half: int) -> int:
    corner = 8 * half * (bit // 8 >= half) + half * (bit % 8 >= half)
    return sum(((1 << half) - 1) << (8 * row + corner) for row in range(half))


# QUADRANTS[size // 2, bit] is the quarter of the board that the bit lies in.
QUADRANTS = np.array([[_quadrant(bit, half) for bit in range(64)] for half in range(5)], np.uint64)


class Proofs(NamedTuple):
    """What one thread's solver works with."""

    board: Bits
    corners: Bits
    table: Ints
    near_table: Ints
    queues: Ints  # (empties, moves): the moves of each position on the path, in order
    discs: Floats  # (empties, even steps from -1 to 1): what margin a guide's value stands for
    dial: Ints


PROOFS = reference_type(
    Proofs,
    **dict.fromkeys(["board", "corners"], uint64),
    **dict.fromkeys(["table", "near_table", "queues"], int64[:, ::1]),
    discs=float64[:, ::1],
    dial=int64[::1],
)


@kernel(**INLINED)
def _last_square(mover: Bits, opponent: Bits, board: Bits, bit: int, bar: int) -> int:
    margin = 2 * count(mover) - count(board)  # if the opponent gets the square and turns nothing
    turned = count(flips(mover, opponent, bit))
    if turned:
        return margin + 2 + 2 * turned
    unplayed = margin + 2 if margin >= 0 else margin
    if unplayed < bar:
        return unplayed
    turned = count(flips(opponent, mover, bit))
    return margin - 2 * turned if turned else unplayed


@kernel(**INLINED)
def _last_two(mover: Bits, opponent: Bits, board: Bits, bar: int) -> int:
    empty = board & ~(mover | opponent)
    here, there, sign = lowest_bit(empty), lowest_bit(empty & (empty - ONE)), 1
    for _ in range(2):  # the mover, and after a pass the opponent
        best = -INFINITY
        for _ in range(2):
            turned = flips(mover, opponent, here)
            if turned:
                waiter = mover | turned | (ONE << here)
                best = max(best, -_last_square(opponent ^ turned, waiter, board, there, 1 - bar))
                if best >= bar:
                    break
            here, there = there, here
        if best > -INFINITY:
            return sign * best
        mover, opponent, bar, sign = opponent, mover, 1 - bar, -sign
    return final_margin(mover, opponent, board)


@kernel(int64(uint64, uint64, uint64, uint64, int64), **INNER)
def _shallow(mover: Bits, opponent: Bits, board: Bits, odd: Bits, bar: int) -> int:
    """Tries the `odd` quadrants first, where the mover may hope for the last move."""
    moves = legal_moves(mover, opponent, board)
    if not moves:
        if legal_moves(opponent, mover, board):
            return -_shallow(opponent, mover, board, odd, 1 - bar)
        return final_margin(mover, opponent, board)
    empties, half = count(board & ~(mover | opponent)), np.uint64(count(board & np.uint64(0x55)))
    best = -INFINITY
    while moves and best < bar:
        bit = lowest_bit(moves & odd if moves & odd else moves)
        replier, waiter = play(mover, opponent, bit)
        if empties == 3:
            score = -_last_two(replier, waiter, board, 1 - bar)
        else:
            score = -_shallow(replier, waiter, board, odd ^ QUADRANTS[half, bit & 63], 1 - bar)
        best = max(best, score)
        moves ^= ONE << bit
    return best


@kernel(**INLINED)
def _odd_quadrants(empty: Bits, board: Bits) -> Bits:
    """The quarters of the board that have an odd number of empty squares."""
    half, odd = np.uint64(count(board & np.uint64(0x55))), NONE
    for corner in (0, 7, 56, 63):
        odd |= QUADRANTS[half, corner] * np.uint64(count(empty & QUADRANTS[half, corner]) & 1)
    return odd


@kernel(**INLINED)
def freedom(mover: Bits, opponent: Bits, board: Bits, corners: Bits) -> int:
    """How much choice the mover has, now and soon. Moves that leave little are refuted fastest."""
    moves = legal_moves(mover, opponent, board)
    inner = opponent & INNER_COLUMNS
    wide = opponent | (inner << 1) | (inner >> 1)
    frontier = (wide | (wide << 8) | (wide >> 8)) & board & ~(mover | opponent)
    at_corners = 4 * count(moves & corners) - 3 * count(opponent & corners)
    return 4 * count(moves) + at_corners + count(frontier)


@kernel(int64(uint64, uint64, int64, PROOFS), **INNER)
def unguided(mover: Bits, opponent: Bits, bar: int, proofs: Reference[Proofs]) -> int:
    """Tries first the moves that leave the opponent least freedom."""
    board, corners, table, near_table, queues, _, dial = proofs[0]
    take_step(dial)
    ceiling = score_ceiling(mover, opponent, board, bar)
    if ceiling < bar:
        return ceiling
    empty = board & ~(mover | opponent)
    empties, odd = count(empty), _odd_quadrants(empty, board)
    if empties <= SHALLOW:
        return _shallow(mover, opponent, board, odd, bar)
    moves = legal_moves(mover, opponent, board)
    if not moves:
        if legal_moves(opponent, mover, board):
            return -unguided(opponent, mover, 1 - bar, proofs)
        return final_margin(mover, opponent, board)

    table = near_table if empties <= NEAR else table
    lower, upper, best_bit = recall(table, mover, opponent, empties, 0)
    if lower >= bar:
        return lower
    if upper < bar:
        return upper

    total = count(moves)
    for index in range(total):
        bit = lowest_bit(moves)
        moves &= moves - ONE
        replier, waiter = play(mover, opponent, bit)
        rank = freedom(replier, waiter, board, corners) - 2 * np.int64(odd >> bit & ONE)
        enqueue(queues, empties, index, -INFINITY if bit == best_bit else rank, bit)  # type: ignore[arg-type]

    best = -INFINITY
    for index in range(total):
        bit = queues[empties, index] & 63
        replier, waiter = play(mover, opponent, bit)
        score = -unguided(replier, waiter, 1 - bar, proofs)
        if score >= bar:
            remember(table, mover, opponent, empties, score, upper, bit)
            return score
        best = max(best, score)
    remember(table, mover, opponent, empties, lower, best, best_bit)
    return best


@kernel(void(uint64[:, ::1], boolean, PROOFS.dtype, int64[::1], int64[::1]), **BORROWING)
def solve(positions: Positions, with_moves: bool, proofs: Proofs, scores: Ints, bits: Ints) -> None:
    """Fill in each mover's final margin, and the first move in reading order that keeps it."""
    reference = refer(proofs)
    for index in range(len(positions)):
        mover, opponent = positions[index, 0], positions[index, 1]
        lower, upper, score = -INFINITY, INFINITY, 0
        while lower < upper:
            bar = max(score, lower + 1)
            score = unguided(mover, opponent, bar, reference)
            lower, upper = (score, upper) if score >= bar else (lower, score)
        scores[index] = score
        moves = legal_moves(mover, opponent, proofs.board) if with_moves else NONE
        while moves:
            bits[index] = lowest_bit(moves)
            moves &= moves - ONE
            replier, waiter = play(mover, opponent, bits[index])
            if moves and -unguided(replier, waiter, 1 - score, reference) >= score:
                break
