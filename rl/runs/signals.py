"""Turning Ctrl-C, SIGTERM and a closed terminal into a request to stop after this round."""

import os
import signal
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NoReturn, Self, TypeVar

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


class StopRequest:
    """While entered, `number` holds the signal received, or 0. A second Ctrl-C exits at once."""

    def __init__(self, quiet: bool = False) -> None:
        self.number, self.quiet = 0, quiet
        self._asked_at = 0.0
        self._abandoning = False
        self._handlers: dict[int, Any] = {}

    def __enter__(self) -> Self:
        if threading.current_thread() is threading.main_thread():
            for number in (signal.SIGINT, *requests_to_end()):
                self._handlers[number] = signal.signal(number, self._handle)
        return self

    def __exit__(self, *exception: object) -> None:
        for number, handler in self._handlers.items():
            signal.signal(number, handler)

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

    def _handle(self, number: int, frame: object) -> None:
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
