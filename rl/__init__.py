"""Q-learning for Othello. The names in `__all__` are the public API; submodules are not.

They load on first use, so that importing this package, as `--help` does, imports no torch.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .api import grade, load_player, match, tournament, train
    from .errors import FlipqError
    from .evaluation.match import MatchResult
    from .experiments.figure import plot
    from .games import Game, make_game
    from .players.base import Player, Turn
    from .storage.exports import export

__all__ = [
    "FlipqError",
    "Game",
    "MatchResult",
    "Player",
    "Turn",
    "export",
    "grade",
    "load_player",
    "make_game",
    "match",
    "plot",
    "tournament",
    "train",
]

_HOMES = {
    "FlipqError": ".errors",
    "Game": ".games",
    "Turn": ".players.base",
    "export": ".storage.exports",
    "make_game": ".games",
    "plot": ".experiments.figure",
}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES.get(name, ".api"), __name__), name)
