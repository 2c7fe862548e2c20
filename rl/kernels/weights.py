"""A pattern network's weights as `evaluator.py` reads them, and their 16-bit copy.

Most of an evaluation's time goes to fetching about 130 rows. In 16 bits, a row is one cache line.
All shapes are read from the torch module, so any set of lines will do.
"""

from typing import TYPE_CHECKING, Any

import numpy as np

from ..games.bitboard import BITS_OF_BYTE
from ..support.arrays import Floats, Ints
from ..support.compiled import kernel, prange
from .evaluator import CORNERS, GROUP, Weights
from .simd import LANES, WIDE_LANES, aligned, larger_magnitude, load, multiply, store, to_int16
from .threads import share_threads

if TYPE_CHECKING:
    from torch import Tensor

    from ...models.pattern import PatternNetwork

LARGEST_CODE = np.iinfo(np.uint16).max
LARGEST_SUM = np.iinfo(np.int16).max - GROUP  # each row of a group may have been rounded up


def weights_of(network: "PatternNetwork", size: int) -> Weights:
    """Raises ValueError, with the reason, if the kernels cannot read this network."""
    place_values, offsets, _ = network.layout
    if place_values.max(axis=0).sum(axis=0).max() > LARGEST_CODE:
        raise ValueError("a line's code does not fit in 16 bits")
    # The lines that read legal moves come first, where they usually fit in one vector.
    reads_moves = place_values[2:].any(axis=(0, 1))
    order = np.argsort(reads_moves, kind="stable")[::-1]
    place_values, offsets = place_values[..., order], offsets[order]

    # (plane, bit, code): what each square adds to each line's code, seen from each corner.
    board = place_values.reshape(4, size, size, -1)
    views = np.stack([np.flip(board, axes) for axes in [(), (2,), (1,), (1, 2)]], axis=-1)
    extra = [(0, 0), (0, 8 - size), (0, 8 - size), (0, -len(offsets) % (WIDE_LANES // CORNERS))]
    mover, opponent, *moves = np.pad(views, [*extra, (0, 0)]).reshape(4, 64, -1)

    contents = np.stack([0 * mover, mover, opponent], axis=1)  # (bit, contents, code)
    changes = (contents[:, None] - contents[:, :, None]).reshape(64, 3, 3, -1, WIDE_LANES)
    vectors = -(-CORNERS * reads_moves.sum() // LANES)
    by_square = np.array(moves)[..., : vectors * LANES].reshape(2, 8, 8, vectors, LANES)
    move_codes = np.einsum("bc,srcvl->vsrbl", BITS_OF_BYTE, by_square)

    squares = size * size
    return Weights(
        changes=aligned(np.moveaxis(changes, 3, 0).astype(np.uint16)),  # negative ones wrap round
        move_codes=aligned(move_codes.astype(np.uint16)),
        offsets=np.resize(offsets.repeat(CORNERS), mover.shape[1]).astype(np.uint32),
        lines=len(offsets),
        count_rows=network.count_rows.cpu().numpy().astype(np.int32),
        phases=(np.arange(squares + 1) * network.phases // (squares + 1)).astype(np.int32),
        **layers_of(network),
    )


def layers_of(network: "PatternNetwork") -> dict[str, Any]:
    """The fields of `Weights` that learning changes. A CPU table is shared, not copied."""
    table, hidden = _padded(network.table, 1), _padded(network.hidden.weight, 0, 1)
    return {
        "table": table,
        "hidden": hidden.reshape(-1, LANES, table.shape[1]).transpose(0, 2, 1).copy(),
        "hidden_bias": _padded(network.hidden.bias, 0),
        "output": _padded(network.output.weight, 1),
        "output_bias": _padded(network.output.bias),
        "skip": _padded(network.skip.weight, 1),
    }


def step_sizes(weights: Weights) -> Floats:
    """For each column of the table, the finest step with which no 16-bit sum can overflow."""
    share_threads()
    lines = weights.offsets[: CORNERS * weights.lines : CORNERS]
    starts = np.unique([*lines, *weights.count_rows, len(weights.table)]).astype(np.int64)
    largest = _largest_entries(weights.table, starts)
    groups = [*np.split(lines, range(GROUP, len(lines), GROUP)), weights.count_rows]
    sums = np.max([largest[np.searchsorted(starts, group)].sum(axis=0) for group in groups], axis=0)
    if not np.isfinite(sums).all():
        raise ValueError("its weights are not finite")
    return np.asarray(np.maximum(sums, 1e-6) / LARGEST_SUM, np.float32)


def in_16_bits(weights: Weights, steps: Floats, room: Ints | None = None) -> Weights:
    """A copy whose table holds whole steps. It reuses the memory of `room`."""
    table = aligned(np.broadcast_to(np.int16(0), weights.table.shape)) if room is None else room
    _round(weights.table, 1 / steps, table)
    return weights._replace(
        table=table,
        # The two layers that read the table's sums turn them back from steps.
        hidden=aligned(weights.hidden * steps[:, None] ** 2),
        skip=aligned(weights.skip * steps),
        hidden_bias=aligned(weights.hidden_bias),
        output=aligned(weights.output),
        output_bias=weights.output_bias.copy(),
    )


def _padded(weight: "Tensor", *axes: int) -> Floats:
    """With zeros added along these axes, up to a multiple of LANES."""
    array: Floats = weight.numpy(force=True)
    if any(array.shape[axis] % LANES for axis in axes):
        extra = [-length % LANES * (axis in axes) for axis, length in enumerate(array.shape)]
        array = np.pad(array, [(0, each) for each in extra])
    return np.ascontiguousarray(array)


@kernel(parallel=True)
def _largest_entries(table: Floats, starts: Ints) -> Floats:
    """For the rows from each start to the next, each column's largest magnitude, or NaN."""
    largest = np.zeros((len(starts) - 1, table.shape[1]), np.float32)
    for part in prange(len(largest)):
        for first in range(0, table.shape[1], LANES):
            most = load(largest, part * table.shape[1] + first)
            for row in range(starts[part], starts[part + 1]):
                most = larger_magnitude(most, load(table, row * table.shape[1] + first))
            store(largest, part * table.shape[1] + first, most)
    return largest


@kernel(parallel=True, fastmath=True)
def _round(table: Floats, scales: Floats, rounded: Ints) -> None:
    for row in prange(len(table)):
        for first in range(0, table.shape[1], LANES):
            start = row * table.shape[1] + first
            store(rounded, start, to_int16(multiply(load(table, start), load(scales, first))))
