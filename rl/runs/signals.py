"""Turning Ctrl-C and SIGTERM into a request to stop after this round."""

import signal
import threading
import time
from typing import Any, NoReturn, Self


def leave(number: int, frame: object = None) -> NoReturn:
    """Unwind as this signal asks: the exit status is 130 for Ctrl-C and 143 for SIGTERM."""
    raise KeyboardInterrupt if number == signal.SIGINT else SystemExit(128 + number)


class StopRequest:
    """While entered, `number` holds the signal that came, or 0. A second Ctrl-C does not wait."""

    def __init__(self) -> None:
        self.number = 0
        self._asked_at = 0.0
        self._handlers: dict[int, Any] = {}

    def __enter__(self) -> Self:
        if threading.current_thread() is threading.main_thread():
            for number in (signal.SIGINT, signal.SIGTERM):
                self._handlers[number] = signal.signal(number, self._note)
        return self

    def __exit__(self, *exception: object) -> None:
        for number, handler in self._handlers.items():
            signal.signal(number, handler)

    def _note(self, number: int, frame: object) -> None:
        if not self.number:
            self.number, self._asked_at = number, time.monotonic()
        # A launcher passes on the Ctrl-C that its ranks have just had; that is not a second one.
        elif number == signal.SIGINT and time.monotonic() - self._asked_at > 1:
            leave(number)
