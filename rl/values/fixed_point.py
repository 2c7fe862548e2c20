"""The pattern network for search: one position at a time, from a table of 16-bit integers.

A value waits on the memory for its hundred-odd rows, and 16 bits make a row one cache line.
All shapes are read from the torch module, so any width and any set of lines will do.
"""

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba.core import types
from numpy.typing import NDArray

from ..arrays import Bits, Floats, Ints
from ..compiled import kernel
from ..games.bitboard import count
from .references import INLINED, Reference, reference_type
from .simd import LANES, Lanes, add, aligned, dot, load, multiply, operation, relu, scale, store

if TYPE_CHECKING:
    from ...models.pattern import PatternNetwork

CORNERS = PLANES = 4
BUNCH = 4  # rows that are added in 16 bits; the table's scale leaves room for so many
LARGEST_ENTRY = np.iinfo(np.int16).max // BUNCH
LARGEST_CODE = np.iinfo(np.uint16).max


class Weights(NamedTuple):
    """A network, padded with zeros to whole vectors. Its scratch arrays are one thread's."""

    byte_codes: NDArray[np.uint16]  # (lines / LANES, plane, board row, its byte, LANES)
    heights: Ints  # for each plane, how many board rows from the top any line reads
    mirrored: Ints  # for each board row as a byte, that row from right to left
    offsets: Ints
    lines: int
    count_rows: Ints
    table: Ints  # (rows, width)
    step: float  # what a 1 in the table stands for
    phases: Ints  # by the number of discs
    hidden: Floats  # (units / LANES, width, LANES)
    hidden_bias: Floats
    output: Floats  # (phases, units)
    output_bias: Floats
    skip: Floats  # (phases, width)
    rows: Ints  # scratch: (corner, line)
    active: Floats  # scratch: (width,)

    def for_one_thread(self) -> "Weights":
        return self._replace(rows=aligned(self.rows), active=aligned(self.active))


WEIGHTS = reference_type(
    Weights,
    byte_codes=types.uint16[:, :, :, :, ::1],
    **dict.fromkeys(["heights", "mirrored", "offsets", "count_rows", "phases"], types.int32[::1]),
    lines=types.int64,
    table=types.int16[:, ::1],
    step=types.float32,
    hidden=types.float32[:, :, ::1],
    **dict.fromkeys(["hidden_bias", "output_bias", "active"], types.float32[::1]),
    **dict.fromkeys(["output", "skip"], types.float32[:, ::1]),
    rows=types.int32[:, ::1],
)


def quantize(network: "PatternNetwork", size: int) -> Weights:
    """A copy of the module's weights. Raises ValueError, with the reason, if they do not fit."""
    worths, offsets, _ = network.layout
    if worths.max(axis=0).sum(axis=0).max() > LARGEST_CODE:
        raise ValueError("a line's code needs more than 16 bits")
    weights = {name: tensor.detach().cpu().numpy() for name, tensor in network.named_parameters()}
    table, hidden = _padded(weights["table"], 1), _padded(weights["hidden.weight"], 0, 1)
    step = np.float32(max(np.abs(table).max(), 1e-9) / LARGEST_ENTRY)
    if not np.isfinite(step):
        raise ValueError("its weights are not finite")
    blank_row = len(table)  # what a line reads that is there only to fill a vector
    table = np.pad(np.rint(table / step).astype(np.int16), [(0, 1), (0, 0)])

    worths = _padded(worths, 2).reshape(PLANES, size, size, -1)
    occupied = np.arange(256)[:, None] >> np.arange(size) & 1
    byte_codes = (occupied @ worths).reshape(PLANES, size, 256, -1, LANES)
    read_rows = worths.any(axis=(2, 3)) * np.arange(1, size + 1)
    squares, phases = size * size, len(weights["output.bias"])
    return Weights(
        byte_codes=aligned(np.moveaxis(byte_codes, 3, 0).astype(np.uint16)),
        heights=read_rows.max(axis=1).astype(np.int32),
        mirrored=(occupied[:, ::-1] @ (1 << np.arange(size))).astype(np.int32),
        offsets=(_padded(offsets - blank_row, 0) + blank_row).astype(np.int32),
        lines=len(offsets),
        count_rows=network.count_rows.cpu().numpy().astype(np.int32),
        table=aligned(table),
        step=step,  # type: ignore[arg-type]
        phases=(np.arange(squares + 1) * phases // (squares + 1)).astype(np.int32),
        hidden=aligned(hidden.reshape(-1, LANES, table.shape[1]).transpose(0, 2, 1)),
        hidden_bias=_padded(weights["hidden.bias"], 0),
        output=_padded(weights["output.weight"], 1),
        output_bias=weights["output.bias"].copy(),
        skip=_padded(weights["skip.weight"], 1),
        rows=np.zeros((CORNERS, worths.shape[-1]), np.int32),
        active=np.zeros(table.shape[1], np.float32),
    )


def _padded(array: NDArray[Any], *axes: int) -> NDArray[Any]:
    """With zeros added along these axes, up to a multiple of LANES."""
    extra = [(0, -length % LANES if axis in axes else 0) for axis, length in enumerate(array.shape)]
    return np.ascontiguousarray(np.pad(array, extra))


@operation
def _in_32_bits(typing: Any, lanes: Any) -> Any:
    """Signed or unsigned 16-bit lanes, made wider."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        extend = builder.sext if lanes.dtype.signed else builder.zext
        return extend(arguments[0], ir.VectorType(ir.IntType(32), LANES))

    return Lanes(types.int32)(lanes), emit


@operation
def _as_floats(typing: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.sitofp(arguments[0], ir.VectorType(ir.FloatType(), LANES))

    return Lanes(types.float32)(lanes), emit


@kernel(**INLINED)
def _find_rows(weights: Reference[Weights], planes: tuple[Bits, Bits, Bits, Bits]) -> None:
    """Fill `rows` as `PatternNetwork.rows` would."""
    net = weights[0]
    codes, size, lines = net.byte_codes, net.byte_codes.shape[2], len(net.offsets)
    for group in range(len(codes)):
        top_left = top_right = low_left = low_right = load(codes, 0)  # an empty row: zeros
        for plane in range(PLANES):
            bits = planes[plane]
            for row in range(net.heights[plane]):
                top, low = np.uint8(bits >> 8 * row), np.uint8(bits >> 8 * (size - 1 - row))
                first = 256 * ((group * PLANES + plane) * size + row)
                top_left = add(top_left, load(codes, (first + top) * LANES))
                top_right = add(top_right, load(codes, (first + net.mirrored[top]) * LANES))
                low_left = add(low_left, load(codes, (first + low) * LANES))
                low_right = add(low_right, load(codes, (first + net.mirrored[low]) * LANES))
        start = group * LANES
        offsets = load(net.offsets, start)
        store(net.rows, start, add(_in_32_bits(top_left), offsets))
        store(net.rows, start + lines, add(_in_32_bits(top_right), offsets))
        store(net.rows, start + 2 * lines, add(_in_32_bits(low_left), offsets))
        store(net.rows, start + 3 * lines, add(_in_32_bits(low_right), offsets))


@kernel(**INLINED, fastmath=True)
def logit(weights: Reference[Weights], planes: tuple[Bits, Bits, Bits, Bits]) -> float:
    """`PatternNetwork.forward`, short of its tanh."""
    _find_rows(weights, planes)
    net = weights[0]
    table, width, discs = net.table, len(net.active), count(planes[0] | planes[1])
    phase = net.phases[discs]
    total = net.output_bias[phase]

    for first in range(0, width, LANES):
        counts = _in_32_bits(load(table, (net.count_rows[PLANES] + discs) * width + first))
        for plane in range(PLANES):
            row = net.count_rows[plane] + count(planes[plane])
            counts = add(counts, _in_32_bits(load(table, row * width + first)))
        plain = active = scale(_as_floats(counts), 0)
        for corner in range(CORNERS):
            whole = counts
            for bunch in range((net.lines + BUNCH - 1) // BUNCH):
                part = load(table, net.rows[corner, BUNCH * bunch] * width + first)
                for line in range(1, BUNCH):
                    row = net.rows[corner, BUNCH * bunch + line]
                    part = add(part, load(table, row * width + first))
                whole = add(whole, _in_32_bits(part))
            sums = scale(_as_floats(whole), net.step)
            plain, active = add(plain, sums), add(active, multiply(relu(sums), sums))
        total += dot(plain, load(net.skip, phase * width + first))
        store(net.active, first, active)

    for block in range(len(net.hidden)):
        even = load(net.hidden_bias, block * LANES)
        odd = scale(even, 0)  # two running sums hide each other's waits
        for pair in range(width // 2):
            start = (block * width + 2 * pair) * LANES
            even = add(even, scale(load(net.hidden, start), net.active[2 * pair]))
            odd = add(odd, scale(load(net.hidden, start + LANES), net.active[2 * pair + 1]))
        output = load(net.output, phase * len(net.hidden_bias) + block * LANES)
        total += dot(relu(add(even, odd)), output)
    return total  # type: ignore[no-any-return]
