"""The file format of checkpoints and exports: safetensors, with a description in the metadata."""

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

from ..learning.flags import as_text
from ..learning.schedules import Progress
from ..support import FlipqError, State, as_damage, nest, unnest, usercode
from ..values.spec import ValuesSpec
from .migrations import FORMAT_VERSION, Metadata, completed, migrations_from

CHECKPOINT, EXPORT = "flipq-checkpoint", "flipq-export"
MAX_BYTES = 8 * 2**30

# Smaller exports have numbers in 16 bits, and large matrices of them in 8.
STEPS = "steps"  # the array "steps/NAME" holds the scale of each row of the matrix NAME
LARGE = 2**16  # elements; rounding a smaller matrix adds error and saves little space
LEVELS = np.iinfo(np.int8).max
TABLE = "q/table"  # the pattern network's. Its rows are added up, so a tiny row adds nothing.
LARGEST_ROWS = 0.1  # a share of the table. A row that is less than one of their steps is left out.


@dataclass(frozen=True)
class Description:
    kind: str
    spec: ValuesSpec  # playing needs only this; the other fields record the training
    progress: Progress
    settings: dict[str, Any]
    method: str  # such as "self-play"; see `Config.method`
    command: str


def encoded(description: Description, arrays: State) -> bytes:
    spec = description.spec
    arrays = {name: np.require(array, requirements="C") for name, array in arrays.items()}
    metadata = {
        "format": description.kind,
        "format_version": str(FORMAT_VERSION),
        "values": spec.model_dump_json(),
        "progress": json.dumps(asdict(description.progress)),
        "settings": json.dumps(description.settings),
        "method": description.method,
        "command": description.command,
        # These repeat the above, for a person who looks at the file.
        "game": usercode.short(spec.game),
        "board": str(spec.board),
        "agent": usercode.short(str(description.settings.get("agent", ""))),
        "model": usercode.short(spec.model) or "table",
        "network": usercode.short(spec.model) if usercode.is_own(spec.model) else "",
    }
    metadata["checksum"] = _checksum(metadata, arrays)
    content: bytes = safetensors.numpy.save(arrays, metadata)
    return content


def describe(path: Path) -> Description:
    """Read a file's description, without reading its arrays."""
    with _opened(path) as file:
        return _description(path, file.metadata() or {})


def load(path: Path) -> tuple[Description, State]:
    with _opened(path) as file:
        metadata = file.metadata() or {}
        description = _description(path, metadata)
        arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        if metadata["checksum"] != _checksum(metadata, arrays):
            raise ValueError("its checksum does not match")
        arrays = dequantised(arrays)
        _require_known(description, arrays)
        if not all_finite(arrays):
            raise ValueError("it holds values that are not finite")
        for step in migrations_from(int(metadata["format_version"]), path):
            arrays = step.arrays(arrays, description.settings)
        return description, arrays


def _require_known(description: Description, arrays: State) -> None:
    """The checksum of an older file does not cover the arrays' names and types."""
    prefixes = ("q/",) if description.kind == EXPORT else ("q/", "rank/", "past/", "recorded/")
    if unknown := [name for name in arrays if not name.startswith(prefixes)]:
        raise ValueError(f"it has the unknown array {unknown[0]!a}")
    if description.spec.kind == "table" and arrays["q/values"].dtype.kind != "f":
        raise ValueError("its values are not floating-point numbers")


def all_finite(arrays: State) -> bool:
    return all(np.isfinite(array).all() for array in arrays.values())


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    if not path.is_file():
        raise FlipqError(f"There is no file {path}.")
    if path.stat().st_size > MAX_BYTES:
        raise FlipqError(f"{path} is larger than the limit of {MAX_BYTES // 2**30} GiB.")
    with as_damage(path), safetensors.safe_open(path, "numpy") as file:
        yield file


def _description(path: Path, metadata: Metadata) -> Description:
    if metadata.get("format") not in (CHECKPOINT, EXPORT):
        raise ValueError("it does not describe itself as one")
    for step in migrations_from(int(metadata["format_version"]), path):
        metadata = step.metadata(metadata)
    spec = json.loads(metadata["values"])
    if isinstance(spec, dict) and (unknown := spec.keys() - ValuesSpec.model_fields.keys()):
        raise FlipqError(f"{path} needs {min(unknown)!r}, from a newer flipq. Upgrade flipq.")
    settings, command = completed(json.loads(metadata["settings"])), metadata["command"]
    if command.startswith("flipq train"):  # in today's flags, whichever it was written in
        command = f"flipq train {as_text(settings)}"
    return Description(
        kind=metadata["format"],
        spec=ValuesSpec.model_validate(spec),
        progress=TypeAdapter(Progress).validate_json(metadata["progress"]),
        settings=settings,
        method=metadata["method"],
        command=command,
    )


def _checksum(metadata: Metadata, arrays: State) -> str:
    """CRC-32 of the other metadata, then of the arrays' bytes, each in order of name.

    From version 5 on it also covers the metadata's names, and each array's name, type and shape.
    """
    described = {name: text for name, text in sorted(metadata.items()) if name != "checksum"}
    layout = [[name, arrays[name].dtype.name, arrays[name].shape] for name in sorted(arrays)]
    is_old = int(metadata["format_version"]) < 5
    head = "".join(described.values()) if is_old else json.dumps([described, layout])
    crc = zlib.crc32(head.encode())
    for name in sorted(arrays):
        crc = zlib.crc32(arrays[name].ravel().data, crc)
    return f"{crc:08x}"


def quantised(arrays: State) -> State:
    """Quantise each row of a large matrix to integers from -127 to 127, and a scale (its step).

    Many fillings of a line never come up in play. Their rows get a step of 0, and are not stored.
    """
    rounded, steps = {}, {}
    for name, array in arrays.items():
        if array.dtype.kind == "f" and array.ndim == 2 and array.size >= LARGE:
            largest = np.abs(array).max(axis=1)
            least = np.quantile(largest, 1 - LARGEST_ROWS) / LEVELS if name == TABLE else 0
            kept = largest >= least
            step = np.nextafter((largest / LEVELS).astype(np.float16), np.float16(np.inf))  # not 0
            steps[name] = (step * kept)[:, None]
            rounded[name] = np.rint(array[kept] / steps[name][kept]).astype(np.int8)
    return arrays | rounded | nest(STEPS, steps)


def dequantised(arrays: State) -> State:
    restored = dict(arrays)
    for name, steps in unnest(STEPS, arrays).items():
        rows = arrays[name]
        if rows.dtype != np.int8 or steps.dtype.kind != "f":
            raise ValueError(f"{name} or its steps have the wrong type")
        if rows.ndim != 2 or steps.shape[1:] != (1,) or np.count_nonzero(steps) != len(rows):
            raise ValueError(f"{name} does not have one step for each row")
        if len(rows) < LARGEST_ROWS / 2 * len(steps):  # or a small file could fill the memory
            raise ValueError(f"{name} has too few rows")
        del restored[f"{STEPS}/{name}"]
        kept = steps[:, 0] != 0
        restored[name] = np.zeros((len(steps), rows.shape[1]), np.float32)
        restored[name][kept] = rows * steps[kept].astype(np.float32)
    return restored
