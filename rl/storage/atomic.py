"""Writing a file so that a crash leaves the old one or the new one, never a part."""

import os
from contextlib import suppress
from pathlib import Path

from ..errors import FlipqError


def write_atomically(path: Path, content: bytes, previous: Path | None = None) -> None:
    """Replace `path`. Its old content moves to `previous`, once the new is safely on disk."""
    partial = path.with_name(path.name + ".partial")
    try:
        with partial.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        if previous and path.exists():
            path.replace(previous)
        partial.replace(path)
    except OSError as error:
        with suppress(OSError):
            partial.unlink()
        raise FlipqError(f"Cannot write {path}: {error.strerror}.") from None
