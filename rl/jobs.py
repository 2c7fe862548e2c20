"""Long work says here how far it has come. Whoever has a screen looks, and shows it."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field


@dataclass(eq=False)
class Job:
    label: str  # such as "Playing games"
    total: float | None = None  # None where it is not known
    done: float = 0
    note: str = ""  # anything more, such as "score between -6 and -2"
    started: float = field(default_factory=time.monotonic)


RUNNING: list[Job] = []  # the outermost first


@contextmanager
def working(label: str, total: float | None = None) -> Iterator[Job]:
    """Announce a job. Add to its `done`, or set its `note`, as the work goes on."""
    job = Job(label, total)
    RUNNING.append(job)
    try:
        yield job
    finally:
        RUNNING.remove(job)
