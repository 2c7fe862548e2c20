"""Cancelling long work. A user's own search calls `check`, so that flipq can cancel it."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar


class Cancelled(BaseException):
    """Raised in work that another thread has cancelled. Like Ctrl-C, it is not an `Exception`."""


_events: ContextVar[tuple[threading.Event, ...]] = ContextVar("events", default=())


@contextmanager
def cancelled_by(event: threading.Event) -> Iterator[None]:
    """Within this, `check` raises `Cancelled` once the event is set."""
    token = _events.set((*_events.get(), event))
    try:
        yield
    finally:
        _events.reset(token)


def check() -> None:
    """Raise `Cancelled` if the work that this thread is doing has been cancelled."""
    if any(event.is_set() for event in _events.get()):
        raise Cancelled
