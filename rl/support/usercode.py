"""Names into classes: those in a registry, and users' own, as FILE.py:Name or as objects.

A registry (`GAMES`, `MODELS`, `AGENTS` or `PLAYERS`) is a dict from a name to a class, or to its
path as "module:Class". A file is imported only when the user names it. A name that was read from a
run or an export goes through `supplied` first, which imports nothing.
"""

import difflib
import importlib.util
import inspect
import os
import pkgutil
import re
import sys
import traceback
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import chdir, suppress
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from types import ModuleType
from typing import Any, TypeVar

from .errors import FlipqError
from .helper_modules import import_beside

T = TypeVar("T")
REFERENCE = re.compile(r"(.+\.py)(?::(\w*))?", re.IGNORECASE)
# The folders of an absolute path, on any system. A command may have several such paths.
FOLDERS = re.compile(
    r"""(?<![^\s'"=:])(?:[A-Za-z]:[/\\]|\\\\|~?/(?!/))(?:[^/\\]*[^/\\\s'"=:][/\\])*(?=\S)"""
)

Registry = dict[str, Any]
Files = str | Path | Sequence[str | Path]

_modules: dict[Path, tuple[bytes, ModuleType]] = {}  # each with the source that it came from


@dataclass(frozen=True)
class Component:
    """A game, a network or an agent, and the name by which a stored file knows it."""

    name: str
    source: Any  # its class, or the path of a built-in one, whose import may take seconds
    built_in: str = ""  # the name of the built-in class that it is or extends

    @property
    def own_class(self) -> Any:
        """The user's class, or None for a built-in one."""
        return None if isinstance(self.source, str) else self.source

    def load(self) -> Any:
        return imported(self.source)


def find(registry: Registry, choice: object, flag: str, base: type | str) -> Component:
    """What the user chose with this flag. A bare FILE.py is the one subclass of `base` in it.

    A class is added to the registry as <Name>, so that this process can load what it trains.
    """
    built_in = {path: name for name, path in registry.items() if str(path).startswith("flipq.")}
    if isinstance(choice, str) and choice in registry:
        name, found = choice, registry[choice]
        if name in built_in.values():
            return Component(name, found, name)
    elif isinstance(choice, str | Path) and is_reference(choice):
        name, found = absolute(choice), load(choice, imported(base))
    elif callable(choice):
        listed = (name for name, kind in registry.items() if kind is choice)
        label = getattr(choice, "__name__", type(choice).__name__)
        name, found = next(listed, "") or name_object(choice, label, registry), choice
    else:
        names = ", ".join(name for name in registry if not is_object_name(name))
        raise FlipqError(
            f"Unknown {flag} {choice!r}. Choose from {names}, or name your own class as "
            "FILE.py:Name."
        )
    found = imported(found) if name in registry else found
    paths = (f"{each.__module__}:{each.__name__}" for each in getattr(found, "__mro__", ()))
    return Component(name, found, next(filter(None, map(built_in.get, paths)), ""))


def imported(source: Any) -> Any:
    """A class, from itself or from its path."""
    return pkgutil.resolve_name(source) if isinstance(source, str) else source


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


def short(name: str) -> str:
    """A name without the parts that may differ between machines or launches, such as its folder."""
    if is_object_name(name):
        return name[1:-1].partition(" #")[0]
    if not is_reference(name):
        return name
    file, inner = split(name)
    return f"{PureWindowsPath(file).name}:{inner}".removesuffix(":")  # either kind of slash


def anonymous(name: str) -> str:
    """A checksum in place of the folders: it tells two `mine.py` apart, and gives nothing away."""
    return FOLDERS.sub(lambda folders: f"{zlib.crc32(os.fsencode(folders[0])):08x}/", name)


def name_object(thing: object, label: str, known: dict[str, Any]) -> str:
    """Add `thing` to `known` as <label>, or as <label #2> if that name is taken."""
    name, number = f"<{label}>", 1
    while known.setdefault(name, thing) is not thing:
        number += 1
        name = f"<{label} #{number}>"
    return name


def supply(file: str | Path) -> ModuleType:
    """Import a file that the user has named. It is imported again if it has been edited."""
    path = Path(file).expanduser().resolve()
    if path.suffix.lower() != ".py" or not path.is_file():
        raise FlipqError(f"There is no Python file {file}.")
    source = path.read_bytes()
    import_beside(path)
    if path not in _modules or _modules[path][0] != source:
        name = f"flipq_user_{zlib.crc32(bytes(path)):08x}"
        module = sys.modules[name] = ModuleType(name)
        module.__file__, module.__spec__ = str(path), importlib.util.spec_from_loader(name, None)
        with chdir(Path.cwd()):  # the file may change it, and the user's other paths depend on it
            exec(compile(source, path, "exec"), vars(module))
        _modules[path] = source, module
    return _modules[path][1]


def supply_all(code: Files) -> None:
    for file in [code] if isinstance(code, str | os.PathLike) else code:
        supply(file)


def supplied_files() -> list[Path]:
    return list(_modules)


def load(reference: str | Path, base: type) -> Any:
    """What FILE.py:Name stands for. A bare FILE.py is the one subclass of `base` in it."""
    file, name = split(reference)
    module = supply(file)
    if name:
        if not hasattr(module, name):
            raise FlipqError(f"{file} defines no {name}.")
        return getattr(module, name)
    leaves = leaf_classes(module, base)
    if len(leaves) != 1:
        found = " and ".join(sorted(kind.__name__ for kind in leaves)) or "none"
        raise FlipqError(
            f"{file} must define one subclass of {base.__name__}, and has {found}. "
            f"Or name one, as {file.name}:Name."
        )
    return leaves[0]


def leaf_classes(module: ModuleType, base: type) -> list[type]:
    """The subclasses of `base` that a file defines, apart from those that it extends further."""
    defined = dict.fromkeys(
        kind
        for kind in vars(module).values()
        if isinstance(kind, type) and issubclass(kind, base) and kind.__module__ == module.__name__
    )
    return [kind for kind in defined if not defined.keys() & kind.__subclasses__()]


def call(
    function: Callable[..., T],
    needed: Sequence[object],
    offered: Sequence[object],
    keywords: dict[str, Any] | None = None,
) -> T:
    """Call a user's class with the `needed` arguments, adding the `offered` ones if required."""
    if missing := sorted(getattr(function, "__abstractmethods__", ())):
        raise FlipqError(f"{function.__name__} must define {' and '.join(missing)}.")
    signature = inspect.signature(function)
    for arguments in (needed, [*needed, *offered]):
        try:
            signature.bind(*arguments)
        except TypeError:
            continue
        return function(*arguments, **accepted(function, keywords or {}))
    raise FlipqError(
        f"{getattr(function, '__name__', function)}{signature} cannot be built from "
        f"the arguments {tuple(needed)} or {(*needed, *offered)}."
    )


def accepted(function: Callable[..., object], keywords: dict[str, Any]) -> dict[str, Any]:
    """The keywords that `function` has a parameter for. A subclass may set the others itself."""
    parameters = inspect.signature(function).parameters
    return {name: value for name, value in keywords.items() if name in parameters}


def supplied(name: str, registry: Registry, holder: object) -> str:
    """A name from the stored file `holder`, as the name of the code that the user has supplied."""
    if name in registry or not is_own(name):
        return name
    if is_object_name(name):
        inner, wanted = short(name), "FILE.py"
        files = [path for path, (_, module) in _modules.items() if hasattr(module, inner)]
    else:
        file, inner = split(name)
        wanted = PureWindowsPath(file).name
        files = [path for path in _modules if file in (path, Path(anonymous(str(path))))]
        files = files or [path for path in _modules if path.name == wanted]  # it may have moved
    if len(files) == 1:
        return f"{files[0]}:{inner}".removesuffix(":")
    if f"<{inner}>" in registry:
        return f"<{inner}>"
    if files:
        raise FlipqError(f"{holder} needs {short(name)}, and both {files[0]} and {files[1]} fit.")
    what = f"the custom network, game or agent {inner!r}" if is_object_name(name) else short(name)
    raise FlipqError(
        f"{holder} needs {what}, and a stored file never imports code. If you trust that code, "
        f"supply it with --code {wanted}; in Python, with code= or as a class, such as network=."
    )


def source_of(kind: object) -> str:
    """A class's methods and plain settings, as text. A notebook's class has no source file."""
    parts = []
    for name, value in vars(kind).items():
        with suppress(OSError):
            if inspect.isfunction(value):
                parts.append(inspect.getsource(value))
            elif isinstance(value, int | float | dict) and not name.startswith("_"):
                parts.append(f"{name} = {value}")
    return "\n".join(parts)


def misspellings(kind: type, known: Sequence[str]) -> Iterator[str]:
    """A message for each method that is never called, and is named nearly as one of `known` is."""
    bases = [base for base in kind.__mro__[:-1] if not base.__module__.startswith("flipq.")]
    own = {name: value for base in bases for name, value in vars(base).items()}
    methods = {name: value for name, value in own.items() if inspect.isfunction(value)}
    called = {name for method in methods.values() for name in method.__code__.co_names}
    called.discard("target")  # `self.target` is the target network, and hides such a method
    for name in sorted(methods.keys() - called - {*known}):
        for meant in difflib.get_close_matches(name.lower(), {*known} - own.keys(), 1, cutoff=0.8):
            yield f"{kind.__name__}.{name}() is never called. Did you mean {meant}()?"


def raised_in_own_code(error: BaseException) -> bool:
    """Whether a user's file is in the traceback. If so, the user should see the traceback."""
    frames = traceback.walk_tb(error.__traceback__)
    return any(frame.f_globals.get("__name__", "").startswith("flipq_user_") for frame, _ in frames)
