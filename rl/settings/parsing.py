"""Settings from what people type, and back to a command."""

import shlex
from contextlib import suppress
from typing import Any, get_args, get_origin

from pydantic import ValidationError

from ..support.errors import FlipqError
from .fields import Flags, Settings, flag

NONE = "none"  # on a command line, for None or for an empty list


def checked(values: Flags) -> Settings:
    """Settings from plain values, or one line that names the first bad flag."""
    if unknown := values.keys() - Settings.model_fields.keys():
        raise FlipqError(f"There is no setting {flag(min(unknown))}.")
    try:
        return Settings.model_validate({name: _meant(name, values[name]) for name in values})
    except ValidationError as errors:
        error = errors.errors()[0]
        name, why = flag(str(error["loc"][0])), error["msg"].lower()
        raise FlipqError(f"{name} {error['input']!r}: {why}.") from None


def parsed(flags: Flags) -> Flags:
    """These flags alone, each checked and of its own type."""
    settings = checked(flags)
    return {name: getattr(settings, name) for name in flags}


def _meant(name: str, value: Any) -> Any:
    """Accept slips that have one meaning: `none`, 1e6 for an int, or a name for a list."""
    kind = Settings.model_fields[name].annotation
    kinds = get_args(kind) or [kind]
    if get_origin(kind) is tuple:
        names = [value] if isinstance(value, str) else value or []
        return () if names in ([NONE], (NONE,)) else names
    if isinstance(value, str) and value.lower() == NONE and type(None) in kinds:
        return None
    if isinstance(value, str) and int in kinds and "e" in value.lower():
        with suppress(ValueError):
            return float(value)
    return value


def as_words(name: str, value: Any) -> list[str]:
    """One setting as it is typed."""
    if isinstance(value, bool):
        return [flag(name if value else f"no_{name}")]
    items = value if isinstance(value, tuple | list) else [] if value is None else [value]
    return [word for item in items or [NONE] for word in (flag(name), str(item))]


def command_line(settings: Settings) -> str:
    """A command that names every setting, so that no later change of a preset can alter it."""
    words = ["flipq", "train", *as_words("preset", NONE)]
    for name, value in settings.model_dump().items():
        words += as_words(name, value)
    return shlex.join(words)
