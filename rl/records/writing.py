"""Saving games, in the format that the file's ending names."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from ..support.errors import FlipqError
from . import ggf, pgn
from .entry import Entry

NOT_TEXT = (".safetensors", ".wtb")


def check_destination(path: Path) -> None:
    """Check that the path can be written, so that a bad one fails before any game is played."""
    if path.suffix.lower() in NOT_TEXT or path.is_dir() or not path.parent.is_dir():
        raise FlipqError(
            f"--save {path} must name a text file in a folder that exists: "
            ".pgn, .ggf, or another ending for transcripts."
        )


def games_text(entries: Iterable[Entry], ending: str) -> str:
    return "".join(_texts(entries, ending))


def save_games(path: Path, entries: Iterable[Entry], append: bool = False) -> None:
    unended = append and path.is_file() and path.read_bytes()[-1:] not in (b"", b"\n")
    with path.open("a" if append else "w", encoding="utf-8", newline="\n") as file:
        file.write("\n" if unended else "")
        file.writelines(_texts(entries, path.suffix))


def _texts(entries: Iterable[Entry], ending: str) -> Iterator[str]:
    write = {".pgn": pgn.game_text, ".ggf": ggf.game_text}.get(ending.lower())
    return (f"{(write or _line)(entry)}\n" for entry in entries)


def _line(entry: Entry) -> str:
    """A game as its transcript. A position has its board, and its title as a remark."""
    record = entry.record
    if record.moves or not entry.title:
        return record.text()
    return f"{record.board_line()}; {entry.title}"
