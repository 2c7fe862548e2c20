"""The pattern network for batches: `evaluator.py` on every core, and its gradient."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

import numpy as np
import torch
from torch import Tensor

from ...models.pattern import PatternNetwork
from ..games.othello import Othello
from ..games.othello_kernels import legal_moves
from ..support.arrays import Bitboards, Bits, Floats, Ints, Positions
from ..support.compiled import kernel, prange
from . import gradients
from .evaluator import (
    CORNERS,
    COUNTS,
    Rows,
    Scratch,
    Weights,
    find_rows,
    logit,
    new_scratch,
    pool_corners,
    sum_rows,
)
from .simd import INNER, LANES, aligned, refer, store
from .threads import share_threads
from .weights import in_16_bits, layers_of, step_sizes, weights_of

CHUNK = 64  # positions that a thread takes at a time
FEWEST_TO_COPY = 128  # games; for fewer, a 16-bit copy of the table costs more than it saves
FEWEST_TO_SHARE = 256  # positions; one thread finishes fewer before another has woken up


class CompiledPattern:
    """Build it with `pattern_check.compile_checked`, which checks it against the torch module.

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


@kernel()
def _legal_moves(positions: Positions, board: Bits) -> Bitboards:
    """(2, batch): each side's moves. In a loop of its own, this takes four boards at a time."""
    moves, discs = np.empty((2, len(positions)), np.uint64), positions.ravel()
    for index in range(len(positions)):
        mover, opponent = discs[2 * index], discs[2 * index + 1]
        moves[0, index] = legal_moves(mover, opponent, board)
        moves[1, index] = legal_moves(opponent, mover, board)
    return moves


@kernel(parallel=True)
def _logits(positions: Positions, board: Bits, weights: Weights) -> Floats:
    logits = np.empty(len(positions), np.float32)
    for chunk in prange(-(-len(positions) // CHUNK)):
        part = slice(chunk * CHUNK, (chunk + 1) * CHUNK)
        scratch = new_scratch(1, len(weights.offsets), weights.table.shape[1])
        moves = _legal_moves(positions[part], board)
        _fill_logits(positions[part], moves, weights, scratch, logits[part])
    return logits


@kernel(**INNER, fastmath=True)
def _fill_logits(
    positions: Positions, moves: Bitboards, weights: Weights, scratch: Scratch, logits: Floats
) -> None:
    reference = refer(weights)
    for index in range(len(positions)):
        planes = positions[index, 0], positions[index, 1], moves[0, index], moves[1, index]
        logits[index] = logit(reference, planes, scratch, 0)


@kernel(parallel=True)
def _read(positions: Positions, board: Bits, weights: Weights) -> tuple[Rows, Floats, Floats]:
    """For each position: its rows, its corners' sums, and the head's two inputs."""
    batch, codes, width = len(positions), len(weights.offsets), weights.table.shape[1]
    rows = np.empty((batch, codes + COUNTS), np.uint32)
    sums = np.empty((batch, CORNERS, width), np.float32)
    pooled = np.empty((2, batch, width), np.float32)
    for chunk in prange(-(-batch // CHUNK)):
        part = slice(chunk * CHUNK, (chunk + 1) * CHUNK)
        scratch, moves = new_scratch(1, codes, width), _legal_moves(positions[part], board)
        _fill_sums(positions[part], moves, weights, scratch, rows[part], sums[part])
        for index in range(chunk * CHUNK, min((chunk + 1) * CHUNK, batch)):
            for first in range(0, width, LANES):
                plain, active = pool_corners(sums[index], first)
                store(pooled, index * width + first, plain)
                store(pooled, (batch + index) * width + first, active)
    return rows, sums, pooled


@kernel(**INNER, fastmath=True)
def _fill_sums(
    positions: Positions,
    moves: Bitboards,
    weights: Weights,
    scratch: Scratch,
    rows: Rows,
    sums: Floats,
) -> None:
    reference = refer(weights)
    for index in range(len(positions)):
        planes = positions[index, 0], positions[index, 1], moves[0, index], moves[1, index]
        find_rows(reference, planes, scratch, 0, rows[index])
    for index in range(len(positions)):
        sum_rows(reference, rows[index], sums[index])
