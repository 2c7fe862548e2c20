"""Numba, with type signatures kept and compiled code cached on disk."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any, TypeVar, cast

import numba
import numpy as np

F = TypeVar("F", bound=Callable[..., Any])
T = TypeVar("T")

prange: Callable[[int], range] = numba.prange


def kernel(signature: str | None = None, **options: bool) -> Callable[[F], F]:
    """Compile a function. A recursive one needs a signature, or its cached copy crashes."""
    compile_ = numba.njit(signature, cache=True, nogil=True, error_model="numpy", **options)
    return cast(Callable[[F], F], compile_)


def interruptible(search: Callable[..., T], *arguments: object) -> T:
    """Run `search(*arguments, stop)` so that Ctrl-C, which kernels ignore, sets `stop[0]`."""
    stop = np.zeros(1, np.bool_)
    with ThreadPoolExecutor(1) as pool:
        try:
            future = pool.submit(search, *arguments, stop)
            while not future.done():
                wait([future], timeout=0.1)  # Windows cannot interrupt a wait without end
        finally:
            stop[0] = True
    return future.result()
