"""The error for a stored file that is damaged."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from safetensors import SafetensorError

from ..support.errors import FlipqError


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
