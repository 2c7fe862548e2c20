"""The names of outside engines."""

from ..games import Game
from ..players.base import Player
from ..players.engine import anchored_command
from ..players.gtp_client import GtpPlayer
from ..players.nboard_client import MAX_DEPTH, NBoardPlayer
from .family import Family, Loader, whole_number


def _nboard(game: Game, argument: str | None, load: Loader) -> Player:
    depth, _, command = (argument or "").partition(":")
    plies = whole_number("The depth in nboard:DEPTH:COMMAND", depth, MAX_DEPTH)
    return NBoardPlayer(game, plies, command)


def _anchored_nboard(argument: str) -> str:
    depth, colon, command = argument.partition(":")
    return f"{depth}{colon}{anchored_command(command)}"


def _gtp(game: Game, command: str | None, load: Loader) -> Player:
    return GtpPlayer(game, command or "")


ENGINES = {
    "gtp": Family("gtp:COMMAND", _gtp, anchored=anchored_command),
    "nboard": Family("nboard:DEPTH:COMMAND", _nboard, anchored=_anchored_nboard),
}
