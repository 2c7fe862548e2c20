"""Numba, with type signatures kept and compiled code cached on disk."""

import logging
import os
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache, wraps
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import caching, typeinfer

from .errors import FlipqError
from .kernel_cache import cache_folder

F = TypeVar("F", bound=Callable[..., Any])

prange: Callable[[int], range] = numba.prange
log = logging.getLogger(__name__)
_first_process, _workqueue = os.getpid(), threading.Lock()


def kernel(signature: object = None, **options: object) -> Callable[[F], F]:
    """Compile a function. A recursive one needs a signature, or its cached copy crashes."""
    if numba.config.DISABLE_JIT:
        raise FlipqError("NUMBA_DISABLE_JIT is set, but flipq's kernels must compile. Unset it.")

    def compiled(function: F) -> F:
        folder = cache_folder(function.__module__)
        dispatcher = _dispatcher(function, signature, folder, options)
        if not options.get("parallel"):
            return cast(F, dispatcher)
        one_thread = options | {"parallel": False}
        serial = _dispatcher(function, None, folder and folder / "serial", one_thread)
        return cast(F, wraps(function)(_safely_parallel(dispatcher, serial)))

    return compiled


def is_forked() -> bool:
    """A process that was forked has none of its parent's threads, though OpenMP thinks it has."""
    return os.getpid() != _first_process


def _dispatcher(function: Any, signature: object, folder: Path | None, options: Any) -> Any:
    """What `numba.njit(signature, cache=True)` does, but with our cache."""
    dispatcher = numba.njit(nogil=True, error_model="numpy", **options)(function)
    if folder:
        usual, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
        try:
            dispatcher._cache = _RepairingCache(function)
        finally:
            numba.config.CACHE_DIR = usual
    if signature:
        with typeinfer.register_dispatcher(dispatcher):  # so that it can call itself
            dispatcher.compile(signature)
        dispatcher.disable_compile()
    return dispatcher


def _safely_parallel(parallel: Any, serial: Any) -> Callable[..., Any]:
    """Numba aborts if a forked process uses OpenMP, or two threads use its `workqueue` at once."""

    def call(*arguments: Any) -> Any:
        if is_forked():
            return serial(*arguments)
        if _takes_several_threads():
            return parallel(*arguments)
        with _workqueue:
            return parallel(*arguments)

    return call


def _takes_several_threads() -> bool:
    with suppress(ValueError):  # no layer has been chosen yet
        return bool(numba.threading_layer() != "workqueue")
    return False


class _RepairingCache(caching.FunctionCache):  # type: ignore[misc]
    """A power cut or a full disk can leave a cached file empty or cut short."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            return super().load_overload(signature, context)
        except Exception:  # unpickling a damaged file can raise anything
            _say_damaged()
            self.flush()
            return None


@cache
def _say_damaged() -> None:
    log.warning("Some cached kernels were damaged, so they are compiled again.")
