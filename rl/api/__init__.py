"""The Python API. Bad input raises `FlipqError`, with the line that the command would print."""

from ..evaluation.match import MatchResult
from ..players.base import Player
from .matches import grade, match, tournament
from .training import load_player, train

__all__ = ["MatchResult", "Player", "grade", "load_player", "match", "tournament", "train"]
