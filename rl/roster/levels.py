"""The names `level:1` to `level:10`."""

from .family import Family

LEVELS: dict[str, Family] = {}
