"""Keeping Numba's threads to the number that torch has."""

import numba
import torch


def share_threads(most: int | None = None) -> None:
    """The next kernel gets as many as torch has now, which a run lowers on a busy machine."""
    threads = torch.get_num_threads()
    numba.set_num_threads(min(most or threads, threads, numba.config.NUMBA_NUM_THREADS))
    if torch.get_num_threads() != threads:  # starting Numba's pool resets the count that they share
        torch.set_num_threads(threads)
