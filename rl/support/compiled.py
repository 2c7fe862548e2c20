"""Numba, with type signatures kept, threads shared with torch, and compiled code cached on disk.

A compiled kernel includes the constants and kernels that it imports, but Numba checks only the
kernel's own file for changes. So each module's cache folder is named after a hash of every flipq
file that the module imports, directly or indirectly.
"""

import ast
import hashlib
import os
import platform
import shutil
import sys
import tempfile
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache, wraps
from pathlib import Path
from typing import Any, TypeVar, cast

import llvmlite.binding as llvm
import numba
import platformdirs
from numba.core import caching, typeinfer

from .errors import FlipqError, log
from .signals import signals_postponed

F = TypeVar("F", bound=Callable[..., Any])

prange: Callable[[int], range] = numba.prange
_first_process, _workqueue = os.getpid(), threading.Lock()
_latest = threading.local()  # each thread has its own count in Numba, and setting it is slow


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


def share_threads(most: int | None = None) -> None:
    """Give the next kernel as many threads as torch has, which a run lowers on a busy machine."""
    import torch

    if is_forked():  # its kernels use one thread
        return
    threads = torch.get_num_threads()
    wanted = min(most or threads, threads, numba.config.NUMBA_NUM_THREADS)
    if getattr(_latest, "count", 0) != wanted:
        numba.set_num_threads(wanted)
        _latest.count = wanted
    if torch.get_num_threads() != threads:  # starting Numba's pool resets the count that they share
        torch.set_num_threads(threads)


@signals_postponed()
def _dispatcher(function: Any, signature: object, folder: Path | None, options: Any) -> Any:
    """What `numba.njit(signature, cache=True)` does, but with our cache."""
    dispatcher = numba.njit(nogil=True, error_model="numpy", **options)(function)
    # A Ctrl-C that is raised in LLVM's bindings can be lost, or make them free memory twice.
    dispatcher.compile = signals_postponed()(dispatcher.compile)  # this also loads from the cache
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


@cache
def cache_folder(module: str) -> Path | None:
    """The folder for this module's kernels, or None if nothing can be cached."""
    root = _root()
    if root is None:
        return None
    file = Path(str(sys.modules[module].__file__)).absolute()
    home = root / f"{file.stem}-{_digest(os.fsencode(file) + _processor())}"
    folder = home / _digest(b"".join(source.read_bytes() for source in sorted(sources(file))))
    for outdated in set(home.glob("*")) - {folder}:
        shutil.rmtree(outdated, ignore_errors=True)
    return folder


def sources(file: Path) -> set[Path]:
    """This file, and all that it reaches through relative imports."""
    found, waiting = set(), [file]
    while waiting:
        if (source := waiting.pop()) not in found:
            found.add(source)
            waiting += _imports(source)
    return found


@cache
def _imports(file: Path) -> list[Path]:
    # In an editable install too, `flipq.models` is next to `flipq.rl`, so a relative import's dots
    # map directly to folders.
    modules = []
    for line in ast.parse(file.read_bytes()).body:
        if isinstance(line, ast.ImportFrom) and line.level:
            target = file.parents[line.level - 1].joinpath(*(line.module or "").split("."))
            for alias in line.names:
                submodule = target / f"{alias.name}.py"
                homes = submodule, target.with_suffix(".py"), target / "__init__.py"
                modules.append(next(home for home in homes if home.exists()))
    return modules


@cache
def _processor() -> bytes:
    """Machines that share a home folder may differ, and code for one can crash another."""
    name = os.environ.get("NUMBA_CPU_NAME") or llvm.get_host_cpu_name()
    with suppress(RuntimeError):  # on some systems, LLVM cannot list the features
        name += os.environ.get("NUMBA_CPU_FEATURES") or llvm.get_host_cpu_features().flatten()
    return f"{platform.machine()} {name}".encode()


@cache
def _root() -> Path | None:
    root = Path(os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir("flipq"))
    try:
        root.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=root).close()
    except OSError as error:
        log.warning(
            f"Cannot keep compiled code in {root} ({error.strerror}), so every start compiles it. "
            "Set NUMBA_CACHE_DIR to a folder that you can write to."
        )
        return None
    return root


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:12]
