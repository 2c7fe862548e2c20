"""Keeping Numba's threads to the number that torch has."""

import threading

import numba
import torch

_latest = threading.local()  # each thread has its own count in Numba, and setting it is slow


def share_threads(most: int | None = None) -> None:
    """The next kernel gets as many as torch has now, which a run lowers on a busy machine."""
    threads = torch.get_num_threads()
    wanted = min(most or threads, threads, numba.config.NUMBA_NUM_THREADS)
    if getattr(_latest, "count", 0) != wanted:
        numba.set_num_threads(wanted)
        _latest.count = wanted
    if torch.get_num_threads() != threads:  # starting Numba's pool resets the count that they share
        torch.set_num_threads(threads)
