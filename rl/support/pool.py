"""Lending an object that has working memory, such as a search, to one thread at a time."""

import math
import threading
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Generic, TypeVar

from . import jobs
from .threads import POLL_SECONDS

T = TypeVar("T")


class WorkerPool(Generic[T]):
    """Makes a worker whenever all are in use, up to `limit`. After that, threads wait in line.

    `make` gives the first worker. `copy(first)` gives each further one, or None if there can be no
    more. Without `copy`, `make` gives them all.
    """

    def __init__(
        self,
        make: Callable[[], T],
        copy: Callable[[T], T | None] | None = None,
        limit: float = math.inf,
    ) -> None:
        self.workers: list[T] = []
        self._make, self._copy, self._limit = make, copy, limit
        self._idle: set[int] = set()  # indices into `workers`
        self._line: deque[int] = deque()  # the waiting threads, in order of arrival
        self._changed = threading.Condition()

    def grow(self) -> bool:
        """Add a worker, and say whether that was possible."""
        with self._changed:
            if len(self.workers) >= self._limit:
                return False
            worker = self._copy(self.workers[0]) if self._copy and self.workers else self._make()
            if worker is None:
                return False
            self._idle.add(len(self.workers))
            self.workers.append(worker)
            return True

    @contextmanager
    def borrow(self) -> Iterator[T]:
        """The oldest idle worker, for this thread alone."""
        index = self._take()
        try:
            yield self.workers[index]
        finally:
            with self._changed:
                self._idle.add(index)
                self._changed.notify_all()

    def _take(self) -> int:
        thread = threading.get_ident()
        with self._changed:
            self._line.append(thread)
            try:
                while self._line[0] != thread or not (self._idle or self.grow()):
                    self._changed.wait(POLL_SECONDS)
                    jobs.check()
            finally:
                self._line.remove(thread)
                self._changed.notify_all()
            index = min(self._idle)
            self._idle.remove(index)
            return index
