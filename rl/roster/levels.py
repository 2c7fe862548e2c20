"""The names `level:1` to `level:10`."""

from ..games import Game, require_othello
from ..players.base import Player
from ..players.levels import TOP_LEVEL, make_level
from ..storage.exports import PRETRAINED
from .family import Family, Loader, whole_number


def _level(game: Game, argument: str | None, load: Loader) -> Player:
    level = whole_number(f"The level in level:{argument or ''}", argument, TOP_LEVEL)
    return make_level(require_othello(game, f"level:{level}"), level, lambda: load(PRETRAINED))


LEVELS = {"level": Family("level:N", _level)}
