"""Numba, with type signatures kept and compiled code cached on disk."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

from .kernel_cache import cache_folder

F = TypeVar("F", bound=Callable[..., Any])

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
