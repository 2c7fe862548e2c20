"""The errors that a user should see as one line, not as a traceback."""

from contextlib import suppress
from typing import Any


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
