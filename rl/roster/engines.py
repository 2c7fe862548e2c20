"""The names of outside engines."""

from ..players.gtp_client import GtpPlayer
from .family import Family

ENGINES = {
    "gtp": Family("gtp:COMMAND", lambda game, command, load: GtpPlayer(game, command or "")),
}
