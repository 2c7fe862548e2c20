"""`PLAYERS`, at the address where programs have imported it. Its home is the roster."""

from ..roster.registry import PLAYERS

__all__ = ["PLAYERS"]
