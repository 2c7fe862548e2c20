"""Q-learning for Othello. The public API is `__all__`, and whatever the manual imports.

The names load on first use, so that importing this package, as `--help` does, imports no torch.
"""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

# A thread that waits for work spins for milliseconds by default, which slows the other threads
# when the cores are busy. These settings shorten that. OpenMP reads them once, as torch loads.
if "OMP_WAIT_POLICY" not in os.environ:
    os.environ.setdefault("GOMP_SPINCOUNT", "20000")  # GNU's, on Linux
    os.environ.setdefault("KMP_BLOCKTIME", "1")  # LLVM's and Intel's, in milliseconds

if TYPE_CHECKING:
    from .api.games import read_games
    from .api.matches import grade, hold, match, tournament
    from .api.pictures import show
    from .api.training import export, load_player, train
    from .checking.subjects import check
    from .evaluation.match import MatchResult
    from .experiments.arms import compare
    from .experiments.figure import plot
    from .games import Game, make_game
    from .learning.dqn import DQNAgent
    from .learning.tabular import TabularAgent
    from .players.base import Player, Turn, ValuePlayer
    from .runs.callbacks import Run
    from .support.errors import FlipqError

_HOMES = {
    ".api.matches": ("grade", "hold", "match", "tournament"),
    ".api.games": ("read_games",),
    ".api.pictures": ("show",),
    ".api.training": ("export", "load_player", "train"),
    ".checking.subjects": ("check",),
    ".experiments.arms": ("compare",),
    ".support.errors": ("FlipqError",),
    ".evaluation.match": ("MatchResult",),
    ".experiments.figure": ("plot",),
    ".games": ("Game", "make_game"),
    ".learning.dqn": ("DQNAgent",),
    ".learning.tabular": ("TabularAgent",),
    ".players.base": ("Player", "Turn", "ValuePlayer"),
    ".runs.callbacks": ("Run",),
}

__all__ = [
    "DQNAgent",
    "FlipqError",
    "Game",
    "MatchResult",
    "Player",
    "Run",
    "TabularAgent",
    "Turn",
    "ValuePlayer",
    "check",
    "compare",
    "export",
    "grade",
    "hold",
    "load_player",
    "make_game",
    "match",
    "plot",
    "read_games",
    "show",
    "tournament",
    "train",
]


def __getattr__(name: str) -> Any:
    if name == "jobs":  # for `flipq.rl.jobs.check()`
        return import_module(".jobs", __name__)
    for home, names in _HOMES.items():
        if name in names:
            return getattr(import_module(home, __name__), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
