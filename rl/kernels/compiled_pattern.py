"""A torch pattern network, as `evaluator.py` runs it: for batches, and on every core.

The class comes first, then the module's weights in the evaluator's layout, then the kernels. All
shapes are read from the module, so any set of lines will do.

Most of an evaluation's time goes to fetching about 130 rows of the table. In 16 bits a row is one
cache line, so self-play and search read a 16-bit copy.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ...models.pattern import PatternNetwork
from ..games import Othello
from ..games.bitboard import BITS_OF_BYTE
from ..games.othello_kernels import legal_bits
from ..support import Bitboards, Bits, Floats, Ints, Positions
from ..support.compiled import kernel, prange, share_threads
from . import evaluator, gradients, simd
from .evaluator import CORNERS, COUNTS, GROUP, Rows, Scratch, Weights, new_scratch
from .simd import INNER, LANES, WIDE_LANES, aligned, load, refer, store

CHUNK = 64  # positions that a thread takes at a time
FEWEST_TO_COPY = 128  # games; for fewer, a 16-bit copy of the table costs more than it saves
FEWEST_TO_SHARE = 256  # positions; one thread finishes fewer before another has woken up
LARGEST_CODE = np.iinfo(np.uint16).max
LARGEST_SUM = np.iinfo(np.int16).max - GROUP  # each row of a group may have been rounded up

Moves = tuple[Bitboards, Bitboards]  # the movers' legal moves, and their opponents'

if hasattr(os, "register_at_fork"):  # after a fork, torch would wait for threads that are gone
    os.register_at_fork(after_in_child=lambda: torch.set_num_threads(1))


class CompiledPattern:
    """Build it with `agreement.compile_checked`, which checks it against the torch module.

    It reads the module's own table, so it follows every change to the weights at once.
    """

    def __init__(self, game: Othello, network: PatternNetwork) -> None:
        self.game, self.network = game, network
        network.table.data = torch.from_numpy(aligned(network.table.detach().numpy()))
        self._weights = weights_of(network, game.size)
        self._frozen: Weights | None = None
        self._room: Ints | None = None  # for the 16-bit table, kept from one copy to the next

    def live_weights(self) -> Weights:
        return self._weights._replace(**layers_of(self.network))

    @contextmanager
    def frozen(self, games: int) -> Iterator[None]:
        """Within this the weights must not change, so `values` may read a 16-bit copy of them."""
        weights = self.live_weights()
        if games >= FEWEST_TO_COPY:
            with suppress(ValueError):  # weights that are not finite: their values will say so
                weights = in_16_bits(weights, step_sizes(weights), self._room)
                self._room = weights.table
        self._frozen = weights
        try:
            yield
        finally:
            self._frozen = None

    def values(self, positions: Positions) -> Floats:
        """(batch, 1) values for acting, in one kernel and without gradients."""
        share_threads(None if len(positions) >= FEWEST_TO_SHARE else 1)
        weights = self._frozen or self.live_weights()
        return np.tanh(_logits(positions, self.game.mask, weights))[:, None]

    def forward(self, positions: Positions) -> Tensor:
        """(batch, 1) values for learning. The layers after the table are left to torch."""
        share_threads()
        table = self.network.table
        weights = self._weights._replace(table=table.detach().numpy())
        rows, sums, pooled = _read(positions, self.game.mask, weights)

        def pass_back(gradient: Tensor) -> None:
            gradients.accumulate(table, weights, rows, sums, gradient.contiguous().numpy())

        leaf = torch.from_numpy(pooled).requires_grad_()
        leaf.register_hook(pass_back)  # type: ignore[no-untyped-call]
        plain, active = leaf.unbind()
        discs = torch.from_numpy(self.game.squares - self.game.empties(positions))
        return self.network.head(plain, active, discs)


def weights_of(network: PatternNetwork, size: int) -> Weights:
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


def layers_of(network: PatternNetwork) -> dict[str, Any]:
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


def _padded(weight: Tensor, *axes: int) -> Floats:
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
                most = simd.larger_magnitude(most, load(table, row * table.shape[1] + first))
            store(largest, part * table.shape[1] + first, most)
    return largest


@kernel(parallel=True)
def _round(table: Floats, scales: Floats, rounded: Ints) -> None:
    for row in prange(len(table)):
        for first in range(0, table.shape[1], LANES):
            start = row * table.shape[1] + first
            store(
                rounded,
                start,
                simd.to_int16(simd.multiply(load(table, start), load(scales, first))),
            )


@kernel()
def _both_sides(positions: Positions, board: Bits) -> Moves:
    return legal_bits(positions, board), legal_bits(positions[:, ::-1].copy(), board)


@kernel(parallel=True)
def _logits(positions: Positions, board: Bits, weights: Weights) -> Floats:
    logits = np.empty(len(positions), np.float32)
    for chunk in prange(-(-len(positions) // CHUNK)):
        part = slice(chunk * CHUNK, (chunk + 1) * CHUNK)
        scratch = new_scratch(1, len(weights.offsets), weights.table.shape[1])
        moves = _both_sides(positions[part], board)
        _fill_logits(positions[part], moves, weights, scratch, logits[part])
    return logits


@kernel(**INNER)
def _fill_logits(
    positions: Positions, moves: Moves, weights: Weights, scratch: Scratch, logits: Floats
) -> None:
    reference = refer(weights)
    for index in range(len(positions)):
        planes = positions[index, 0], positions[index, 1], moves[0][index], moves[1][index]
        logits[index] = evaluator.logit(reference, planes, scratch, 0)


@kernel(parallel=True)
def _read(positions: Positions, board: Bits, weights: Weights) -> tuple[Rows, Floats, Floats]:
    """For each position: its rows, its corners' sums, and the head's two inputs."""
    batch, codes, width = len(positions), len(weights.offsets), weights.table.shape[1]
    rows = np.empty((batch, codes + COUNTS), np.uint32)
    sums = np.empty((batch, CORNERS, width), np.float32)
    pooled = np.empty((2, batch, width), np.float32)
    for chunk in prange(-(-batch // CHUNK)):
        part = slice(chunk * CHUNK, (chunk + 1) * CHUNK)
        scratch, moves = new_scratch(1, codes, width), _both_sides(positions[part], board)
        _fill_sums(positions[part], moves, weights, scratch, rows[part], sums[part])
        for index in range(chunk * CHUNK, min((chunk + 1) * CHUNK, batch)):
            for first in range(0, width, LANES):
                plain, active = evaluator.pool_corners(sums[index], first)
                store(pooled, index * width + first, plain)
                store(pooled, (batch + index) * width + first, active)
    return rows, sums, pooled


@kernel(**INNER)
def _fill_sums(
    positions: Positions,
    moves: Moves,
    weights: Weights,
    scratch: Scratch,
    rows: Rows,
    sums: Floats,
) -> None:
    reference = refer(weights)
    for index in range(len(positions)):
        planes = positions[index, 0], positions[index, 1], moves[0][index], moves[1][index]
        evaluator.find_rows(reference, planes, scratch, 0, rows[index])
    for index in range(len(positions)):
        evaluator.sum_rows(reference, rows[index], sums[index])
