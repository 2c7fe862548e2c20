"""Loading the compiled search and solver.

Importing a kernel's module compiles it or loads it from the cache, so that waits until here.
"""

from typing import TYPE_CHECKING

from ..games import Game
from ..support.progress import working
from ..values.qfunction import QFunction
from .clock import SearchClock

if TYPE_CHECKING:
    from ..kernels.evaluator import Weights
    from .midgame import CompiledSearch
    from .solver import EndgameSolver

COMPILING = "Compiling the search, this once"


def compiled_weights(q: QFunction) -> "Weights | None":
    """The 16-bit copy of a pattern network, if it gives the module's values. Else None."""
    network = getattr(q, "network", None)
    if network is None:
        return None
    from ...models.pattern import PatternNetwork
    from ..kernels.agreement import copy_checked

    if not isinstance(network, PatternNetwork):
        return None
    return copy_checked(
        q.game, network, lambda weights, positions: new_search(q, weights).state_values(positions)
    )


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
