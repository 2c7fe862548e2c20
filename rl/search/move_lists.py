"""Move ordering: a sorted list of moves for each position on the path being searched.

No two positions on a path have as many empty squares, so that number picks a position's list.
"""

import numpy as np

from ..support.arrays import Ints
from ..support.compiled import kernel
from ..values.references import INLINED


def new_move_lists() -> Ints:
    """(empties, moves). An entry is 64 × the move's rank + its bit."""
    return np.zeros((65, 64), np.int64)


@kernel(**INLINED)
def insert_move(move_lists: Ints, empties: int, length: int, rank: int, bit: int) -> None:
    """Add a move to a list that holds `length` so far. The lowest rank comes first."""
    entry, row, place = rank * 64 + bit, np.uint64(empties), np.uint64(length)
    while place and move_lists[row, place - np.uint64(1)] > entry:
        move_lists[row, place] = move_lists[row, place - np.uint64(1)]
        place -= np.uint64(1)
    move_lists[row, place] = entry
