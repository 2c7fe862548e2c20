"""Finding learned values, in a run, an export or the package, and exporting them."""

from collections.abc import Callable
from dataclasses import replace
from importlib import resources
from pathlib import Path
from typing import TypeVar

from ..games import Game
from ..support.arrays import State, nest, unnest
from ..support.atomic import write_atomically
from ..support.errors import FlipqError
from . import rounding, tensorfile
from .folder import RunFolder

T = TypeVar("T")
PRETRAINED = "pretrained"
SUFFIX = ".safetensors"


def locate(name: str, game: Game) -> Path:
    """The path that a name stands for. `pretrained` has a file for each board."""
    if name != PRETRAINED:
        return Path(name).expanduser()
    file = f"{game.name}-{game.columns}x{game.rows}{SUFFIX}"
    path = Path(str(resources.files("flipq.pretrained") / file))
    if not path.is_file():
        raise FlipqError(f"There is no pretrained player for {game}.")
    return path


def read(path: Path, reader: Callable[[Path], T]) -> T:
    """Call `reader` on an export, or on a run's newest undamaged checkpoint."""
    if not path.exists():
        raise FlipqError(f"There is no run or export at {path}.")
    found = RunFolder(path).read_checkpoint(reader) if path.is_dir() else reader(path)
    if found is None:
        raise FlipqError(f"{path} holds no checkpoint.")
    return found


def encoded_export(description: tensorfile.Description, values: State) -> bytes:
    return tensorfile.encoded(_as_export(description), nest("q", values))


def _as_export(description: tensorfile.Description) -> tensorfile.Description:
    return replace(description, kind=tensorfile.EXPORT)


def export(run: str | Path, file: str | Path, *, half: bool = False, small: bool = False) -> Path:
    """Write a run's player as one file. `half` stores float16; `small` rounds further still."""
    target = Path(file)
    if target.suffix.lower() != SUFFIX:
        raise FlipqError(f"The name of an export must end in {SUFFIX} or .onnx, unlike {target}.")
    description, arrays = read(Path(run), tensorfile.load)
    if target.exists() and not _is_export(target):
        raise FlipqError(f"{target} exists and is not an export. Choose another name.")
    values = nest("q", unnest("q", arrays))
    if small:
        values = rounding.quantised(values)
    if half or small:
        values = rounding.halved(values)
    write_atomically(target, tensorfile.encoded(_as_export(description), values))
    return target


def _is_export(path: Path) -> bool:
    try:
        return tensorfile.describe(path).kind == tensorfile.EXPORT
    except FlipqError:
        return False
