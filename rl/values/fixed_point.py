"""The pattern network for search: one position at a time, from a table of 16-bit integers.

Most of an evaluation's time goes to fetching about 120 rows. In 16 bits, a row is one cache line.
All shapes are read from the torch module, so any width and any set of lines will do.
"""

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba.core import types
from numpy.typing import NDArray

from ..games.bitboard import count
from ..support.arrays import Bits, Floats, Ints
from ..support.compiled import kernel
from .references import INLINED, Reference, reference_type
from .simd import LANES, Lanes, add, aligned, dot, load, multiply, operation, relu, scale, store

if TYPE_CHECKING:
    from ...models.pattern import PatternNetwork

CORNERS = PLANES = 4
GROUP = 4  # rows that are added in 16 bits; the table's scale leaves room for so many
LARGEST_ENTRY = np.iinfo(np.int16).max // GROUP
WIDE = ir.VectorType(ir.IntType(32), LANES)
LARGEST_CODE = np.iinfo(np.uint16).max


class Weights(NamedTuple):
    """A network, padded with zeros to whole vectors. Its scratch arrays are one thread's."""

    byte_codes: NDArray[np.uint16]  # (lines / LANES, plane, board row, its byte, corner, LANES)
    offsets: Ints
    lines: int
    count_rows: Ints
    table: Ints  # (rows * width,)
    step: float  # what a 1 in the table stands for
    phases: Ints  # by the number of discs
    hidden: Floats  # (units / LANES, width, LANES)
    hidden_bias: Floats
    output: Floats  # (phases, units)
    output_bias: Floats
    skip: Floats  # (phases, width)
    starts: Ints  # scratch: (lines * corners,)
    active: Floats  # scratch: (width,)

    def for_one_thread(self) -> "Weights":
        return self._replace(starts=aligned(self.starts), active=aligned(self.active))


WEIGHTS = reference_type(
    Weights,
    byte_codes=types.uint16[:, :, :, :, :, ::1],
    **dict.fromkeys(["starts", "offsets", "count_rows", "phases"], types.int32[::1]),
    lines=types.int64,
    table=types.int16[::1],
    step=types.float32,
    hidden=types.float32[:, :, ::1],
    **dict.fromkeys(["hidden_bias", "output_bias", "active"], types.float32[::1]),
    **dict.fromkeys(["output", "skip"], types.float32[:, ::1]),
)


def quantize(network: "PatternNetwork", size: int) -> Weights:
    """A copy of the module's weights. Raises ValueError, with the reason, if they do not fit."""
    place_values, offsets, _ = network.layout
    if place_values.max(axis=0).sum(axis=0).max() > LARGEST_CODE:
        raise ValueError("a line's code needs more than 16 bits")
    weights = {name: tensor.detach().cpu().numpy() for name, tensor in network.named_parameters()}
    table, hidden = _padded(weights["table"], 1), _padded(weights["hidden.weight"], 0, 1)
    step = np.float32(max(np.abs(table).max(), 1e-9) / LARGEST_ENTRY)
    if not np.isfinite(step):
        raise ValueError("its weights are not finite")
    blank_row = len(table)  # what a line reads that is there only to fill a vector
    table = np.pad(np.rint(table / step).astype(np.int16), [(0, 1), (0, 0)])

    squares, phases = size * size, len(weights["output.bias"])
    return Weights(
        byte_codes=aligned(_byte_codes(place_values, size)),
        offsets=(_padded(offsets - blank_row, 0) + blank_row).astype(np.int32),
        lines=len(offsets),
        count_rows=network.count_rows.cpu().numpy().astype(np.int32),
        table=aligned(table.ravel()),
        step=step,  # type: ignore[arg-type]
        phases=(np.arange(squares + 1) * phases // (squares + 1)).astype(np.int32),
        hidden=aligned(hidden.reshape(-1, LANES, table.shape[1]).transpose(0, 2, 1)),
        hidden_bias=_padded(weights["hidden.bias"], 0),
        output=_padded(weights["output.weight"], 1),
        output_bias=weights["output.bias"].copy(),
        skip=_padded(weights["skip.weight"], 1),
        starts=np.zeros(CORNERS * (len(offsets) + LANES), np.int32),
        active=np.zeros(table.shape[1], np.float32),
    )


def _byte_codes(place_values: Ints, size: int) -> NDArray[np.uint16]:
    """What each way to fill a row of a plane adds to every line's code, seen from each corner."""
    board = _padded(place_values, 2).reshape(PLANES, size, size, -1, LANES)
    views = np.stack([np.flip(board, axes) for axes in [(), (2,), (1,), (1, 2)]], axis=-2)
    squares = np.pad(views, [(0, 0), (0, 8 - size), (0, 8 - size), (0, 0), (0, 0), (0, 0)])
    occupied = (np.arange(256)[:, None] >> np.arange(8) & 1).astype(np.uint16)
    codes: NDArray[np.uint16] = np.einsum("bc,prcgkl->gprbkl", occupied, squares.astype(np.uint16))
    return codes


def _padded(array: NDArray[Any], *axes: int) -> NDArray[Any]:
    """With zeros added along these axes, up to a multiple of LANES."""
    extra = [(0, -length % LANES if axis in axes else 0) for axis, length in enumerate(array.shape)]
    return np.ascontiguousarray(np.pad(array, extra))


@operation
def _in_32_bits(typing: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.sext(arguments[0], WIDE)

    return Lanes(types.int32)(lanes), emit


@operation
def _row_starts(typing: Any, codes: Any, offsets: Any, width: Any) -> Any:
    """`(codes + offsets) * width`, in 32 bits."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        codes, offsets, width = arguments
        first = builder.insert_element(offsets, width, WIDE.element(0))
        widths = builder.shuffle_vector(first, first, WIDE(0))
        return builder.mul(builder.add(builder.zext(codes, WIDE), offsets), widths)

    return offsets(codes, offsets, types.int32), emit


@kernel(inline="always")
def _sum_group(table: Ints, starts: Ints, index: int) -> Any:
    """The sum of the GROUP rows that `starts` lists from this index on."""
    first = np.uint32(index)  # an unsigned index is not checked for counting from the end
    pair = add(load(table, starts[first]), load(table, starts[first + np.uint32(1)]))
    pair = add(pair, load(table, starts[first + np.uint32(2)]))
    return _in_32_bits(add(pair, load(table, starts[first + np.uint32(3)])))


@operation
def _as_floats(typing: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.sitofp(arguments[0], ir.VectorType(ir.FloatType(), LANES))

    return Lanes(types.float32)(lanes), emit


@kernel(**INLINED)
def _find_rows(weights: Reference[Weights], planes: tuple[Bits, Bits, Bits, Bits]) -> None:
    """Fill `starts` with where in the table each line's row starts."""
    net = weights[0]
    codes, width = net.byte_codes, len(net.active)
    for group in range(len(codes)):
        top_left = top_right = low_left = low_right = load(codes, 0)  # an empty row: zeros
        for plane in range(PLANES):
            for row in range(8):
                byte = np.uint8(planes[plane] >> 8 * row)
                start = (((group * PLANES + plane) * 8 + row) * 256 + byte) * CORNERS * LANES
                top_left = add(top_left, load(codes, start))
                top_right = add(top_right, load(codes, start + LANES))
                low_left = add(low_left, load(codes, start + 2 * LANES))
                low_right = add(low_right, load(codes, start + 3 * LANES))
        offsets, first = load(net.offsets, group * LANES), group * CORNERS * LANES
        store(net.starts, first, _row_starts(top_left, offsets, width))
        store(net.starts, first + LANES, _row_starts(top_right, offsets, width))
        store(net.starts, first + 2 * LANES, _row_starts(low_left, offsets, width))
        store(net.starts, first + 3 * LANES, _row_starts(low_right, offsets, width))


@kernel(**INLINED, fastmath=True)
def logit(weights: Reference[Weights], planes: tuple[Bits, Bits, Bits, Bits]) -> float:
    """`PatternNetwork.forward`, short of its tanh."""
    _find_rows(weights, planes)
    net = weights[0]
    width, discs = len(net.active), count(planes[0] | planes[1])
    phase = net.phases[discs]
    total = net.output_bias[phase]

    for first in range(0, width, LANES):
        table = net.table[first:]
        counts = _in_32_bits(load(table, (net.count_rows[PLANES] + discs) * width))
        for plane in range(PLANES):
            row = net.count_rows[plane] + count(planes[plane])
            counts = add(counts, _in_32_bits(load(table, row * width)))
        top_left = top_right = low_left = low_right = counts
        for line in range(0, net.lines, GROUP):
            index = line // LANES * CORNERS * LANES + line % LANES
            top_left = add(top_left, _sum_group(table, net.starts, index))
            top_right = add(top_right, _sum_group(table, net.starts, index + LANES))
            low_left = add(low_left, _sum_group(table, net.starts, index + 2 * LANES))
            low_right = add(low_right, _sum_group(table, net.starts, index + 3 * LANES))
        plain = active = scale(_as_floats(counts), 0)
        for corner in (top_left, top_right, low_left, low_right):
            sums = scale(_as_floats(corner), net.step)
            plain, active = add(plain, sums), add(active, multiply(relu(sums), sums))
        total += dot(plain, load(net.skip, phase * width + first))
        store(net.active, first, active)

    for block in range(len(net.hidden)):
        even = load(net.hidden_bias, block * LANES)
        odd = scale(even, 0)  # two running sums, which the processor can add to at once
        for pair in range(width // 2):
            start = (block * width + 2 * pair) * LANES
            even = add(even, scale(load(net.hidden, start), net.active[2 * pair]))
            odd = add(odd, scale(load(net.hidden, start + LANES), net.active[2 * pair + 1]))
        output = load(net.output, phase * len(net.hidden_bias) + block * LANES)
        total += dot(relu(add(even, odd)), output)
    return total  # type: ignore[no-any-return]
