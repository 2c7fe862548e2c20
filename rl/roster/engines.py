"""The names of outside engines."""

from ..games import Game
from ..players.base import Player
from ..players.gtp_client import GtpPlayer
from ..players.nboard_client import MAX_DEPTH, NBoardPlayer
from .family import Family, Loader, whole_number


def _nboard(game: Game, argument: str | None, load: Loader) -> Player:
    depth, _, command = (argument or "").partition(":")
    plies = whole_number("The depth in nboard:DEPTH:COMMAND", depth, MAX_DEPTH)
    return NBoardPlayer(game, plies, command)


ENGINES = {
    "gtp": Family("gtp:COMMAND", lambda game, command, load: GtpPlayer(game, command or "")),
    "nboard": Family("nboard:DEPTH:COMMAND", _nboard),
}
