"""Showing the jobs that are running: a live line on a terminal, and a plain one in a log."""

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from rich.console import Console
from rich.live import Live
from rich.text import Text

from ..support.jobs import RUNNING, Job
from ..support.text import visible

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
