"""Learning the pattern network's table: its gradient, and RMSprop's step on the rows that have one.

The gradient is the chain rule for `evaluator.sum_rows`. A batch reads few of the table's rows. An
optimiser that asks for it gets a sparse gradient, which lists only those, as
`nn.Embedding(sparse=True)` gives. Any other gets the usual dense one.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import numpy as np
import torch
from torch import Tensor

from ..games.bitboard import ONE, count, lowest_bit
from ..support import Bitboards, Floats, Ints
from ..support.compiled import kernel, prange, share_threads
from . import simd
from .evaluator import CORNERS, COUNTS, Rows, Weights
from .simd import CACHE_LINE, INNER, LANES, add, item, load, multiply, spread, store

EPSILON = 2e-7  # RMSprop adds this to the root that it divides by
AHEAD = 8  # rows that are being fetched while one is updated
SHARES = 8  # the lines are summed in so many parts, each of whose totals fit in the cache

_sparse = ContextVar("sparse", default=False)


@contextmanager
def sparse_gradients() -> Iterator[None]:
    """Within this, a backward pass leaves a sparse tensor in the table's `grad`."""
    before = _sparse.set(True)
    try:
        yield
    finally:
        _sparse.reset(before)


def accumulate(table: Tensor, weights: Weights, rows: Rows, sums: Floats, gradient: Floats) -> None:
    """Add to `table.grad`, given the `gradient` of the head's two inputs."""
    share_threads()
    shares = _shares(weights.offsets, weights.lines)
    touched, totals = _row_gradients(rows, sums, gradient, shares, len(table))
    if _sparse.get():
        listed = torch.from_numpy(touched)[None], torch.from_numpy(totals), table.shape
        new = torch.sparse_coo_tensor(*listed, is_coalesced=True, check_invariants=False)
        table.grad = new if table.grad is None else table.grad + new
    else:
        table.grad = torch.zeros_like(table) if table.grad is None else table.grad.to_dense()
        table.grad.index_add_(0, torch.from_numpy(touched), torch.from_numpy(totals))


@kernel()
def _shares(offsets: Ints, lines: int) -> Ints:
    """Bounds of each share's codes, lowest rows first. Lines with the same rows stay together."""
    bounds = CORNERS * (np.arange(SHARES, -1, -1) * lines // SHARES)
    for share in range(1, SHARES):
        while bounds[share] and offsets[bounds[share] - 1] == offsets[bounds[share]]:
            bounds[share] -= CORNERS
    return bounds


@kernel(parallel=True)
def _row_gradients(
    rows: Rows, sums: Floats, gradient: Floats, shares: Ints, table_rows: int
) -> tuple[Ints, Floats]:
    """(the rows that were read, in order; the gradient of each).

    Each row is summed by one thread in one order, so the number of threads changes no rounding.
    """
    marks = np.empty((SHARES, table_rows // 64 + 1), np.uint64)  # a bit for each row
    firsts = np.empty(SHARES + 1, np.int64)
    for share in prange(SHARES):
        counts = COUNTS if share == SHARES - 1 else 0  # their rows are the last
        firsts[share + 1] = _mark(rows, shares[share + 1], shares[share], counts, marks[share])
    firsts[0] = 0
    for share in range(SHARES):
        firsts[share + 1] += firsts[share]

    touched, places = np.empty(firsts[-1], np.int64), np.empty(table_rows, np.uint32)
    totals = _cache_aligned(firsts[-1], sums.shape[2])
    for share in prange(SHARES):
        counts = COUNTS if share == SHARES - 1 else 0
        _list(marks[share], firsts[share], touched, places, totals)
        _scatter(rows, shares[share + 1], shares[share], counts, sums, gradient, places, totals)
    return touched, totals


@kernel()
def _cache_aligned(rows: int, width: int) -> Floats:
    room = np.empty(rows * width + CACHE_LINE, np.float32)
    start = -np.int64(room.ctypes.data) % CACHE_LINE // room.itemsize
    return room[start : start + rows * width].reshape(rows, width)


@kernel(**INNER)
def _mark(rows: Rows, first: int, end: int, counts: int, marks: Bitboards) -> int:
    """Mark the rows of these codes and counts, and say how many differ."""
    marks[:] = 0
    for read in rows:
        for part in (read[first:end], read[len(read) - counts :]):
            for row in part:
                marks[np.uint64(row >> 6)] |= ONE << (row & 63)
    total = 0
    for bits in marks:
        total += count(bits)
    return total


@kernel(**INNER)
def _list(marks: Bitboards, place: int, touched: Ints, places: Rows, totals: Floats) -> None:
    """List the marked rows from this place on, each with a total of 0."""
    first = place
    for word, bits in enumerate(marks):
        while bits:
            row = np.uint64(64 * word + lowest_bit(bits))
            touched[np.uint64(place)], places[row] = row, place
            place, bits = place + 1, bits & (bits - ONE)
    for start in range(first * totals.shape[1], place * totals.shape[1], LANES):
        store(totals, start, simd.zeros_like(load(totals, 0)))


@kernel(**INNER)
def _scatter(
    rows: Rows,
    first: int,
    end: int,
    counts: int,
    sums: Floats,
    gradient: Floats,
    places: Rows,
    totals: Floats,
) -> None:
    """Add the gradient of each corner's sum to the totals of the rows that were summed."""
    batch, _, width = sums.shape
    for index in range(batch):
        read = rows[index]
        for column in range(0, width, LANES):
            plain = load(gradient, index * width + column)
            active = multiply(load(gradient, (batch + index) * width + column), spread(2))
            of_all = simd.zeros_like(plain)
            for corner in range(CORNERS):
                corner_sum = load(sums, (index * CORNERS + corner) * width + column)
                amount = simd.multiply_add(active, simd.relu(corner_sum), plain)
                of_all = add(of_all, amount)
                for code in range(first + corner, end, CORNERS):
                    start = item(places, item(read, code)) * width + column
                    store(totals, start, add(load(totals, start), amount))
            for code in range(len(read) - counts, len(read)):  # every corner reads the counts
                start = item(places, item(read, code)) * width + column
                store(totals, start, add(load(totals, start), of_all))


@kernel(parallel=True)
def descend(
    weights: Floats,
    squares: Floats,
    levels: Floats,
    level: Floats,
    rows: Ints,
    gradients: Floats,
    count: float,
    lr: float,
) -> None:
    """The plain step in `RMSprop.step`, for these rows alone."""
    width = weights.shape[1]
    for index in prange(len(rows)):
        row, soon = rows[index], rows[min(int(np.int64(index)) + AHEAD, len(rows) - 1)]
        for first in range(0, width, LANES // 2):  # a cache line at a time
            simd.prefetch(weights, soon * width + first)
            simd.prefetch(squares, soon * width + first)
        shrink, fade = spread(level[0] / levels[row, 0]), spread(level[1] / levels[row, 1])
        levels[row, 0], levels[row, 1] = level[0], level[1]
        for first in range(0, width, LANES):
            start, gradient = row * width + first, load(gradients, np.int64(index) * width + first)
            total = simd.multiply_add(load(squares, start), fade, multiply(gradient, gradient))
            mean = multiply(total, spread(1 / count))
            change = simd.over_root(multiply(gradient, spread(-lr)), mean, spread(EPSILON))
            store(weights, start, simd.multiply_add(load(weights, start), shrink, change))
            store(squares, start, total)
