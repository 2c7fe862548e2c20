"""The pattern network straight from bitboards: the same values and gradients, without planes."""

from typing import NamedTuple

import numba
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from ...models.pattern import COUNTS, HIDDEN, PHASES, PatternNetwork
from ..arrays import Bits, Floats, Ints, Positions
from ..compiled import kernel, prange
from ..games.bitboard import count
from ..games.othello import Othello, legal_moves
from .lanes import LANES, add, dot, load, relu, scale, store

CHUNK = 64  # positions that a thread takes at a time
WORTH_SHARING = 512  # positions; fewer are done before another thread has woken


class Reader(NamedTuple):
    """What a kernel needs to find a position's table rows."""

    byte_codes: NDArray[np.uint16]  # (plane, board row, that row as a byte, line): part of a code
    offsets: Ints
    code_rows: Ints
    count_rows: Ints
    board: Bits


class PatternShortcut:
    def __init__(self, game: Othello, network: PatternNetwork) -> None:
        self.network = network
        worths, offsets, code_rows = network.layout
        worths = np.pad(worths, [(0, 0), (0, 0), (0, -len(offsets) % LANES)])
        occupied = np.arange(256)[:, None] >> np.arange(game.size) & 1
        byte_codes = (occupied @ worths.reshape(4, game.size, game.size, -1)).astype(np.uint16)
        self.reader = Reader(byte_codes, offsets, code_rows, network.count_rows.numpy(), game.mask)

        threads = torch.get_num_threads()
        _use_threads(threads)
        torch.set_num_threads(threads)  # starting Numba's pool resets the count that they share
        self.threads, self.groups = threads, _line_groups(offsets, threads)

    @staticmethod
    def fits(network: torch.nn.Module) -> bool:
        """Whether the kernels cover this network. Any other takes the planes path."""
        return (
            type(network) is PatternNetwork
            and network.outputs == 1
            and network.table.is_cpu
            and network.table.shape[1] % LANES == 0
            and HIDDEN == LANES
        )

    def values(self, positions: Positions) -> Floats:
        """(batch, 1) values for acting, in one kernel and without gradients."""
        _use_threads(self.threads if len(positions) >= WORTH_SHARING else 1)
        net = self.network
        weights = [net.table, net.hidden.weight.T, net.hidden.bias]
        weights += [net.output.weight, net.output.bias, net.skip.weight]
        arrays = (np.ascontiguousarray(weight.detach().numpy()) for weight in weights)
        return np.tanh(_logits(positions, *self.reader, *arrays))[:, None]

    def forward(self, positions: Positions) -> Tensor:
        """(batch, 1) values for learning. The layers after the table are left to torch."""
        _use_threads(self.threads)
        table = self.network.table
        rows, sums = _rows_and_sums(positions, *self.reader, table.detach().numpy())

        def pass_back(gradient: Tensor) -> None:
            if table.grad is None:
                table.grad = torch.zeros_like(table)
            _add_to_rows(table.grad.numpy(), rows, gradient.contiguous().numpy(), self.groups)

        leaf = torch.from_numpy(sums).requires_grad_()
        leaf.register_hook(pass_back)  # type: ignore[no-untyped-call]
        return self.network.head(leaf, torch.from_numpy(rows))


def _use_threads(threads: int) -> None:
    numba.set_num_threads(min(threads, numba.config.NUMBA_NUM_THREADS))


def _line_groups(offsets: Ints, threads: int) -> Ints:
    """Bounds of one run of lines for each thread, such that no two runs write to one table."""
    starts = np.append(np.flatnonzero(np.diff(offsets, prepend=-1)), len(offsets) + COUNTS)
    shares = np.linspace(0, starts[-1], threads + 1)
    bounds: Ints = starts[np.abs(starts - shares[:, None]).argmin(axis=1)]
    return bounds


@kernel()
def _read_chunk(
    positions: Positions,
    byte_codes: NDArray[np.uint16],
    offsets: Ints,
    code_rows: Ints,
    count_rows: Ints,
    board: Bits,
    table: Floats,
    rows: Ints,
    sums: Floats,
) -> None:
    """Fill `rows` as `PatternNetwork.rows` would, and `sums` with their sum in the table."""
    _, size, _, padded = byte_codes.shape
    lines, width = len(offsets), table.shape[1]
    codes = np.empty((len(positions), padded), np.uint16)
    for index in range(len(positions)):
        mover, opponent = positions[index, 0], positions[index, 1]
        moves, replies = legal_moves(mover, opponent, board), legal_moves(opponent, mover, board)
        planes = mover, opponent, moves, replies
        for first in range(0, padded, LANES):
            code = load(byte_codes, first)  # an empty row: zeros
            for plane in range(4):
                for row in range(size):
                    entry = 256 * (plane * size + row) + np.uint8(planes[plane] >> 8 * row)
                    code = add(code, load(byte_codes, entry * padded + first))
            store(codes, index * padded + first, code)
        for plane in range(4):
            rows[index, lines + plane] = count_rows[plane] + count(planes[plane])
        rows[index, lines + 4] = count_rows[4] + count(mover | opponent)
    for index in range(len(positions)):
        for line in range(lines):
            rows[index, line] = code_rows[np.uint32(offsets[line] + codes[index, line])]
    for index in range(len(positions)):
        for first in range(0, width, LANES):
            total = load(table, rows[index, 0] * width + first)
            for line in range(1, lines + COUNTS):
                total = add(total, load(table, rows[index, line] * width + first))
            store(sums, index * width + first, total)


@kernel(parallel=True)
def _rows_and_sums(
    positions: Positions,
    byte_codes: NDArray[np.uint16],
    offsets: Ints,
    code_rows: Ints,
    count_rows: Ints,
    board: Bits,
    table: Floats,
) -> tuple[Ints, Floats]:
    rows = np.empty((len(positions), len(offsets) + COUNTS), np.int32)
    sums = np.empty((len(positions), table.shape[1]), np.float32)
    for chunk in prange(-(-len(positions) // CHUNK)):
        part = slice(chunk * CHUNK, (chunk + 1) * CHUNK)
        _read_chunk(
            positions[part],
            byte_codes,
            offsets,
            code_rows,
            count_rows,
            board,
            table,
            rows[part],
            sums[part],
        )
    return rows, sums


@kernel(parallel=True, fastmath=True)
def _logits(
    positions: Positions,
    byte_codes: NDArray[np.uint16],
    offsets: Ints,
    code_rows: Ints,
    count_rows: Ints,
    board: Bits,
    table: Floats,
    hidden: Floats,
    hidden_bias: Floats,
    output: Floats,
    output_bias: Floats,
    skip: Floats,
) -> Floats:
    """`PatternNetwork.forward`, short of its tanh."""
    logits = np.empty(len(positions), np.float32)
    width, squares = table.shape[1], count(board)
    for chunk in prange(-(-len(positions) // CHUNK)):
        part = positions[chunk * CHUNK : (chunk + 1) * CHUNK]
        rows = np.empty((CHUNK, len(offsets) + COUNTS), np.int32)
        sums = np.empty((CHUNK, width), np.float32)
        active = np.empty(width, np.float32)
        _read_chunk(part, byte_codes, offsets, code_rows, count_rows, board, table, rows, sums)
        for index in range(len(part)):
            phase = count(part[index, 0] | part[index, 1]) * PHASES // (squares + 1)
            logit = output_bias[phase]
            for first in range(0, width, LANES):
                total = load(sums, index * width + first)
                logit += dot(total, load(skip, phase * width + first))
                store(active, first, relu(total))
            features = load(hidden_bias, 0)
            for unit in range(width):
                features = add(features, scale(load(hidden, unit * LANES), active[unit]))
            logits[chunk * CHUNK + index] = logit + dot(relu(features), load(output, phase * LANES))
    return logits


@kernel(parallel=True)
def _add_to_rows(table: Floats, rows: Ints, amounts: Floats, groups: Ints) -> None:
    """`table[rows[i]] += amounts[i]` for every i: the gradient of a sum of rows."""
    width = table.shape[1]
    for group in prange(len(groups) - 1):
        for index in range(len(rows)):
            for first in range(0, width, LANES):
                amount = load(amounts, index * width + first)
                for line in range(groups[group], groups[group + 1]):
                    start = rows[index, line] * width + first
                    store(table, start, add(load(table, start), amount))
