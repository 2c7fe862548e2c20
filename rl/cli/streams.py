"""Standard streams that may be closed, full or gone with their terminal."""

import contextlib
import io
import os
import sys
from pathlib import Path
from typing import TextIO


def prepare() -> None:
    for name, mode in [("stdin", "r"), ("stdout", "w"), ("stderr", "w")]:
        if getattr(sys, name) is None:  # closed before the start; a file must not take its place
            setattr(sys, name, Path(os.devnull).open(mode))  # noqa: SIM115
    for stream in (sys.stdin, sys.stdout):
        if isinstance(stream, io.TextIOWrapper):
            with contextlib.suppress(io.UnsupportedOperation):
                stream.reconfigure(errors="backslashreplace")


def say(text: str, stream: TextIO | None = None, end: str = "\n") -> None:
    """Print a remark on work whose result is elsewhere, and which must not fail for its sake."""
    try:
        print(text, end=end, file=stream or sys.stdout, flush=True)
    except OSError:
        discard(stream or sys.stdout)


def discard(stream: TextIO) -> None:
    """Drop what it holds and all that follows, or Python would fail on it again at exit."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
