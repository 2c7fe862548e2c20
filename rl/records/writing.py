"""Saving games, in the format that the file's ending names."""

import logging
import os
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

from ..support.atomic import write_atomically, writing
from ..support.errors import FlipqError
from . import ggf, pgn
from .entry import Entry

NOT_FOR_GAMES = (".safetensors", ".onnx", ".wtb", ".py")
log = logging.getLogger(__name__)


def check_destination(path: Path, source: Path | None = None, append: bool = False) -> None:
    """Check the path before any game is played. `source` is a file that the command reads."""
    if path.suffix.lower() in NOT_FOR_GAMES or path.is_dir() or not path.parent.is_dir():
        raise FlipqError(
            f"--save {path} must name a text file in a folder that exists: "
            ".pgn, .ggf, or another ending for transcripts."
        )
    if not os.access(path if path.exists() else path.parent, os.W_OK):
        raise FlipqError(f"Cannot write {path}: permission denied.")
    if path.is_file() and source and source.exists() and path.samefile(source):
        raise FlipqError(f"--save {path} would replace the file of openings. Choose another name.")
    if path.is_file() and not append:
        log.warning(f"{path} exists, and will be replaced.")


def games_text(entries: Iterable[Entry], ending: str) -> str:
    return "".join(_texts(entries, ending))


def save_games(path: Path, entries: Iterable[Entry], append: bool = False) -> None:
    """A failure leaves the file as it was."""
    with writing(path):
        before = path.read_bytes() if append and path.is_file() else b""
    before += b"\n" if before[-1:] not in (b"", b"\n") else b""
    write_atomically(path, chain([before], map(str.encode, _texts(entries, path.suffix))))


def _texts(entries: Iterable[Entry], ending: str) -> Iterator[str]:
    write = {".pgn": pgn.game_text, ".ggf": ggf.game_text}.get(ending.lower())
    return (f"{(write or _line)(entry)}\n" for entry in entries)


def _line(entry: Entry) -> str:
    """A game as its transcript. A position has its board, and its title as a remark."""
    record = entry.record
    if record.moves or not entry.title:
        return record.text()
    return f"{record.board_line()}; {entry.title}"
