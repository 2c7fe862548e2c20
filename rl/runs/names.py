"""`PLAYERS`, for programs that import it from here. It is defined in `roster`."""

from ..roster import PLAYERS

__all__ = ["PLAYERS"]
