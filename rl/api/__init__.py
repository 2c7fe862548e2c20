"""The Python API. Bad input raises `FlipqError`, with the line that the command would print."""

from .matches import grade, hold, match, tournament
from .training import load_player, train

__all__ = ["grade", "hold", "load_player", "match", "tournament", "train"]
