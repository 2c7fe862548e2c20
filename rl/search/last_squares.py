"""The null-window search of `endgame.py`, for the last few empty squares.

Here a transposition table and sorting would cost more than they save. Moves are ordered only by
parity: those in a quadrant with an odd number of empty squares come first.
"""

import numpy as np
from numba import int64, uint64

from ..games.bitboard import NONE, ONE, count, lowest_bit
from ..games.othello_kernels import final_margin
from ..kernels.simd import INLINED, INNER
from ..support.arrays import Bits
from ..support.compiled import kernel
from .alphabeta import INFINITY
from .directions import flips, legal_moves, play

LAST_SQUARES = 6


def _quadrant(bit: int, half: int) -> int:
    corner = 8 * half * (bit // 8 >= half) + half * (bit % 8 >= half)
    return sum(((1 << half) - 1) << (8 * row + corner) for row in range(half))


# QUADRANTS[size // 2, bit] is the quarter of the board that the bit lies in.
QUADRANTS = np.array([[_quadrant(bit, half) for bit in range(64)] for half in range(5)], np.uint64)


@kernel(**INLINED)
def _last_square(mover: Bits, opponent: Bits, board: Bits, bit: int, beta: int) -> int:
    margin = 2 * count(mover) - count(board)  # if the opponent gets the square and flips nothing
    flipped = count(flips(mover, opponent, bit))
    if flipped:
        return margin + 2 + 2 * flipped
    unplayed = margin + 2 if margin >= 0 else margin
    if unplayed < beta:
        return unplayed
    flipped = count(flips(opponent, mover, bit))
    return margin - 2 * flipped if flipped else unplayed


@kernel(**INLINED)
def _last_two(mover: Bits, opponent: Bits, board: Bits, beta: int) -> int:
    empty = board & ~(mover | opponent)
    here, there, sign = lowest_bit(empty), lowest_bit(empty & (empty - ONE)), 1
    for _ in range(2):  # the mover, and after a pass the opponent
        best = -INFINITY
        for _ in range(2):
            flipped = flips(mover, opponent, here)
            if flipped:
                played = mover | flipped | (ONE << here)
                best = max(best, -_last_square(opponent ^ flipped, played, board, there, 1 - beta))
                if best >= beta:
                    break
            here, there = there, here
        if best > -INFINITY:
            return sign * best
        mover, opponent, beta, sign = opponent, mover, 1 - beta, -sign
    return final_margin(mover, opponent, board)


@kernel(int64(uint64, uint64, uint64, uint64, int64), **INNER)
def search_last_squares(mover: Bits, opponent: Bits, board: Bits, odd: Bits, beta: int) -> int:
    """`odd` is `odd_quadrants`: there, the mover may hope to get the last move."""
    moves = legal_moves(mover, opponent, board)
    if not moves:
        if legal_moves(opponent, mover, board):
            return -search_last_squares(opponent, mover, board, odd, 1 - beta)
        return final_margin(mover, opponent, board)
    empties, half = count(board & ~(mover | opponent)), np.uint64(count(board & np.uint64(0x55)))
    best = -INFINITY
    while moves and best < beta:
        bit = lowest_bit(moves & odd if moves & odd else moves)
        child = play(mover, opponent, bit)
        if empties == 3:
            score = -_last_two(child[0], child[1], board, 1 - beta)
        else:
            score = -search_last_squares(
                child[0], child[1], board, odd ^ QUADRANTS[half, bit & 63], 1 - beta
            )
        best = max(best, score)
        moves ^= ONE << bit
    return best


@kernel(**INLINED)
def odd_quadrants(empty: Bits, board: Bits) -> Bits:
    """The quarters of the board that have an odd number of empty squares."""
    half, odd = np.uint64(count(board & np.uint64(0x55))), NONE
    for corner in (0, 7, 56, 63):
        odd |= QUADRANTS[half, corner] * np.uint64(count(empty & QUADRANTS[half, corner]) & 1)
    return odd
