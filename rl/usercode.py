"""Users' own games, networks, agents and players, named as FILE.py:Name.

A file is imported only when the user names it. A name that was read from a run or an export goes
through `supplied` first, which imports nothing.
"""

import importlib.util
import inspect
import re
import sys
import traceback
import zlib
from collections.abc import Callable
from pathlib import Path, PureWindowsPath
from types import ModuleType
from typing import Any, TypeVar

from .errors import FlipqError

T = TypeVar("T")
REFERENCE = re.compile(r"(.+\.py)(?::(\w*))?", re.IGNORECASE)

_modules: dict[Path, tuple[bytes, ModuleType]] = {}  # each with the source that it came from
_classes: dict[str, type] = {}  # those passed as objects, by the names that they were given


def is_reference(name: object) -> bool:
    return isinstance(name, str | Path) and bool(REFERENCE.fullmatch(str(name)))


def is_object_name(name: str) -> bool:
    return name.startswith("<") and name.endswith(">")


def is_own(name: str) -> bool:
    """Whether a name stands for a user's code, in a file or in memory."""
    return is_reference(name) or is_object_name(name)


def split(reference: str | Path) -> tuple[Path, str]:
    """(the file, the name in it or "")."""
    parts = REFERENCE.fullmatch(str(reference))
    assert parts
    return Path(parts[1]).expanduser(), parts[2] or ""


def absolute(reference: str | Path) -> str:
    file, name = split(reference)
    return f"{file.resolve()}:{name}".removesuffix(":")


def name_class(kind: type) -> str:
    """A name that stands for this class for as long as the process lives."""
    _classes[f"<{kind.__name__}>"] = kind
    return f"<{kind.__name__}>"


def supply(file: str | Path) -> ModuleType:
    """Import a file that the user has named; again, if it has been edited."""
    path = Path(file).expanduser().resolve()
    if path.suffix.lower() != ".py" or not path.is_file():
        raise FlipqError(f"There is no Python file {file}.")
    source = path.read_bytes()
    if path not in _modules or _modules[path][0] != source:
        name = f"flipq_user_{zlib.crc32(bytes(path)):08x}"
        module = sys.modules[name] = ModuleType(name)
        module.__file__, module.__spec__ = str(path), importlib.util.spec_from_loader(name, None)
        if str(path.parent) not in sys.path:
            sys.path.append(str(path.parent))  # last, so that a `random.py` there hides nothing
        exec(compile(source, path, "exec"), vars(module))
        _modules[path] = source, module
    return _modules[path][1]


def load(reference: str | Path, base: type) -> Any:
    """What the user's name stands for. A bare FILE.py is the one subclass of `base` in it."""
    if is_object_name(str(reference)):
        return _classes[supplied(str(reference))]
    file, name = split(reference)
    module = supply(file)
    if name:
        if not hasattr(module, name):
            raise FlipqError(f"{file} defines no {name}.")
        return getattr(module, name)
    defined = {
        kind
        for kind in vars(module).values()
        if isinstance(kind, type) and issubclass(kind, base) and kind.__module__ == module.__name__
    }
    leaves = [kind for kind in defined if not defined.intersection(kind.__subclasses__())]
    if len(leaves) != 1:
        found = " and ".join(sorted(kind.__name__ for kind in leaves)) or "none"
        raise FlipqError(
            f"{file} must define one subclass of {base.__name__}, and has {found}. "
            f"Or name one, as {file.name}:Name."
        )
    return leaves[0]


def load_class(reference: str, base: type[T]) -> type[T]:
    kind = load(reference, base)
    if not (isinstance(kind, type) and issubclass(kind, base)):
        raise FlipqError(f"{reference} must be a subclass of {base.__name__}.")
    return kind


def call(function: Callable[..., T], needed: tuple[object, ...], offered: tuple[object, ...]) -> T:
    """Call a user's class with the `offered` arguments too, if it cannot do without them."""
    try:
        inspect.signature(function).bind(*needed)
    except TypeError:
        return function(*needed, *offered)
    return function(*needed)


def supplied(name: str, holder: object = "This") -> str:
    """A stored name, pointed at the file of that name that the user has supplied."""
    if is_object_name(name) and name not in _classes:
        raise FlipqError(f"{holder} needs the class {name[1:-1]}. Pass it again, from Python.")
    if not is_reference(name):
        return name
    file, inner = split(name)
    wanted = PureWindowsPath(file).name  # which splits at either kind of slash
    paths = [file] if file in _modules else [path for path in _modules if path.name == wanted]
    if len(paths) != 1:
        short = f"{wanted}:{inner}".removesuffix(":")
        raise FlipqError(
            f"{holder} needs {short}, and a stored file never imports code. "
            f"If you trust that code, supply it with --code {wanted}."
        )
    return f"{paths[0]}:{inner}".removesuffix(":")


def raised_in_own_code(error: BaseException) -> bool:
    """Whether a user's file is in the traceback, which they should then see."""
    frames = traceback.walk_tb(error.__traceback__)
    return any(frame.f_globals.get("__name__", "").startswith("flipq_user_") for frame, _ in frames)
