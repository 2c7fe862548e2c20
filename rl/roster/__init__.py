"""Players by name, the same in every command. `registry.py` lists them; `lookup.py` builds them."""

from .registry import PLAYERS

__all__ = ["PLAYERS"]
