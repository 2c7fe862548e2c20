"""Running work in other threads, on the cores that this process may use."""

import contextvars
import ctypes
import itertools
import math
import os
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import FIRST_EXCEPTION, Future, wait
from contextlib import contextmanager
from typing import Generic, TypeVar

import joblib

from .. import jobs

T = TypeVar("T")
R = TypeVar("R")
POLL_SECONDS = 0.05  # Windows cannot interrupt a wait, so every wait is made of short ones
SECONDS_TO_STOP = 0.4  # that a cancelled thread is waited for


def allotted_cores(processes: int = 1) -> int:
    """Each process's share of the physical cores that affinity, cgroups and SLURM allow."""
    cores: int = joblib.cpu_count(only_physical_cores=True)
    share = min(cores, env_number("SLURM_CPUS_PER_TASK") or cores) // processes
    return max(1, min(share, env_number("OMP_NUM_THREADS") or share))


def env_number(name: str) -> int | None:
    text = os.environ.get(name, "")
    return int(text) if text.isdecimal() else None


class Task(Generic[T]):
    """Work that starts at once, in a daemon thread, which cannot keep the program from ending."""

    def __init__(self, work: Callable[[], T]) -> None:
        self.future: Future[T] = Future()
        self.future.set_running_or_notify_cancel()
        self._cancelled = threading.Event()
        context = contextvars.copy_context()  # so that cancelling the caller cancels this too
        self._thread = threading.Thread(target=context.run, args=[self._run, work], daemon=True)
        self._thread.start()

    def wait(self, seconds: float = math.inf) -> bool:
        """Whether it has ended within this time."""
        deadline = time.monotonic() + seconds
        while not self.future.done() and (left := deadline - time.monotonic()) > 0:
            wait([self.future], timeout=min(left, POLL_SECONDS))
        return self.future.done()

    def result(self) -> T:
        """Wait for what the work returns. What it raises is raised here, with its traceback."""
        self.wait()
        return self.future.result()

    def cancel(self) -> None:
        """Make the work's next `jobs.check()` raise `Cancelled`."""
        self._cancelled.set()

    def interrupt(self) -> None:
        """Raise `Cancelled` in the thread, wherever it is. This is for code that never checks."""
        if not self.future.done():
            thread = ctypes.c_ulong(self._thread.ident or 0)
            ctypes.pythonapi.PyThreadState_SetAsyncExc(thread, ctypes.py_object(jobs.Cancelled))

    def _run(self, work: Callable[[], T]) -> None:
        try:
            with jobs.cancelled_by(self._cancelled):
                self.future.set_result(work())
        except BaseException as error:
            if not self.future.done():
                self.future.set_exception(error)


def cancel_and_wait(*tasks: Task[T]) -> None:
    """Cancel those that are still running, and give them a moment to stop."""
    deadline = time.monotonic() + SECONDS_TO_STOP
    for task in tasks:
        task.cancel()
    for task in tasks:
        task.wait(deadline - time.monotonic())


def for_each(items: Iterable[T], work: Callable[[T], R], threads: int) -> Generator[R, None, None]:
    """Yield `work`'s results in order, from this many threads. A failure cancels the rest."""
    if threads <= 1:
        yield from map(work, items)
        return
    numbered, taking, results = enumerate(items), threading.Lock(), dict[int, R]()

    def take_items() -> None:
        while True:
            jobs.check()
            with taking:
                if (taken := next(numbered, None)) is None:
                    return
            results[taken[0]] = work(taken[1])

    tasks: list[Task[None]] = []
    try:
        tasks.extend(Task(take_items) for _ in range(threads))  # Ctrl-C may come between two
        running = {task.future for task in tasks}
        for index in itertools.count():
            while running and index not in results:
                ended, running = wait(running, POLL_SECONDS, FIRST_EXCEPTION)
                for future in ended:
                    future.result()  # raises what the work raised
            if index not in results:
                return
            yield results.pop(index)
    finally:
        cancel_and_wait(*tasks)


class Lender(Generic[T]):
    """Lends items that only one thread may use at a time, such as players and searches.

    It makes another whenever all are out, up to `limit`. After that, threads wait in line. `make`
    gives the first item. `copy(first)` gives each further one, or None if there can be no more.
    Without `copy`, `make` gives them all.
    """

    def __init__(
        self,
        make: Callable[[], T],
        copy: Callable[[T], T | None] | None = None,
        limit: float = math.inf,
    ) -> None:
        self.items: list[T] = []
        self._make, self._copy, self._limit = make, copy, limit
        self._idle: set[int] = set()  # indices into `items`
        self._line: deque[int] = deque()  # the waiting threads, in order of arrival
        self._changed = threading.Condition()

    def grow(self) -> bool:
        """Add an item, and say whether that was possible."""
        with self._changed:
            if len(self.items) >= self._limit:
                return False
            item = self._copy(self.items[0]) if self._copy and self.items else self._make()
            if item is None:
                return False
            self._idle.add(len(self.items))
            self.items.append(item)
            return True

    @contextmanager
    def borrow(self) -> Iterator[T]:
        """The oldest idle item, for this thread alone."""
        index = self._take()
        try:
            yield self.items[index]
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
