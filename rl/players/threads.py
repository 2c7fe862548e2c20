"""Thinking in other threads, in a way that can be called off."""

import ctypes
import math
import queue
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future, wait
from typing import Generic, TypeVar

T = TypeVar("T")
GLANCE = 0.05  # seconds; a longer wait would be deaf to an interruption
PATIENCE = 0.4  # for an interrupted thread to unwind


class Task(Generic[T]):
    """Work that starts at once, in a thread that cannot keep the program from ending."""

    def __init__(self, work: Callable[[], T]) -> None:
        self._outcome: Future[T] = Future()
        self._lock = threading.Lock()
        self._working = self._called_off = False
        self._thread = threading.Thread(target=self._run, args=[work], daemon=True)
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

    def interrupt(self) -> None:
        """Raise KeyboardInterrupt in the thread, as Ctrl-C does in the main one.

        So whatever stops at Ctrl-C stops here too, a user's own player included.
        """
        with self._lock:
            if self._working and not self._called_off:
                ctypes.pythonapi.PyThreadState_SetAsyncExc(
                    ctypes.c_ulong(self._thread.ident or 0), ctypes.py_object(KeyboardInterrupt)
                )
            self._called_off = True

    def _run(self, work: Callable[[], T]) -> None:
        try:
            self._mark(working=True)
            try:
                value = work()
            finally:
                self._mark(working=False)
        except BaseException as error:
            self._outcome.set_exception(error)
        else:
            self._outcome.set_result(value)

    def _mark(self, working: bool) -> None:
        """Between the two marks, and only there, an interruption may strike."""
        with self._lock:
            self._working = working
            if working and self._called_off:
                raise KeyboardInterrupt


def stop(*tasks: Task[T]) -> None:
    """Interrupt those that are still at work, and give them a moment to unwind."""
    deadline = time.monotonic() + PATIENCE
    for task in tasks:
        task.interrupt()
    for task in tasks:
        task.wait(deadline - time.monotonic())


def share_out(pieces: Iterable[T], workers: Sequence[Callable[[T], None]]) -> None:
    """Each worker takes the next piece whenever it is free. The first failure stops them all."""
    if len(workers) == 1:
        for piece in pieces:
            workers[0](piece)
        return

    waiting: queue.SimpleQueue[T] = queue.SimpleQueue()
    for piece in pieces:
        waiting.put(piece)

    def start(worker: Callable[[T], None]) -> Task[None]:
        return Task(lambda: _work_through(waiting, worker))

    tasks: list[Task[None]] = []
    try:
        tasks.extend(map(start, workers))
        _await_all(tasks)
    finally:
        stop(*tasks)


def _work_through(waiting: queue.SimpleQueue[T], worker: Callable[[T], None]) -> None:
    while True:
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
