"""The torch module is the truth: the kernels are used only where they are seen to agree with it."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np
import torch
from torch import Tensor

from ...models.pattern import CORNERS, COUNTS, PatternNetwork
from ..arrays import Positions
from ..games import Game, Othello
from ..games.boards import Boards
from .pattern_kernels import CompiledPattern
from .simd import LANES, aligned

TOLERANCE = 1e-4  # of the largest number compared
log = logging.getLogger(__name__)


def compile_checked(game: Game, network: PatternNetwork, learning: bool) -> CompiledPattern | None:
    """The kernels for this network, or None, with a line that says why."""
    why = _misfit(game, network)
    if not why and isinstance(game, Othello):
        compiled = CompiledPattern(game, network)
        if not (why := _disagreement(compiled, learning)):
            return compiled
    log.warning(f"The pattern network takes the slower path through plain torch, as {why}.")
    return None


def _misfit(game: Game, network: PatternNetwork) -> str:
    """What would make the kernels read past their arrays."""
    if not isinstance(game, Othello):
        return "its kernels know only Othello's moves"
    if network.outputs != 1:
        return "its kernels value only afterstates"
    shapes = {name: tuple(weight.shape) for name, weight in network.state_dict().items()}
    width, phases = shapes.get("table", (0,))[-1], network.phases
    if width % LANES:
        return f"its width is not a multiple of {LANES}"
    if len(network.layout.offsets) > LANES:
        return f"it reads more than {LANES} lines from a corner"
    if np.diff(np.unique([*network.layout.offsets, network.layout.rows])).max() > 2**16:
        return "a line's code does not fit in 16 bits"
    usual = {
        "table": (network.layout.rows + (game.squares + 1) * COUNTS, width),
        "hidden.weight": (LANES, width),
        "hidden.bias": (LANES,),
        "output.weight": (phases, LANES),
        "output.bias": (phases,),
        "skip.weight": (phases, width),
    }
    if shapes != usual or (CORNERS, COUNTS) != (4, 5):
        return "its layers are not those that the kernels were written for"
    return ""


def _disagreement(compiled: CompiledPattern, learning: bool) -> str:
    network, positions = compiled.network, _whole_games(compiled.game)
    planes = torch.from_numpy(compiled.game.planes(positions))

    def same_values() -> bool:
        with torch.no_grad():
            return _close(torch.from_numpy(compiled.values(positions)), network(planes))

    if not same_values():
        return "its kernels give other values than its `forward`"
    with _lively(network):
        if not same_values():
            return "its kernels give other values than its `forward`"
        if learning:
            fast = _gradients(network, lambda: compiled.forward(positions))
            if not all(map(_close, fast, _gradients(network, lambda: network(planes)))):
                return "its kernels give other gradients than its `forward`"
    return ""


def _whole_games(game: Game) -> Positions:
    boards, rng, positions = Boards(game, 2), np.random.default_rng(0), []
    while len(games := boards.unfinished()):
        boards.play(games, game.random_moves(boards.positions[games], rng))
        positions.append(boards.positions[games])
    return np.concatenate(positions)


@contextmanager
def _lively(network: PatternNetwork) -> Iterator[None]:
    """Rows as large as trained ones, for a while: at their first size, few edits would show."""
    table, noise = network.table.data, np.random.default_rng(0).normal(0, 0.05, 10_007)
    lively = np.resize(noise.astype(np.float32), table.shape)
    network.table.data = torch.from_numpy(aligned(lively))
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


def _close(fast: Tensor, plain: Tensor) -> bool:
    if fast.numel() != plain.numel():
        return False
    error = (fast.flatten() - plain.flatten()).abs().max()
    return bool(error <= TOLERANCE * plain.abs().max() + 1e-6)
