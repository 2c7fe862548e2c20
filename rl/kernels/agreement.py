"""The torch module is the truth: the kernels are used only where they are seen to agree with it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

import numpy as np
import torch
from torch import Tensor

from ...models.pattern import CORNERS, COUNTS, PatternNetwork
from ..games import Game, Othello, check_rules, has_compiled_rules
from ..games.boards import random_positions
from ..support import Floats, Positions, log
from . import evaluator
from .compiled_pattern import FEWEST_TO_COPY, CompiledPattern, in_16_bits, step_sizes, weights_of
from .evaluator import Weights
from .simd import LANES, aligned

TOLERANCE = 1e-4  # of the largest number compared
ROUNDED_TOLERANCE = 5e-3  # the same, where only the kernels' table is rounded to 16 bits
TRIAL_GAMES = 4

T = TypeVar("T")


def compile_checked(game: Game, network: PatternNetwork, learning: bool) -> CompiledPattern | None:
    """The kernels that act and learn for this network, or None."""

    def trial(game: Othello, positions: Positions, planes: Tensor) -> CompiledPattern:
        _require_usual_layers(game, network)
        compiled = CompiledPattern(game, network)
        _require_values(compiled.values(positions), network(planes))
        with _with_large_weights(network):
            expected = network(planes)
            _require_values(compiled.values(positions), expected)
            if learning:
                with compiled.frozen(FEWEST_TO_COPY):
                    if not _close(compiled.values(positions), expected, ROUNDED_TOLERANCE):
                        raise ValueError("its 16-bit copy gives other values than its `forward`")
                fast = _gradients(network, lambda: compiled.forward(positions))
                if not all(map(_close, fast, _gradients(network, lambda: network(planes)))):
                    raise ValueError("its kernels give other gradients than its `forward`")
        return compiled

    return _decide(game, network, trial, "takes the slower path through plain torch")


def copy_checked(
    game: Game, network: PatternNetwork, evaluate: Callable[[Weights, Positions], Floats]
) -> Weights | None:
    """The 16-bit copy for a search, or None. `evaluate` gives that search's static values.

    A copy is padded and brought to the CPU, so any width and any device will do.
    """

    def trial(game: Othello, positions: Positions, planes: Tensor) -> Weights:
        if not has_compiled_rules(game):
            raise ValueError(f"{game.name} has other rules than Othello")
        exact = weights_of(network, game.size)
        steps, table = step_sizes(exact), network.table
        weights = in_16_bits(exact, steps)
        rounded = table.new_tensor((weights.table * steps)[:, : table.shape[1]])
        expected = torch.func.functional_call(network, {"table": rounded}, planes.to(table))
        _require_values(evaluate(weights, positions), expected)
        return weights

    return _decide(game, network, trial, "is searched on the general, slower path")


def _decide(
    game: Game,
    network: PatternNetwork,
    trial: Callable[[Othello, Positions, Tensor], T],
    fallback: str,
) -> T | None:
    """What `trial` builds and checks on random positions. If it raises: None, and a line on why."""
    try:
        if not (isinstance(game, Othello) and check_rules(game).same_moves):
            raise ValueError("its kernels know only Othello's moves")
        if network.outputs != 1:
            raise ValueError("its kernels value only afterstates")
        positions = random_positions(game, TRIAL_GAMES)
        with torch.no_grad():
            return trial(game, positions, torch.from_numpy(game.planes(positions)))
    except (ValueError, KeyError, AttributeError) as reason:  # a subclass may lack a layer
        log.warning(f"The pattern network {fallback}, as {reason}.")
        return None


def _require_usual_layers(game: Game, network: PatternNetwork) -> None:
    shapes = {name: tuple(weight.shape) for name, weight in network.state_dict().items()}
    width, phases = shapes.get("table", (0,))[-1], network.phases
    hidden = shapes.get("hidden.bias", (0,))[0]
    if width % LANES:
        raise ValueError(f"its width is not a multiple of {LANES}")
    usual = {
        "table": (network.layout.rows + (game.squares + 1) * COUNTS, width),
        "hidden.weight": (hidden, width),
        "hidden.bias": (hidden,),
        "output.weight": (phases, hidden),
        "output.bias": (phases,),
        "skip.weight": (phases, width),
    }
    if shapes != usual or (CORNERS, COUNTS) != (evaluator.CORNERS, evaluator.COUNTS):
        raise ValueError("its layers are not those that the kernels were written for")


def _require_values(fast: Floats, plain: Tensor) -> None:
    if not _close(fast, plain):
        raise ValueError("its kernels give other values than its `forward`")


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


def _close(fast: Floats | Tensor, plain: Tensor, tolerance: float = TOLERANCE) -> bool:
    fast, plain = torch.as_tensor(fast).flatten(), plain.cpu().flatten()
    if len(fast) != len(plain):
        return False
    return bool((fast - plain).abs().max() <= tolerance * plain.abs().max() + 1e-6)
