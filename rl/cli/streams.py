"""Coping with standard streams that are closed or full, or whose terminal has closed."""

import contextlib
import io
import os
import sys
from pathlib import Path
from typing import TextIO

from ..support.text import visible


def prepare() -> None:
    for name, mode in [("stdin", "r"), ("stdout", "w"), ("stderr", "w")]:
        # A stream that was closed at the start is reopened, or a file would take its descriptor.
        if getattr(sys, name) is None:
            setattr(sys, name, Path(os.devnull).open(mode))  # noqa: SIM115
    for stream in (sys.stdin, sys.stdout):
        if isinstance(stream, io.TextIOWrapper):
            with contextlib.suppress(io.UnsupportedOperation):
                stream.reconfigure(errors="backslashreplace")


def say(text: str, stream: TextIO | None = None, end: str = "\n") -> None:
    """Print a status message, and ignore a failure to print: that must not stop the work."""
    try:
        print(
            "\n".join(map(visible, text.split("\n"))),
            end=end,
            file=stream or sys.stdout,
            flush=True,
        )
    except OSError:
        discard(stream or sys.stdout)


def discard(stream: TextIO) -> None:
    """Discard the stream's pending and later output, or Python would fail on it again at exit."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
