"""The terminal: showing the jobs that are running, and streams that are closed or full."""

import io
import os
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TextIO

from rich.console import Console
from rich.live import Live
from rich.text import Text

from ...support import visible
from ...support.progress import RUNNING, Job

SECONDS_BEFORE_SHOWING = 1.0  # seconds; a shorter job is never shown on a terminal
SECONDS_BETWEEN_LINES = 10  # in a log


@contextmanager
def shown() -> Iterator[None]:
    """Show jobs on standard error. A thread does this, so that it updates while a kernel runs."""
    over = threading.Event()
    show = _on_terminal if sys.stderr.isatty() else _in_log
    thread = threading.Thread(target=show, args=[over], daemon=True)
    thread.start()
    try:
        yield
    finally:
        over.set()
        thread.join()


def describe(job: Job) -> str:
    seconds, parts = time.monotonic() - job.started, [f"{job.label}:"]
    if job.total:
        parts.append(f"{job.done / job.total:.0%}")
    parts.append(f"{seconds:.0f} s")
    return visible("  ".join([*parts, job.note]).rstrip())


def _lines(older_than: float) -> list[str]:
    return [describe(job) for job in list(RUNNING) if time.monotonic() - job.started > older_than]


def _on_terminal(over: threading.Event) -> None:
    # While the live line is shown, rich prints the command's own output above it.
    console = Console(file=sys.stderr)
    live = Live(
        console=console, auto_refresh=False, transient=True, redirect_stdout=sys.stdout.isatty()
    )
    with suppress(OSError):  # the work must go on if the terminal has closed
        while not over.wait(0.2):
            if lines := _lines(SECONDS_BEFORE_SHOWING):
                live.start()
                live.update(Text("\n".join(lines)), refresh=True)
            else:
                live.stop()
        live.stop()


def _in_log(over: threading.Event) -> None:
    with suppress(OSError):
        while not over.wait(SECONDS_BETWEEN_LINES):
            if lines := _lines(SECONDS_BETWEEN_LINES / 2):
                print(" | ".join(lines), file=sys.stderr, flush=True)


def prepare_streams() -> None:
    for name, mode in [("stdin", "r"), ("stdout", "w"), ("stderr", "w")]:
        # A stream that was closed at the start is reopened, or a file would take its descriptor.
        if getattr(sys, name) is None:
            setattr(sys, name, Path(os.devnull).open(mode))  # noqa: SIM115
    for stream in (sys.stdin, sys.stdout):
        if isinstance(stream, io.TextIOWrapper):
            with suppress(io.UnsupportedOperation):
                stream.reconfigure(errors="backslashreplace")


def say(text: str, stream: TextIO | None = None, end: str = "\n") -> None:
    """Print a status message, and ignore a failure to print: that must not stop the work."""
    stream = stream or sys.stdout
    try:
        print("\n".join(map(visible, text.split("\n"))), end=end, file=stream, flush=True)
    except OSError:
        discard(stream)


def discard(stream: TextIO) -> None:
    """Discard the stream's pending and later output, or Python would fail on it again at exit."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
