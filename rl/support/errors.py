"""The errors and warnings that a user should see as one line, not as a traceback."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from packaging.requirements import Requirement
from safetensors import SafetensorError

log = logging.getLogger("flipq")


class FlipqError(Exception):
    """Something the user can put right. The message names the cause."""

    exit_status = 2


class TrainingError(FlipqError):
    """Training could not go on, though its input was valid. The last checkpoint is good."""

    exit_status = 1


class NotFiniteError(FlipqError):
    """A network gave NaN or infinity, so no move can be chosen from its values."""


class PersonLeftError(EOFError):
    """A person at the terminal has quit, or closed the input."""


class MisfitError(ValueError):
    """Stored weights do not fit the network that was built for them."""


def require_range(name: str, value: float, low: float, high: float) -> None:
    """Refuse a number outside its stated limits."""
    if not low <= value <= high:
        raise FlipqError(f"{name} must be from {low:,} to {high:,}, not {value}.")


def whole(name: str, value: Any) -> int:
    """6, 6.0 or "6" as an int."""
    with suppress(TypeError, ValueError, OverflowError):
        if not isinstance(value, bool) and float(value) == float(int(value)):
            return int(value)
    raise FlipqError(f"{name} must be a whole number, not {value!r}.")


def checked_number(name: str, value: Any, low: int, high: int) -> int:
    """A whole number within these limits."""
    require_range(name, number := whole(name, value), low, high)
    return number


def require_extra(what: str, extra: str, *libraries: str) -> None:
    """Refuse if one of these libraries is missing, or has a version that the extra rules out."""
    for need in map(Requirement, metadata.requires("flipq") or ()):
        wanted = need.name in libraries and need.marker and need.marker.evaluate({"extra": extra})
        if wanted and not (find_spec(need.name) and metadata.version(need.name) in need.specifier):
            advice = f'In the flipq folder, run: pip install ".[{extra}]"'
            raise FlipqError(f"{what} needs {need.name}{need.specifier}. {advice}")


class DamagedFileError(FlipqError):
    def __init__(self, path: Path, why: object) -> None:
        super().__init__(
            f"{path} is damaged, or not a flipq file: {str(why).splitlines()[0][:160]}."
        )


@contextmanager
def as_damage(path: Path) -> Iterator[None]:
    """Turn the errors that malformed content raises into a `DamagedFileError` for this file."""
    try:
        yield
    except KeyError as error:
        raise DamagedFileError(path, f"it has no {error}") from None
    except (ValueError, TypeError, IndexError, OverflowError, SafetensorError) as error:
        raise DamagedFileError(path, error) from None
