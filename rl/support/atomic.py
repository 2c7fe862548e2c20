"""Writing files: which may be replaced, and how, so that a crash never leaves a part of one."""

import os
import shutil
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from .errors import FlipqError, log

RETRY_PAUSES = (0.05, 0.25)  # seconds; virus scanners and indexers hold files briefly


def check_output(path: Path, overwrite: bool, in_use: Iterable[str | Path | None] = ()) -> None:
    """Call this before the work starts. `in_use` has the inputs, and any other outputs."""
    if path.is_dir() or not path.parent.is_dir():
        raise FlipqError(f"{path} must name a file in a folder that exists.")
    for other in (Path(each).expanduser() for each in in_use if each):
        linked = path.is_file() and other.is_file() and path.samefile(other)
        if linked or path.resolve() == other.resolve():
            raise FlipqError(f"{path} is also an input, or another output. Choose another name.")
    if path.is_file() and not overwrite:
        raise FlipqError(
            f"{path} exists. Choose another name, or pass --overwrite (in Python, overwrite=True)."
        )
    if not os.access(path if path.exists() else path.parent, os.W_OK):
        raise FlipqError(f"Cannot write {path}: permission denied.")


def write_atomically(path: Path, content: bytes | Iterable[bytes]) -> None:
    """Replace the file at `path`, or the one that it links to. A device or a pipe is written to."""
    pieces = [content] if isinstance(content, bytes) else content
    with writing(path):
        if path.exists() and not (path.is_file() or path.is_dir()):
            with path.open("wb") as stream:
                stream.writelines(pieces)
        else:
            _replace(path.resolve(), pieces)


def write_with_fallback(path: Path, content: bytes, previous: Path | None = None) -> None:
    """Like `write_atomically`, but it still works if the folder is deleted or the file is open.

    A run's files are written this way. Windows cannot replace a file that another program has open.
    Until that program closes it, the content goes to a spare file, which readers find through
    `latest`.
    """
    has_spare = _spare(path).exists()
    with writing(path):
        for pause in [0] if has_spare else [*RETRY_PAUSES, 0]:
            with suppress(PermissionError, FileNotFoundError):
                path.parent.mkdir(parents=True, exist_ok=True)
                _replace(path, [content], previous)
                _spare(path).unlink(missing_ok=True)
                return
            time.sleep(pause)
        _replace(_spare(path), [content])
    if not has_spare:
        log.warning(
            f"Another program holds {path} open. Until it lets go, see {latest(path).name}."
        )


def latest(path: Path) -> Path:
    """The path at which `write_with_fallback` last wrote this file's content."""
    return _spare(path) if _spare(path).exists() else path


@contextmanager
def writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise FlipqError(f"Cannot write {path}: {error.strerror}.") from None


def _spare(path: Path) -> Path:
    return path.with_stem(f"{path.stem}-spare")


def _replace(path: Path, pieces: Iterable[bytes], previous: Path | None = None) -> None:
    """The old content moves to `previous`, once the new is safely on disk."""
    partial = path.with_name(path.name + ".flipq.partial")
    try:
        with partial.open("wb") as file:
            with suppress(OSError):  # there may be no old file, and only root can give one away
                shutil.copystat(path, partial)
                if sys.platform != "win32":
                    os.chown(partial, path.stat().st_uid, path.stat().st_gid)
            file.writelines(pieces)
            file.flush()
            os.fsync(file.fileno())
        if previous and path.exists():
            path.replace(previous)
        partial.replace(path)
    except BaseException:
        with suppress(OSError):
            partial.unlink()
        raise
