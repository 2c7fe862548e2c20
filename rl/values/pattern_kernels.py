"""The pattern network straight from bitboards: the same values and gradients, without planes."""

from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from ...models.pattern import CORNERS, COUNTS, PatternNetwork
from ..games.bitboard import count
from ..games.othello import Othello
from ..games.othello_kernels import legal_moves
from ..support.arrays import Bits, Floats, Ints, Positions
from ..support.compiled import kernel, prange
from .simd import LANES, add, aligned, dot, load, multiply, relu, scale, store, widen
from .threads import share_threads

CHUNK = 64  # positions that a thread takes at a time
FEWEST_TO_SHARE = 512  # positions; one thread finishes fewer before another has woken up


class LineReader(NamedTuple):
    """What a kernel needs to find a position's table rows."""

    byte_codes: NDArray[np.uint16]  # (plane, board row, that row as a byte, line): part of a code
    heights: Ints  # for each plane, how many board rows from the top any line reads
    mirrored: Ints  # for each board row as a byte, that row from right to left
    offsets: Ints  # padded to LANES
    lines: int
    count_rows: Ints
    board: Bits


class Head(NamedTuple):
    """The weights after the table."""

    hidden: Floats  # (width, LANES)
    hidden_bias: Floats
    output: Floats
    output_bias: Floats
    skip: Floats


class CompiledPattern:
    """Build it with `pattern_check.compile_checked`, which checks it against the torch module."""

    def __init__(self, game: Othello, network: PatternNetwork) -> None:
        self.game, self.network = game, network
        network.table.data = torch.from_numpy(aligned(network.table.detach().numpy()))
        place_values, offsets, _ = network.layout
        place_values = np.pad(place_values, [(0, 0), (0, 0), (0, LANES - len(offsets))])
        place_values = place_values.reshape(4, game.size, game.size, LANES)
        occupied = np.arange(256)[:, None] >> np.arange(game.size) & 1
        self.reader = LineReader(
            byte_codes=aligned((occupied @ place_values).astype(np.uint16)),
            heights=place_values.any(axis=(2, 3)).sum(axis=1),
            mirrored=occupied[:, ::-1] @ (1 << np.arange(game.size)),
            offsets=np.pad(offsets, (0, LANES - len(offsets))),
            lines=len(offsets),
            count_rows=network.count_rows.numpy(),
            board=game.mask,
        )

        self.threads = torch.get_num_threads()
        self.groups = _line_groups(offsets, self.threads)

    def values(self, positions: Positions) -> Floats:
        """(batch, 1) values for acting, in one kernel and without gradients."""
        share_threads(self.threads if len(positions) >= FEWEST_TO_SHARE else 1)
        net = self.network
        weights = [net.table, net.hidden.weight.T, net.hidden.bias]
        weights += [net.output.weight, net.output.bias, net.skip.weight]
        table, *head = (np.ascontiguousarray(weight.detach().numpy()) for weight in weights)
        return np.tanh(_logits(positions, self.reader, table, Head(*head)))[:, None]

    def forward(self, positions: Positions) -> Tensor:
        """(batch, 1) values for learning. The layers after the table are left to torch."""
        share_threads(self.threads)
        table = self.network.table
        rows, sums, pooled = _read(positions, self.reader, table.detach().numpy())

        def pass_back(gradient: Tensor) -> None:
            if table.grad is None:
                table.grad = torch.from_numpy(aligned(np.zeros(table.shape, np.float32)))
            _add_to_rows(table.grad.numpy(), rows, sums, gradient.contiguous().numpy(), self.groups)

        leaf = torch.from_numpy(pooled).requires_grad_()
        leaf.register_hook(pass_back)  # type: ignore[no-untyped-call]
        plain, active = leaf.unbind(1)
        discs = torch.from_numpy(self.game.squares - self.game.empties(positions))
        return self.network.head(plain, active, discs)


def _line_groups(offsets: Ints, threads: int) -> Ints:
    """Bounds of one run of lines for each thread, such that no two runs write to one table."""
    starts = np.append(np.flatnonzero(np.diff(offsets, prepend=-1)), len(offsets))
    shares = np.linspace(0, starts[-1], threads + 1)
    bounds: Ints = starts[np.abs(starts - shares[:, None]).argmin(axis=1)]
    return bounds


@kernel()
def _find_rows(positions: Positions, reader: LineReader, rows: Ints) -> None:
    """Fill `rows` as `PatternNetwork.rows` would, with the counts' rows after the corners'."""
    byte_codes, heights, mirrored, offsets, _, count_rows, board = reader
    size, discs = byte_codes.shape[1], positions.ravel()
    planes = np.empty((4, len(positions)), np.uint64)
    for index in range(len(positions)):  # in a loop of its own, this takes four boards at a time
        mover, opponent = discs[2 * index], discs[2 * index + 1]
        planes[0, index], planes[2, index] = mover, legal_moves(mover, opponent, board)
        planes[1, index], planes[3, index] = opponent, legal_moves(opponent, mover, board)
    for index in range(len(positions)):
        top_left = top_right = low_left = low_right = load(byte_codes, 0)  # an empty row: zeros
        for plane in range(4):
            bits = planes[plane, index]
            rows[index, CORNERS, plane] = count_rows[plane] + count(bits)
            for row in range(heights[plane]):
                top, low = np.uint8(bits >> 8 * row), np.uint8(bits >> 8 * (size - 1 - row))
                first = 256 * (plane * size + row)
                top_left = add(top_left, load(byte_codes, (first + top) * LANES))
                top_right = add(top_right, load(byte_codes, (first + mirrored[top]) * LANES))
                low_left = add(low_left, load(byte_codes, (first + low) * LANES))
                low_right = add(low_right, load(byte_codes, (first + mirrored[low]) * LANES))
        rows[index, CORNERS, 4] = count_rows[4] + count(planes[0, index] | planes[1, index])
        for corner, code in enumerate((top_left, top_right, low_left, low_right)):
            store(rows[index], corner * LANES, add(widen(code), load(offsets, 0)))


@kernel(fastmath=True)
def _sum_rows(table: Floats, lines: int, rows: Ints, sums: Floats, pooled: Floats) -> None:
    """Fill `sums` with each corner's sum of rows, and `pooled` with the head's two inputs."""
    width = table.shape[1]
    pooled[:] = 0
    for index in range(len(rows)):
        for first in range(0, width, LANES):
            plain = active = counts = load(pooled, 2 * index * width + first)
            for line in range(COUNTS):
                counts = add(counts, load(table, rows[index, CORNERS, line] * width + first))
            for corner in range(0, CORNERS, 2):  # two at once, so that their memory reads overlap
                left = right = counts
                lefts, rights = rows[index, corner], rows[index, corner + 1]
                for line in range(lines):
                    left = add(left, load(table, lefts[line] * width + first))
                    right = add(right, load(table, rights[line] * width + first))
                for side, total in enumerate((left, right)):
                    store(sums, (index * CORNERS + corner + side) * width + first, total)
                    plain, active = add(plain, total), add(active, multiply(relu(total), total))
            store(pooled, 2 * index * width + first, plain)
            store(pooled, (2 * index + 1) * width + first, active)


@kernel()
def _allocate(positions: int, width: int) -> tuple[Ints, Floats, Floats]:
    """Arrays for rows, sums and pooled sums."""
    rows = np.empty((positions, CORNERS + 1, LANES), np.int32)
    sums = np.empty((positions, CORNERS, width), np.float32)
    return rows, sums, np.empty((positions, 2, width), np.float32)


@kernel(parallel=True)
def _read(positions: Positions, reader: LineReader, table: Floats) -> tuple[Ints, Floats, Floats]:
    rows, sums, pooled = _allocate(len(positions), table.shape[1])
    for chunk in prange(-(-len(positions) // CHUNK)):
        part = slice(chunk * CHUNK, (chunk + 1) * CHUNK)
        _find_rows(positions[part], reader, rows[part])
        _sum_rows(table, reader.lines, rows[part], sums[part], pooled[part])
    return rows, sums, pooled


@kernel(parallel=True, fastmath=True)
def _logits(positions: Positions, reader: LineReader, table: Floats, head: Head) -> Floats:
    """`PatternNetwork.forward`, short of its tanh."""
    logits = np.empty(len(positions), np.float32)
    width, squares = table.shape[1], count(reader.board)
    hidden, hidden_bias, output, output_bias, skip = head
    for chunk in prange(-(-len(positions) // CHUNK)):
        part = positions[chunk * CHUNK : (chunk + 1) * CHUNK]
        rows, sums, pooled = _allocate(len(part), width)
        _find_rows(part, reader, rows)
        _sum_rows(table, reader.lines, rows, sums, pooled)
        for index in range(len(part)):
            phase = count(part[index, 0] | part[index, 1]) * len(output) // (squares + 1)
            logit, features = output_bias[phase], load(hidden_bias, 0)
            for first in range(0, width, LANES):
                plain = load(pooled, 2 * index * width + first)
                logit += dot(plain, load(skip, phase * width + first))
            for unit in range(width):
                features = add(features, scale(load(hidden, unit * LANES), pooled[index, 1, unit]))
            logits[chunk * CHUNK + index] = logit + dot(relu(features), load(output, phase * LANES))
    return logits


@kernel(parallel=True, fastmath=True)
def _add_to_rows(table: Floats, rows: Ints, sums: Floats, gradient: Floats, groups: Ints) -> None:
    """The chain rule for `_sum_rows`: pass the `gradient` of `pooled` back to each row."""
    width = table.shape[1]
    for group in prange(len(groups) - 1):
        for index in range(len(rows)):
            for first in range(0, width, LANES):
                plain = load(gradient, 2 * index * width + first)
                active = scale(load(gradient, (2 * index + 1) * width + first), 2)
                shared = scale(plain, 0)
                for corner in range(CORNERS):
                    total = load(sums, (index * CORNERS + corner) * width + first)
                    amount = add(plain, multiply(active, relu(total)))
                    shared = add(shared, amount)
                    for line in range(groups[group], groups[group + 1]):
                        start = rows[index, corner, line] * width + first
                        store(table, start, add(load(table, start), amount))
                for line in range(COUNTS if group == 0 else 0):
                    start = rows[index, CORNERS, line] * width + first
                    store(table, start, add(load(table, start), shared))
