"""Running tasks in parallel, in processes that save and stop when their parent stops."""

import _thread
import logging
import multiprocessing.connection
import os
import signal
import threading
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ProcessPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from multiprocessing.connection import Connection
from pathlib import Path
from typing import TypeVar

from ..runs.signals import leave
from ..support import usercode
from ..support.errors import FlipqError, TrainingError

K = TypeVar("K")
T = TypeVar("T")

_busy, _stop_requested = threading.Lock(), threading.Event()  # a worker's state


class Workers:
    """`count` processes. With a count of 1, the tasks are done in this one."""

    def __init__(self, count: int) -> None:
        context = multiprocessing.get_context("spawn")  # torch's threads do not survive a fork
        # Nothing is sent on this pipe. The workers stop when it closes, which also happens if their
        # parent is killed.
        self.worker_end, self.parent_end = context.Pipe(duplex=False)
        self.count, self.pool = count, None
        if count > 1:
            initargs = self.worker_end, usercode.supplied_files()
            self.pool = ProcessPoolExecutor(count, context, _prepare, initargs)

    def finish(self, tasks: Mapping[K, Callable[[], T]]) -> Iterator[tuple[K, T]]:
        """Run the tasks, and yield each one's key and result as it finishes."""
        if self.pool is None:
            for key, task in tasks.items():
                yield key, task()
            return
        with _children_ignore_sigint():
            waiting = {self.pool.submit(_perform, task): key for key, task in tasks.items()}
        try:
            for future in as_completed(waiting):
                yield waiting[future], future.result()
        except BrokenProcessPool:
            raise TrainingError(
                "A training process was killed, perhaps for lack of memory. "
                "Run the command again to go on, with a lower --jobs."
            ) from None

    def close(self) -> None:
        """Ask every task to stop, and wait until they have saved."""
        self.parent_end.close()
        if self.pool:
            self.pool.shutdown(cancel_futures=True)
        self.worker_end.close()


@contextmanager
def _children_ignore_sigint() -> Iterator[None]:
    """Processes started here ignore Ctrl-C, which would make each print a traceback."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)


def _prepare(worker_end: Connection, code: list[Path]) -> None:
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    logging.basicConfig(format="%(message)s")
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # on Windows, a process does not inherit that
    signal.signal(signal.SIGTERM, _stop)
    threading.Thread(target=_watch_parent, args=[worker_end], daemon=True).start()
    for file in code:
        usercode.supply(file)


def _perform(task: Callable[[], T]) -> T:
    with _busy:
        if _stop_requested.is_set():
            leave(signal.SIGTERM)
        try:
            return task()
        except FlipqError as error:  # a subclass with arguments of its own would not unpickle
            kind = TrainingError if isinstance(error, TrainingError) else FlipqError
            raise kind(str(error)) from None
        except Exception as error:
            if usercode.raised_in_own_code(error):  # only a traceback's text reaches the parent
                raise RuntimeError(f"Your code raised {error!r}, as shown above.") from error
            raise


def _stop(number: int, frame: object) -> None:
    """Exit if a task is running. During training, the run's own handler is used: it saves first."""
    if _busy.locked():
        leave(number)


def _watch_parent(worker_end: Connection) -> None:
    multiprocessing.connection.wait([worker_end])
    _stop_requested.set()
    _thread.interrupt_main(signal.SIGTERM)
    if parent := multiprocessing.parent_process():
        parent.join()  # this returns only if the parent dies without ending its workers
    with _busy:
        os._exit(1)
