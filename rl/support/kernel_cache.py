"""Where compiled kernels are cached, so that a cached kernel is never out of date.

A compiled kernel includes the constants and kernels that it imports, but Numba checks only the
kernel's own file for changes. So each module's cache folder is named after a hash of every flipq
file that the module imports, directly or indirectly.
"""

import ast
import hashlib
import logging
import os
import platform
import shutil
import sys
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path

import llvmlite.binding as llvm
import platformdirs

log = logging.getLogger(__name__)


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
