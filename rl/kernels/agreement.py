"""The torch module is the truth: the kernels are used only where they are seen to agree with it."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np
import torch
from torch import Tensor

from ...models.pattern import CORNERS, COUNTS, PatternNetwork
from ..games import Game, Othello
from ..games.boards import random_positions
from ..games.othello import check_rules
from . import evaluator
from .batches import FEWEST_TO_COPY, CompiledPattern
from .simd import LANES, aligned

TOLERANCE = 1e-4  # of the largest number compared
ROUNDED_TOLERANCE = 5e-3  # the same, for a table in 16 bits
log = logging.getLogger(__name__)


def compile_checked(game: Game, network: PatternNetwork, learning: bool) -> CompiledPattern | None:
    """The kernels for this network, or None, with a line that says why."""
    why = _why_unsupported(game, network)
    if not why and isinstance(game, Othello):
        try:
            compiled = CompiledPattern(game, network)
        except ValueError as reason:  # the kernels cannot read its lines
            why = str(reason)
        else:
            if not (why := _disagreement(compiled, learning)):
                return compiled
    log.warning(f"The pattern network takes the slower path through plain torch, as {why}.")
    return None


def _why_unsupported(game: Game, network: PatternNetwork) -> str:
    """Why the kernels cannot run this network at all, or nothing if they can."""
    if not (isinstance(game, Othello) and check_rules(game).same_moves):
        return "its kernels know only Othello's moves"
    if network.outputs != 1:
        return "its kernels value only afterstates"
    shapes = {name: tuple(weight.shape) for name, weight in network.state_dict().items()}
    width, phases = shapes.get("table", (0,))[-1], network.phases
    hidden = shapes.get("hidden.bias", (0,))[0]
    if width % LANES:
        return f"its width is not a multiple of {LANES}"
    usual = {
        "table": (network.layout.rows + (game.squares + 1) * COUNTS, width),
        "hidden.weight": (hidden, width),
        "hidden.bias": (hidden,),
        "output.weight": (phases, hidden),
        "output.bias": (phases,),
        "skip.weight": (phases, width),
    }
    if shapes != usual or (CORNERS, COUNTS) != (evaluator.CORNERS, evaluator.COUNTS):
        return "its layers are not those that the kernels were written for"
    return ""


def _disagreement(compiled: CompiledPattern, learning: bool) -> str:
    network, positions = compiled.network, random_positions(compiled.game, games=2)
    planes = torch.from_numpy(compiled.game.planes(positions))

    def same_values(tolerance: float = TOLERANCE) -> bool:
        with torch.no_grad():
            return _close(torch.from_numpy(compiled.values(positions)), network(planes), tolerance)

    if not same_values():
        return "its kernels give other values than its `forward`"
    with _with_large_weights(network):
        if not same_values():
            return "its kernels give other values than its `forward`"
        if learning:
            with compiled.frozen(FEWEST_TO_COPY):
                if not same_values(ROUNDED_TOLERANCE):
                    return "its 16-bit copy gives other values than its `forward`"
            fast = _gradients(network, lambda: compiled.forward(positions))
            if not all(map(_close, fast, _gradients(network, lambda: network(planes)))):
                return "its kernels give other gradients than its `forward`"
    return ""


@contextmanager
def _with_large_weights(network: PatternNetwork) -> Iterator[None]:
    """Fill the table with noise for a while. A new table's numbers are too small to show edits."""
    table, noise = network.table.data, np.random.default_rng(0).normal(0, 0.05, 10_007)
    large = np.resize(noise.astype(np.float32), table.shape)
    network.table.data = torch.from_numpy(aligned(large))
    try:
        yield
    finally:
        network.table.data = table


def _gradients(network: PatternNetwork, forward: Callable[[], Tensor]) -> list[Tensor]:
    with torch.enable_grad():
        network.train()
        torch.autograd.backward(forward().sum())
    gradients = [torch.zeros(1) if w.grad is None else w.grad for w in network.parameters()]
    network.eval().zero_grad()
    return gradients


def _close(fast: Tensor, plain: Tensor, tolerance: float = TOLERANCE) -> bool:
    if fast.numel() != plain.numel():
        return False
    error = (fast.flatten() - plain.flatten()).abs().max()
    return bool(error <= tolerance * plain.abs().max() + 1e-6)
