"""The way in to the kernels: whether they can stand in for a Q-function, and loading them.

Importing a kernel's module compiles it, or loads it from the cache, so none is imported until here.
"""

import logging
from typing import TYPE_CHECKING, Any

import numpy as np

from ..arrays import Positions
from ..games import Game, Othello
from ..jobs import working
from ..values.qfunction import QFunction
from .meter import Meter

if TYPE_CHECKING:
    from ..values.fixed_point import Weights
    from .prover import Prover
    from .thinker import Thinker

log = logging.getLogger(__name__)

TOLERANCE = 0.001  # rounding to 16 bits moves a value by about a tenth of this
COMPILING = "Compiling the search, this once"


def has_othello_rules(game: Game) -> bool:
    """Whether the kernels' rules are this game's. A subclass may have changed them."""
    rules = "legal_bits", "step", "final_margins"
    return all(getattr(type(game), rule) is getattr(Othello, rule) for rule in rules)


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


def new_thinker(q: QFunction, weights: "Weights") -> "Thinker":
    with working(COMPILING):
        from .thinker import Thinker

    return Thinker(q, weights)


def new_prover(game: Game, helper: "Thinker | Meter") -> "Prover":
    """A solver that is guided by a thinker, or only counts its steps on a meter."""
    with working(COMPILING):
        from .prover import GuidedProver, Prover

        return Prover(game, helper) if isinstance(helper, Meter) else GuidedProver(helper)


def _checked_copy(q: QFunction, network: Any) -> "Weights":
    import torch

    from ..values.fixed_point import quantize

    game = q.game
    if not has_othello_rules(game):
        raise ValueError(f"{game.name} has other rules than Othello")
    if network.outputs != 1:
        raise ValueError("it has an output for each square")
    weights, positions = quantize(network, game.size), _sample(game)
    with torch.no_grad():
        planes = torch.from_numpy(game.planes(positions)).to(network.table.device)
        expected = network(planes).cpu().numpy()[:, 0]
    difference = np.abs(new_thinker(q, weights).estimates(positions) - expected).max()
    if not difference <= TOLERANCE:
        raise ValueError(f"its values differ from the compiled ones by {difference:.2g}")
    return weights


def _sample(game: Game) -> Positions:
    """Positions from every stage of a few random games."""
    rng, positions, found = np.random.default_rng(0), game.start(4), []
    while len(positions):
        found.append(positions)
        step = game.step(positions, game.random_moves(positions, rng))
        positions = step.positions[step.signs != 0]
    return np.vstack(found)
