"""Numba, with type signatures kept and compiled code cached on disk."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any, TypeVar, cast

import numba
import numpy as np

from . import jobs
from .kernel_cache import cache_folder

F = TypeVar("F", bound=Callable[..., Any])
T = TypeVar("T")

prange: Callable[[int], range] = numba.prange


def kernel(signature: object = None, **options: object) -> Callable[[F], F]:
    """Compile a function. A recursive one needs a signature, or its cached copy crashes."""

    def compiled(function: F) -> F:
        usual, folder = numba.config.CACHE_DIR, cache_folder(function.__module__)
        numba.config.CACHE_DIR = str(folder or "")  # read once, as a function is decorated
        try:
            jit = numba.njit(
                signature, cache=bool(folder), nogil=True, error_model="numpy", **options
            )
            return cast(F, jit(function))
        finally:
            numba.config.CACHE_DIR = usual

    return compiled


def interruptible(search: Callable[..., T], *arguments: object) -> T:
    """Run `search(*arguments, stop)` so that Ctrl-C, which kernels ignore, sets `stop[0]`."""
    stop = np.zeros(1, np.bool_)
    with ThreadPoolExecutor(1) as pool:
        try:
            future = pool.submit(search, *arguments, stop)
            while not future.done():
                jobs.check()
                wait([future], timeout=0.1)  # Windows cannot interrupt a wait without end
        finally:
            stop[0] = True
    return future.result()
