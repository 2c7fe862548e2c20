"""The one file format of checkpoints and exports: safetensors that describe themselves."""

import json
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from pydantic import TypeAdapter

from ..arrays import State
from ..errors import FlipqError
from ..learning.schedules import Progress
from ..recipes import command_line
from ..settings import Settings
from .atomic import write_atomically

FORMAT_VERSION = 1
CHECKPOINT, EXPORT = "flipq-checkpoint", "flipq-export"
MAX_BYTES = 8 * 2**30


class DamagedFileError(FlipqError):
    def __init__(self, path: Path, why: object) -> None:
        super().__init__(
            f"{path} is damaged, or not a flipq file: {str(why).splitlines()[0][:120]}."
        )


@dataclass(frozen=True)
class Description:
    kind: str
    settings: Settings
    progress: Progress
    network: str = ""  # the name of a custom network's class


def require_known_version(path: Path, version: int) -> None:
    if version > FORMAT_VERSION:
        raise FlipqError(
            f"{path} has format version {version}, newer than this flipq reads "
            f"({FORMAT_VERSION}). Upgrade flipq."
        )


def save(path: Path, description: Description, arrays: State, previous: Path | None = None) -> None:
    settings = description.settings
    arrays = {name: np.require(array, requirements="C") for name, array in arrays.items()}
    against = f"play against {settings.opponent}" if settings.opponent else "self-play"
    metadata = {
        "format": description.kind,
        "format_version": str(FORMAT_VERSION),
        "game": settings.game,
        "board": str(settings.board),
        "agent": settings.agent,
        "model": settings.model if settings.agent == "dqn" else "table",
        "network": description.network,
        "method": "planning" if settings.agent == "sweep" else against,
        "command": command_line(settings),
        "settings": settings.model_dump_json(),
        "progress": json.dumps(asdict(description.progress)),
    }
    metadata["checksum"] = _checksum(metadata, arrays)
    write_atomically(path, safetensors.numpy.save(arrays, metadata), previous)


def describe(path: Path) -> Description:
    """What a file says of itself, without reading its arrays."""
    with _opened(path) as file:
        return _description(path, file.metadata() or {})


def load(path: Path) -> tuple[Description, State]:
    with _opened(path) as file:
        metadata = file.metadata() or {}
        description = _description(path, metadata)
        arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        if metadata["checksum"] != _checksum(metadata, arrays):
            raise ValueError("its checksum does not match")
        if not all_finite(arrays):
            raise ValueError("it holds values that are not finite")
        return description, arrays


def all_finite(arrays: State) -> bool:
    return all(np.isfinite(array).all() for array in arrays.values())


@contextmanager
def blaming(path: Path) -> Iterator[None]:
    """Report content that does not fit together as damage to this file."""
    try:
        yield
    except KeyError as error:
        raise DamagedFileError(path, f"it has no {error}") from None
    except (ValueError, TypeError, IndexError, safetensors.SafetensorError) as error:
        raise DamagedFileError(path, error) from None


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    if not path.is_file():
        raise FlipqError(f"There is no file {path}.")
    if path.stat().st_size > MAX_BYTES:
        raise FlipqError(f"{path} is larger than the limit of {MAX_BYTES // 2**30} GiB.")
    with blaming(path), safetensors.safe_open(path, "numpy") as file:
        yield file


def _description(path: Path, metadata: dict[str, str]) -> Description:
    if metadata.get("format") not in (CHECKPOINT, EXPORT):
        raise ValueError("it does not describe itself as one")
    require_known_version(path, int(metadata["format_version"]))
    settings = Settings.model_validate_json(metadata["settings"])
    progress = TypeAdapter(Progress).validate_json(metadata["progress"])
    return Description(metadata["format"], settings, progress, metadata["network"])


def _checksum(metadata: dict[str, str], arrays: State) -> str:
    """CRC-32 of the other metadata's values, then of the arrays' bytes, each in order of name."""
    crc = zlib.crc32("".join(v for k, v in sorted(metadata.items()) if k != "checksum").encode())
    for name in sorted(arrays):
        crc = zlib.crc32(arrays[name].ravel().data, crc)
    return f"{crc:08x}"
