"""Discs that can never be flipped, which put a ceiling on the other side's score."""

import numpy as np

from ..games.bitboard import NONE, count
from ..games.othello_kernels import INNER_COLUMNS
from ..support.arrays import Bits
from ..support.compiled import kernel
from ..values.references import INLINED, INNER

ALL = ~NONE
NOT_FIRST_COLUMN, NOT_LAST_COLUMN = np.uint64(0xFEFEFEFEFEFEFEFE), np.uint64(0x7F7F7F7F7F7F7F7F)


@kernel(**INLINED)
def _lines_through(squares: Bits, shift: int, upward: Bits, downward: Bits) -> Bits:
    """These squares spread both ways along one direction. The masks keep them from wrapping."""
    up = down = squares
    for _ in range(3):  # strides of 1, 2 and 4 cross the board
        up |= upward & (up << shift)
        down |= downward & (down >> shift)
        upward &= upward << shift
        downward &= downward >> shift
        shift *= 2
    return up | down


@kernel(**INNER)
def stable_discs(own: Bits, other: Bits, board: Bits) -> Bits:
    """Those of `own` whose four lines are each full, or held by a wall or a stable neighbour."""
    empty = board & ~(own | other)
    sides = ~(INNER_COLUMNS & (board >> 1))
    ends = ~((board << 8) & (board >> 8))
    row = sides | ~_lines_through(empty, 1, NOT_FIRST_COLUMN, NOT_LAST_COLUMN)
    column = ends | ~_lines_through(empty, 8, ALL, ALL)
    falling = sides | ends | ~_lines_through(empty, 9, NOT_FIRST_COLUMN, NOT_LAST_COLUMN)
    rising = sides | ends | ~_lines_through(empty, 7, NOT_LAST_COLUMN, NOT_FIRST_COLUMN)
    stable = NONE
    while True:
        held = own & (row | stable << 1 | stable >> 1) & (column | stable << 8 | stable >> 8)
        held &= (falling | stable << 9 | stable >> 9) & (rising | stable << 7 | stable >> 7)
        if held == stable:
            return stable
        stable = held


@kernel(**INLINED)
def score_ceiling(mover: Bits, opponent: Bits, board: Bits, beta: int) -> int:
    """A margin that the mover cannot exceed. It is worked out only if it may be below `beta`."""
    squares = count(board)
    if squares - 2 * count(opponent) + 8 >= beta:
        return squares
    return squares - 2 * count(stable_discs(opponent, mover, board))
