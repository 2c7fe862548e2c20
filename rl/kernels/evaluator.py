"""The pattern network for one position, compiled. Acting, learning and search all use it.

It works straight from the bitboards, in three steps:

    find_rows   which row of the table each line selects, seen from each corner
    sum_rows    each corner's sum of those rows
    logit       the layers after the table

Positions come in runs that differ in a few squares, such as the moves from one position. So the
lines' codes are not worked out afresh: each square that has changed adds one vector to the codes of
the position before. The table is either the module's own, or a 16-bit copy of it.
"""

from typing import Any, NamedTuple

import numpy as np
from numba.core import types
from numpy.typing import NDArray

from ..games.bitboard import ONE, count, lowest_bit
from ..support import Bitboards, Bits, Floats, Ints
from ..support.compiled import kernel
from . import simd
from .simd import INLINED, LANES, WIDE_LANES, Reference, add, item, load, store

CORNERS, COUNTS = 4, 5  # as in `models/pattern.py`, which is not imported, as it needs torch
GROUP = 16  # lines whose rows are added in the table's own type, before they become floats

Rows = NDArray[np.uint32]  # numbers of rows of the table
Planes = tuple[Bits, Bits, Bits, Bits]  # each side's discs, then each side's legal moves


class Weights(NamedTuple):
    """A network, as the kernels read it. A line's code from a corner is at `4 * line + corner`."""

    # A block is WIDE_LANES codes: those of 32 lines, from all four corners.
    changes: Ints  # (block, bit, old contents, new contents, code): what that adds to the codes
    move_codes: Ints  # (vector, side, board row, its legal moves as a byte, LANES): the same
    offsets: Ints  # for each code, the row that a code of 0 selects
    lines: int
    count_rows: Ints  # for each count, the row that a count of 0 selects
    table: NDArray[Any]  # (rows, width), in float32 or int16
    phases: Ints  # by the number of discs
    hidden: Floats  # (units / LANES, width, LANES)
    hidden_bias: Floats
    output: Floats  # (phases, units)
    output_bias: Floats
    skip: Floats  # (phases, width)


class Scratch(NamedTuple):
    """One thread's working memory. Each slot remembers a position, and begins as an empty board."""

    discs: Bitboards  # (slots, 2)
    codes: Ints  # (slots, codes): the part of the codes that comes from those discs
    rows: Rows  # (codes + COUNTS,): what `find_rows` found last
    sums: Floats  # (CORNERS, width): what `sum_rows` found last
    active: Floats  # (width,)


# The types that a search is compiled for.
WEIGHTS = simd.reference_type(
    Weights,
    **dict.fromkeys(["changes", "move_codes"], types.uint16[:, :, :, :, ::1]),
    offsets=types.uint32[::1],
    **dict.fromkeys(["count_rows", "phases"], types.int32[::1]),
    lines=types.int64,
    table=types.int16[:, ::1],
    hidden=types.float32[:, :, ::1],
    **dict.fromkeys(["hidden_bias", "output_bias"], types.float32[::1]),
    **dict.fromkeys(["output", "skip"], types.float32[:, ::1]),
)
SCRATCH = simd.reference_type(
    Scratch,
    discs=types.uint64[:, ::1],
    codes=types.uint16[:, ::1],
    rows=types.uint32[::1],
    sums=types.float32[:, ::1],
    active=types.float32[::1],
).dtype


@kernel()
def new_scratch(slots: int, codes: int, width: int) -> Scratch:
    return Scratch(
        np.zeros((slots, 2), np.uint64),
        np.zeros((slots, codes), np.uint16),
        np.empty(codes + COUNTS, np.uint32),
        np.empty((CORNERS, width), np.float32),
        np.empty(width, np.float32),
    )


@kernel(**INLINED)
def find_rows(
    weights: Reference[Weights], planes: Planes, scratch: Scratch, slot: int, rows: Rows
) -> None:
    """Fill `rows` as `PatternNetwork.rows` would, and put the counts' rows after them."""
    net, (mover, opponent, moves, replies) = weights[0], planes
    codes, first_code = len(net.offsets), slot * len(net.offsets)
    old_mover, old_opponent = scratch.discs[slot, 0], scratch.discs[slot, 1]
    scratch.discs[slot, 0], scratch.discs[slot, 1] = mover, opponent

    for block in range(len(net.changes)):
        total = simd.load_wide(scratch.codes, first_code + block * WIDE_LANES)
        changed = (mover ^ old_mover) | (opponent ^ old_opponent)
        while changed:
            bit = lowest_bit(changed)
            changed &= changed - ONE
            old = np.int64(old_mover >> bit & ONE) + 2 * np.int64(old_opponent >> bit & ONE)
            new = np.int64(mover >> bit & ONE) + 2 * np.int64(opponent >> bit & ONE)
            change = ((block * 64 + bit) * 3 + old) * 3 + new
            total = add(total, simd.load_wide(net.changes, change * WIDE_LANES))
        store(scratch.codes, first_code + block * WIDE_LANES, total)

    for vector in range(codes // LANES):
        code = load(scratch.codes, first_code + vector * LANES)
        if vector < len(net.move_codes):  # the lines that read legal moves come first
            for side, legal in enumerate((moves, replies)):
                for row in range(8):
                    entry = ((vector * 2 + side) * 8 + row) * 256 + np.uint8(legal >> 8 * row)
                    code = add(code, load(net.move_codes, entry * LANES))
        store(rows, vector * LANES, add(simd.widen(code), load(net.offsets, vector * LANES)))

    for index, bits in enumerate((mover, opponent, moves, replies, mover | opponent)):
        rows[np.uint64(codes + index)] = net.count_rows[index] + count(bits)


@kernel(**INLINED)
def sum_rows(weights: Reference[Weights], rows: Rows, sums: Floats) -> None:
    """Fill `sums`, which is (CORNERS, width)."""
    net = weights[0]
    table, width = net.table, net.table.shape[1]
    for first in range(0, width, LANES):
        counts = simd.zeros_like(load(table, 0))
        for index in range(COUNTS):
            counts = add(counts, load(table, item(rows, len(net.offsets) + index) * width + first))

        for group in range(0, net.lines, GROUP):
            top_left = top_right = low_left = low_right = simd.zeros_like(counts)
            for line in range(group, min(group + GROUP, net.lines)):
                code = CORNERS * line
                top_left = add(top_left, load(table, item(rows, code) * width + first))
                top_right = add(top_right, load(table, item(rows, code + 1) * width + first))
                low_left = add(low_left, load(table, item(rows, code + 2) * width + first))
                low_right = add(low_right, load(table, item(rows, code + 3) * width + first))
            for corner, total in enumerate((top_left, top_right, low_left, low_right)):
                start = corner * width + first
                so_far = load(sums, start) if group else simd.as_floats(counts)
                store(sums, start, add(so_far, simd.as_floats(total)))


@kernel(inline="always")
def pool_corners(sums: Floats, first: int) -> tuple[Any, Any]:
    """The corners' sums added up, as they are and after their squared ReLU, from this column on."""
    plain = active = simd.zeros_like(load(sums, 0))
    for corner in range(CORNERS):
        total = load(sums, corner * sums.shape[1] + first)
        plain, active = add(plain, total), simd.multiply_add(simd.relu(total), total, active)
    return plain, active


@kernel(**INLINED)
def logit(weights: Reference[Weights], planes: Planes, scratch: Scratch, slot: int) -> float:
    """`PatternNetwork.forward`, short of its tanh."""
    find_rows(weights, planes, scratch, slot, scratch.rows)
    sum_rows(weights, scratch.rows, scratch.sums)
    net = weights[0]
    width, phase = net.table.shape[1], net.phases[np.uint64(count(planes[0] | planes[1]))]
    total = net.output_bias[np.uint64(phase)]

    for first in range(0, width, LANES):
        plain, active = pool_corners(scratch.sums, first)
        total += simd.dot(plain, load(net.skip, phase * width + first))
        store(scratch.active, first, active)

    for block in range(len(net.hidden)):
        even = load(net.hidden_bias, block * LANES)
        odd = simd.zeros_like(even)  # two running sums, which the processor can add to at once
        for pair in range(width // 2):
            start = (block * width + 2 * pair) * LANES
            left, right = (
                simd.spread(scratch.active[2 * pair]),
                simd.spread(scratch.active[2 * pair + 1]),
            )
            even = simd.multiply_add(load(net.hidden, start), left, even)
            odd = simd.multiply_add(load(net.hidden, start + LANES), right, odd)
        output = load(net.output, phase * len(net.hidden_bias) + block * LANES)
        total += simd.dot(simd.relu(add(even, odd)), output)
    return total  # type: ignore[no-any-return]
