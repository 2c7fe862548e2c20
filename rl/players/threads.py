"""Thinking in other threads, in a way that can be called off."""

import contextvars
import ctypes
import math
import queue
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future, wait
from functools import partial
from typing import Generic, TypeVar

from .. import jobs

T = TypeVar("T")
GLANCE = 0.05  # seconds; a longer wait would be deaf to Ctrl-C on Windows
PATIENCE = 0.4  # for a thread that was called off to unwind


class Task(Generic[T]):
    """Work that starts at once, in a thread that cannot keep the program from ending."""

    def __init__(self, work: Callable[[], T]) -> None:
        self.called_off = threading.Event()
        self._outcome: Future[T] = Future()
        context = contextvars.copy_context()  # so that whatever stops the caller stops this too
        self._thread = threading.Thread(target=context.run, args=[self._run, work], daemon=True)
        self._thread.start()

    def wait(self, seconds: float = math.inf) -> bool:
        """Whether it has ended within this time."""
        deadline = time.monotonic() + seconds
        while not self._outcome.done() and (left := deadline - time.monotonic()) > 0:
            wait([self._outcome], timeout=min(left, GLANCE))
        return self._outcome.done()

    def result(self) -> T:
        """What the work returned. What it raised is raised here, with its traceback."""
        self.wait()
        return self._outcome.result()

    def force(self) -> None:
        """Raise `Stopped` in the thread, wherever it is: a last resort, for a user's own loop."""
        if not self._outcome.done():
            thread = ctypes.c_ulong(self._thread.ident or 0)
            ctypes.pythonapi.PyThreadState_SetAsyncExc(thread, ctypes.py_object(jobs.Stopped))

    def _run(self, work: Callable[[], T]) -> None:
        try:
            with jobs.stopped_by(self.called_off):
                self._outcome.set_result(work())
        except BaseException as error:
            if not self._outcome.done():
                self._outcome.set_exception(error)


def stop(*tasks: Task[T]) -> None:
    """Call off those that are still at work, and give them a moment to unwind."""
    deadline = time.monotonic() + PATIENCE
    for task in tasks:
        task.called_off.set()
    for task in tasks:
        task.wait(deadline - time.monotonic())


def share_out(pieces: Iterable[T], workers: Sequence[Callable[[T], None]]) -> None:
    """Each worker takes the next piece whenever it is free. The first failure stops them all."""
    waiting: queue.SimpleQueue[T] = queue.SimpleQueue()
    for piece in pieces:
        waiting.put(piece)
    if len(workers) == 1:
        _work_through(waiting, workers[0])
        return

    tasks: list[Task[None]] = []
    try:
        for worker in workers:
            tasks.append(Task(partial(_work_through, waiting, worker)))
        _await_all(tasks)
    finally:
        stop(*tasks)


def _work_through(waiting: queue.SimpleQueue[T], worker: Callable[[T], None]) -> None:
    while True:
        jobs.check()
        try:
            piece = waiting.get_nowait()
        except queue.Empty:
            return
        worker(piece)


def _await_all(tasks: Sequence[Task[None]]) -> None:
    while tasks:
        tasks[0].wait(GLANCE)
        ended = [task for task in tasks if task.wait(0)]
        for task in ended:
            task.result()
        tasks = [task for task in tasks if task not in ended]
