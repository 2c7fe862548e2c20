"""The names of players that look ahead: `search:...` and `perfect`."""

from ..errors import FlipqError
from ..games import Game
from ..players import search
from ..players.base import Player
from ..players.perfect import perfect
from .family import Family, Loader, whole_number


def _search(game: Game, argument: str | None, load: Loader) -> Player:
    depth, _, inner = (argument or "").partition(":")
    plies = whole_number(f"The depth in search:{argument or ''}", depth, search.MAX_DEPTH)
    if not inner:
        raise FlipqError(
            f"search:{argument} needs learned values: search:D:pretrained, or a run or export."
        )
    return search.Search(load(inner), plies)


SEARCH = Family("search:D:PLAYER", _search, inner=lambda argument: argument.partition(":")[2])
PERFECT = perfect
