"""One game read from a file: an `Entry` with its details, or a `BadGame` with its error."""

from dataclasses import dataclass
from typing import NamedTuple

from .record import Record


@dataclass(frozen=True)
class Entry:
    record: Record
    black: str = ""  # the players' names
    white: str = ""
    result: str = ""  # as recorded, such as "47-17"
    opening: int = 0  # the plies that were given to the players, and not chosen by them
    event: str = ""
    date: str = ""
    title: str = ""  # the lines of words above a transcript
    number: int = 1  # the game's number in the file, from 1
    line: int = 0  # where it begins, or 0 in a file without lines
    notes: tuple[str, ...] = ()  # messages to show with the game


class BadGame(NamedTuple):
    number: int
    line: int
    cause: str

    @property
    def fault(self) -> str:
        """The line and the cause."""
        joint = ", " if self.cause.startswith("ply ") else ": "
        return f"line {self.line}{joint}{self.cause}" if self.line else self.cause

    def __str__(self) -> str:
        return f"game {self.number}{', ' if self.line else ': '}{self.fault}"
