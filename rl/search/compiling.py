"""Loading the kernels, and deciding whether they may stand in for a Q-function.

Importing a kernel's module compiles it or loads it from the cache, so that waits until here.
"""

import logging
from typing import TYPE_CHECKING, Any

import numpy as np

from ..games import Game
from ..games.boards import random_positions
from ..games.othello import has_compiled_rules
from ..support.progress import working
from ..values.qfunction import QFunction
from .clock import SearchClock

if TYPE_CHECKING:
    from ..kernels.evaluator import Weights
    from .midgame import CompiledSearch
    from .solver import EndgameSolver

log = logging.getLogger(__name__)

TOLERANCE = 1e-4
COMPILING = "Compiling the search, this once"


def compiled_weights(q: QFunction) -> "Weights | None":
    """The 16-bit copy of a pattern network, if it gives the module's values. Else None."""
    network = getattr(q, "network", None)
    if network is None:
        return None
    from ...models.pattern import PatternNetwork

    if not isinstance(network, PatternNetwork):
        return None
    try:
        return _checked_copy(q, network)
    except (ValueError, KeyError, AttributeError) as reason:
        log.warning(f"This pattern network is searched on the general, slower path: {reason}.")
        return None


def new_search(q: QFunction, weights: "Weights") -> "CompiledSearch":
    with working(COMPILING):
        from .midgame import CompiledSearch

    return CompiledSearch(q, weights)


def new_solver(
    game: Game, guide: "CompiledSearch | None" = None, clock: SearchClock | None = None
) -> "EndgameSolver":
    """It counts its nodes on its guide's clock, or else on this one."""
    with working(COMPILING):
        from .solver import EndgameSolver

    return EndgameSolver(game, guide.clock if guide else clock or SearchClock(), guide)


def _checked_copy(q: QFunction, network: Any) -> "Weights":
    import torch

    from ..kernels.weights import in_16_bits, step_sizes, weights_of

    game = q.game
    if not has_compiled_rules(game):
        raise ValueError(f"{game.name} has other rules than Othello")
    if network.outputs != 1:
        raise ValueError("it has an output for each square")
    exact, positions = weights_of(network, game.size), random_positions(game, games=4)
    steps = step_sizes(exact)
    weights = in_16_bits(exact, steps)
    with torch.no_grad():  # the module's values, had its table been rounded too
        rounded = network.table.new_tensor((weights.table * steps)[:, : network.table.shape[1]])
        planes = network.table.new_tensor(game.planes(positions))
        expected = (
            torch.func.functional_call(network, {"table": rounded}, planes).cpu().numpy()[:, 0]
        )
    difference = np.abs(new_search(q, weights).state_values(positions) - expected).max()
    if not difference <= TOLERANCE:
        raise ValueError(f"its values differ from the compiled ones by {difference:.2g}")
    return weights
