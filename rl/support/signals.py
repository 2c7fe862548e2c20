"""Ctrl-C, SIGTERM and a closed terminal: leaving at once, or at the next safe moment."""

import os
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any, NoReturn, TypeVar

T = TypeVar("T")
ACKNOWLEDGEMENT = b"\nStopping after this round, to save. Ctrl-C again leaves without saving.\n"


def leave(number: int, frame: object = None) -> NoReturn:
    """Exit by raising, so that cleanup runs. The status is 130 for Ctrl-C and 143 for SIGTERM."""
    raise KeyboardInterrupt if number == signal.SIGINT else SystemExit(128 + number)


def requests_to_end() -> list[int]:
    """The signals that ask a process to end: SIGTERM, Windows's Ctrl-Break and SIGHUP.

    SIGHUP is left out if `nohup` has set it to be ignored.
    """
    known = [getattr(signal, name) for name in ("SIGBREAK", "SIGHUP") if hasattr(signal, name)]
    return [signal.SIGTERM, *(each for each in known if signal.getsignal(each) != signal.SIG_IGN)]


@contextmanager
def handled_by(handler: Any, *numbers: int) -> Iterator[None]:
    """Give these signals another handler meanwhile. Only the main thread sets and runs handlers."""
    with ExitStack() as stack:
        for number in numbers if threading.current_thread() is threading.main_thread() else ():
            stack.callback(signal.signal, number, signal.signal(number, handler))
        yield


@contextmanager
def signals_postponed() -> Iterator[None]:
    """Run Python's signal handlers only afterwards, so that none can raise in the middle."""
    handled = [number for number in signal.valid_signals() if callable(signal.getsignal(number))]
    received: set[int] = set()
    try:
        with handled_by(lambda number, frame: received.add(number), *handled):
            yield
    finally:
        for number in received:
            signal.raise_signal(number)


class StopRequest:
    """`number` is the signal that `handle` has received, or 0. A second Ctrl-C exits at once."""

    def __init__(self, quiet: bool = False) -> None:
        self.number, self.quiet = 0, quiet
        self._asked_at = 0.0
        self._abandoning = False

    def run_unless_stopped(self, work: Callable[[], T]) -> T | None:
        """Run `work`, which must be safe to abandon. Returns None at once on a stop signal."""
        try:
            self._abandoning = True
            result = None if self.number else work()
            self._abandoning = False
        except BaseException:  # compiled code may turn the interruption into another error
            self._abandoning = False
            if not self.number:
                raise
            return None
        return result

    def handle(self, number: int, frame: object) -> None:
        if not self._asked_at:
            self.number, self._asked_at = self.number or number, time.monotonic()
            if not self.quiet:
                with suppress(OSError):  # `print` is not safe in a handler
                    os.write(2, ACKNOWLEDGEMENT)
            if self._abandoning:
                raise KeyboardInterrupt
        # A launcher forwards the Ctrl-C that its ranks have just received. A repeat within a second
        # is therefore not counted as a second Ctrl-C.
        elif number == signal.SIGINT and time.monotonic() - self._asked_at > 1:
            leave(number)
