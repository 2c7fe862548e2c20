"""Every kind of player that has a name."""

from collections.abc import Callable

from ..games import Game
from ..players import minimax
from ..players.base import Player
from ..players.baselines import Greedy, Naive, Random
from ..players.human import Human
from .engines import ENGINES
from .family import Family, Loader, whole_number
from .levels import LEVELS
from .searching import PERFECT, SEARCH

USUAL_DEPTH = 3


def _to_depth(kind: str, make: Callable[[Game, int], Player]) -> Family:
    def build(game: Game, depth: str | None, load: Loader) -> Player:
        if depth is None:
            return make(game, USUAL_DEPTH)
        return make(game, whole_number(f"The depth in {kind}:{depth}", depth, minimax.MAX_DEPTH))

    return Family(f"{kind}:D", build)


PLAYERS: dict[str, Callable[[Game], Player]] = {
    "random": lambda game: Random(),
    "naive": lambda game: Naive(),
    "greedy": Greedy,
    "perfect": PERFECT,
    "human": Human,
}
FAMILIES: dict[str, Family] = {
    "minimax": _to_depth("minimax", minimax.minimax),
    "positional": _to_depth("positional", minimax.positional),
    "search": SEARCH,
    **LEVELS,
    **ENGINES,
}
