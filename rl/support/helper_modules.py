"""Keeping users' folders apart, so that `a/mine.py` and `b/mine.py` each get their own `common.py`.

Python knows one module of each name. So one folder is current at a time, and the modules that the
others have imported are put aside until their code imports again.
"""

import builtins
import os
import pkgutil
import sys
from pathlib import Path
from types import ModuleType
from typing import Any

NOT_USERS = (str(Path(__file__).parents[1]), str(Path(os.__file__).parent), "<")
SCRIPT_FOLDERS = ("", str(Path(sys.argv[0]).resolve().parent))

Modules = dict[str, ModuleType]

_usual_import = builtins.__import__
_folder_of: dict[str, Path] = {}  # for each file that has been imported
_put_aside: dict[Path, tuple[list[str], Modules]] = {}  # a folder's part of `sys.path`, and modules
_current: tuple[Path, set[str], Modules] | None = None  # as `_leave` takes them


def is_users_file(file: str) -> bool:
    """Neither flipq's nor a library's."""
    return not file.startswith(NOT_USERS) and "-packages" not in file


def import_beside(file: Path) -> None:
    """From now on, `import` finds the modules in this file's folder, and no other user's."""
    global _current
    folder = _folder_of.setdefault(str(file), file.parent)
    if _current and _current[0] == folder:
        return
    if _current:
        _leave(*_current)
    own = {module.name for module in pkgutil.iter_modules([str(folder)])}
    hidden = _take({name for name, path in _loaded() if name in own and folder not in path.parents})
    _current = folder, {*sys.modules, *sys.path}, hidden
    paths, modules = _put_aside.get(folder, ([], {}))
    sys.modules.update(modules)
    # After the libraries, so that a `random.py` cannot hide Python's, but before the script's.
    sys.path.extend(path for path in {str(folder), *paths} if path not in sys.path)
    sys.path.sort(key=lambda path: path in SCRIPT_FOLDERS and Path(path).resolve() != folder)


def imported_by(file: Path) -> list[Path]:
    """The user's modules that a loaded file imports at its top, and those that they import."""
    import_beside(file)
    files, sources = [file], [(name, path) for name, path in _loaded() if path.suffix == ".py"]
    for each in files:
        names = {name.split(".")[0] for name in compile(each.read_bytes(), each, "exec").co_names}
        files += sorted({path for name, path in sources if name in names} - {*files})
    return files[1:]


def _leave(folder: Path, before: set[str], hidden: Modules) -> None:
    """`before` has the modules and paths that were there before it. It hid those in `hidden`."""
    places = {path: Path(path).resolve() for path in sys.path if path not in SCRIPT_FOLDERS}
    within = {p: folder if p in before else folder.parent for p in places}  # it may add `..`
    paths = [p for p in places if is_users_file(p) and places[p].is_relative_to(within[p])]
    roots = {folder, *map(places.get, paths)}
    own = {name for name, path in _loaded() if name not in before and roots & {*path.parents}}
    _folder_of.update((str(path), folder) for name, path in _loaded() if name in own)
    _put_aside[folder] = paths, _take(own)
    sys.path[:] = [path for path in sys.path if path not in paths]
    sys.modules.update(hidden)
    builtins.__import__ = _import


def _import(name: str, globals: Any = None, *arguments: Any, **keywords: Any) -> ModuleType:
    """For an `import` inside a function, which may run long after its file was loaded."""
    if globals and globals.get("__file__") in _folder_of:
        import_beside(Path(globals["__file__"]))
    return _usual_import(name, globals, *arguments, **keywords)


def _loaded() -> list[tuple[str, Path]]:
    """The file of each module that is a user's, with the name of its top-level package."""
    modules = sys.modules.copy().items()
    files = {name: getattr(module, "__dict__", {}).get("__file__") for name, module in modules}
    return [
        (name.partition(".")[0], Path(file))
        for name, file in files.items()
        if isinstance(file, str) and is_users_file(file) and not name.startswith(("flipq", "__"))
    ]


def _take(packages: set[str]) -> Modules:
    names = [name for name in sys.modules.copy() if name.partition(".")[0] in packages]
    return {name: sys.modules.pop(name) for name in names}
