"""Writing a file so that a crash leaves the old one or the new one, never a part."""

import logging
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ..support.errors import FlipqError

PAUSES = (0.05, 0.25)  # seconds; a virus scanner or an indexer soon lets go of a file
log = logging.getLogger(__name__)


def write_atomically(path: Path, content: bytes, previous: Path | None = None) -> None:
    """Replace `path`. Its old content moves to `previous`, once the new is safely on disk."""
    with writing(path):
        _replace(path, content, previous)


def write_surely(path: Path, content: bytes, previous: Path | None = None) -> None:
    """The same for a file of a run, which must outlast a deleted folder and a viewer.

    Windows replaces no file that a program holds open. Until that lets go, the content goes to a
    spare file, which readers find through `latest`.
    """
    spared = _spare(path).exists()
    with writing(path):
        for pause in [0] if spared else [*PAUSES, 0]:
            with suppress(PermissionError, FileNotFoundError):
                path.parent.mkdir(parents=True, exist_ok=True)
                _replace(path, content, previous)
                _spare(path).unlink(missing_ok=True)
                return
            time.sleep(pause)
        _replace(_spare(path), content)
    if not spared:
        log.warning(
            f"Another program holds {path} open. Until it lets go, see {latest(path).name}."
        )


def latest(path: Path) -> Path:
    """Where `write_surely` last put this file's content."""
    return _spare(path) if _spare(path).exists() else path


@contextmanager
def writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise FlipqError(f"Cannot write {path}: {error.strerror}.") from None


def _spare(path: Path) -> Path:
    return path.with_stem(f"{path.stem}-spare")


def _replace(path: Path, content: bytes, previous: Path | None = None) -> None:
    partial = path.with_name(path.name + ".partial")
    try:
        with partial.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        if previous and path.exists():
            path.replace(previous)
        partial.replace(path)
    except OSError:
        with suppress(OSError):
            partial.unlink()
        raise
