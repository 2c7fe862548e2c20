"""What a compiled search remembers: the transposition table, and its lists of ordered moves.

A table entry's *draft* is the depth of the search that it came from. Its bounds hold only for
searches that are no deeper. A position may go in either of two slots, and replaces the shallower
entry.
"""

import numpy as np

from ..games.bitboard import scramble
from ..kernels.simd import INLINED, aligned
from ..support import Bits, Ints
from ..support.compiled import kernel
from .alphabeta import INFINITY

NO_BIT = 64  # in place of a best move's bit
LARGEST_TABLE = 22  # bits: 128 MB
MOVER, OPPONENT, BOUNDS, DRAFT_AND_MOVE = range(4)  # the words of an entry


def new_table(bits: int) -> Ints:
    """A table of 2 ** bits entries, at 32 bytes each."""
    return aligned(np.broadcast_to(np.int64(0), (1 << bits, 4)))


@kernel(**INLINED)
def _holds(table: Ints, slot: Bits, mover: Bits, opponent: Bits) -> bool:
    return (table[slot, MOVER] == np.int64(mover)) & (table[slot, OPPONENT] == np.int64(opponent))  # type: ignore[no-any-return]


@kernel(**INLINED)
def _slots(table: Ints, mover: Bits, opponent: Bits) -> tuple[Bits, Bits]:
    slot = (scramble(mover, opponent) >> 32) * np.uint64(len(table)) >> 32
    return slot, slot ^ np.uint64(1)


@kernel(**INLINED)
def probe_table(
    table: Ints, mover: Bits, opponent: Bits, draft: int, base_draft: int
) -> tuple[int, int, int]:
    """(lower bound, upper bound, best move's bit). Entries below `base_draft` are ignored."""
    slot, other = _slots(table, mover, opponent)
    slot = slot if _holds(table, slot, mover, opponent) else other
    known_draft, move = divmod(table[slot, DRAFT_AND_MOVE], 256)
    if not _holds(table, slot, mover, opponent) or known_draft < base_draft:
        return -INFINITY, INFINITY, NO_BIT
    if known_draft < draft:
        return -INFINITY, INFINITY, move
    bounds = table[slot, BOUNDS]
    return bounds >> 32, np.int64(np.int32(bounds)), move  # type: ignore[return-value]


@kernel(**INLINED)
def store_entry(
    table: Ints, mover: Bits, opponent: Bits, draft: int, lower: int, upper: int, move: int
) -> None:
    slot, other = _slots(table, mover, opponent)
    if not _holds(table, slot, mover, opponent) and (
        _holds(table, other, mover, opponent)
        or table[other, DRAFT_AND_MOVE] < table[slot, DRAFT_AND_MOVE]
    ):
        slot = other
    if _holds(table, slot, mover, opponent) and table[slot, DRAFT_AND_MOVE] // 256 > draft:
        return
    table[slot, MOVER], table[slot, OPPONENT] = np.int64(mover), np.int64(opponent)
    table[slot, BOUNDS] = lower << 32 | upper & 0xFFFFFFFF
    table[slot, DRAFT_AND_MOVE] = draft * 256 + move


def new_move_lists() -> Ints:
    """(empties, moves). An entry is 64 × the move's rank + its bit.

    No two positions on a path have as many empty squares, so that number picks a position's list.
    """
    return np.zeros((65, 64), np.int64)


@kernel(**INLINED)
def insert_move(move_lists: Ints, empties: int, length: int, rank: int, bit: int) -> None:
    """Add a move to a list that holds `length` so far. The lowest rank comes first."""
    entry, row, place = rank * 64 + bit, np.uint64(empties), np.uint64(length)
    while place and move_lists[row, place - np.uint64(1)] > entry:
        move_lists[row, place] = move_lists[row, place - np.uint64(1)]
        place -= np.uint64(1)
    move_lists[row, place] = entry
