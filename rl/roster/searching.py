"""The names of players that look ahead: `search:...` and `perfect`."""

import re
from functools import partial

from ..errors import FlipqError
from ..games import Game
from ..players import search
from ..players.base import Player, ValuePlayer
from ..players.perfect import Solver, perfect
from ..storage.loading import pretrained_values
from .family import Family, Loader, whole_number


def guided_solver(game: Game) -> ValuePlayer:
    """`perfect`. On Othello the shipped values order its moves, loaded once a position needs it."""
    return perfect(game, partial(pretrained_values, game))


def othello_solver(game: Game) -> Solver:
    """`perfect` on a board of Othello's, where it can also score a position with no move."""
    return Solver(game, partial(pretrained_values, game))


def _search(game: Game, argument: str | None, load: Loader) -> Player:
    limit, _, inner = (argument or "").partition(":")
    name = f"search:{argument or ''}"
    timed = limit.lower().endswith("s") or "." in limit
    seconds = _seconds(name, limit) if timed else None
    depth = None if timed else whole_number(f"The depth in {name}", limit, search.MAX_DEPTH)
    if not inner:
        raise FlipqError(
            f"{name} needs learned values: search:{limit}:pretrained, or a run or export."
        )
    return search.Search(load(inner), depth, seconds=seconds)


def _seconds(name: str, limit: str) -> float:
    number = re.fullmatch(r"(\d+\.?\d*|\.\d+)(m?)s", limit.lower())
    seconds = float(number[1]) / (1000 if number[2] else 1) if number else 0
    if not search.MIN_SECONDS <= seconds <= search.MAX_SECONDS:
        raise FlipqError(
            f"The time in {name} must be from {search.MIN_SECONDS}s to {search.MAX_SECONDS}s a "
            "move, written like 0.1s."
        )
    return seconds


SEARCH = Family("search:D:PLAYER", _search, inner=lambda argument: argument.partition(":")[2])
PERFECT = guided_solver
