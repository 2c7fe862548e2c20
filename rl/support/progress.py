"""The progress of long work, which a command shows as it runs."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field


@dataclass(eq=False)
class Job:
    label: str  # such as "Playing games"
    total: float | None = None  # None where it is not known
    done: float = 0
    note: str = ""  # anything more, such as "match 3 of 10"
    started: float = field(default_factory=time.monotonic)


RUNNING: list[Job] = []  # the outermost first


@contextmanager
def working(label: str, total: float | None = None) -> Iterator[Job]:
    """Announce a job. Add to its `done`, or set its `note`, as the work goes on."""
    job = Job(label, total)
    RUNNING.append(job)
    try:
        with interruptions_unwrapped():
            yield job
    finally:
        RUNNING.remove(job)


@contextmanager
def interruptions_unwrapped() -> Iterator[None]:
    """Re-raise a Ctrl-C or SIGTERM that Numba wrapped in SystemErrors as a kernel returned."""
    try:
        yield
    except SystemError as error:
        cause: BaseException | None = error
        while isinstance(cause, SystemError):
            cause = cause.__cause__
        if isinstance(cause, KeyboardInterrupt | SystemExit):
            raise cause from None
        raise
