"""The names of players that look ahead: `search:...` and `perfect`."""

from functools import partial

from ..errors import FlipqError
from ..games import Game
from ..players import search
from ..players.base import Player, ValuePlayer
from ..players.perfect import perfect
from ..storage.loading import pretrained_values
from .family import Family, Loader, whole_number


def guided_solver(game: Game) -> ValuePlayer:
    """`perfect`. On Othello the shipped values order its moves, loaded once a position needs it."""
    return perfect(game, partial(pretrained_values, game))


def _search(game: Game, argument: str | None, load: Loader) -> Player:
    depth, _, inner = (argument or "").partition(":")
    plies = whole_number(f"The depth in search:{argument or ''}", depth, search.MAX_DEPTH)
    if not inner:
        raise FlipqError(
            f"search:{argument} needs learned values: search:D:pretrained, or a run or export."
        )
    return search.Search(load(inner), plies)


SEARCH = Family("search:D:PLAYER", _search, inner=lambda argument: argument.partition(":")[2])
PERFECT = guided_solver
