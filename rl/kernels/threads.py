"""Keeping Numba's threads to the number that torch has."""

import os
import threading

import numba
import torch

from ..support.compiled import is_forked

_latest = threading.local()  # each thread has its own count in Numba, and setting it is slow

if hasattr(os, "register_at_fork"):  # after a fork, torch would wait for threads that are gone
    os.register_at_fork(after_in_child=lambda: torch.set_num_threads(1))


def share_threads(most: int | None = None) -> None:
    """The next kernel gets as many as torch has now, which a run lowers on a busy machine."""
    if is_forked():  # its kernels use one thread
        return
    threads = torch.get_num_threads()
    wanted = min(most or threads, threads, numba.config.NUMBA_NUM_THREADS)
    if getattr(_latest, "count", 0) != wanted:
        numba.set_num_threads(wanted)
        _latest.count = wanted
    if torch.get_num_threads() != threads:  # starting Numba's pool resets the count that they share
        torch.set_num_threads(threads)
