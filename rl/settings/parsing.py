"""Settings from what people type, and back to a command."""

import shlex
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, get_args, get_origin

from pydantic import ValidationError

from ..support.errors import FlipqError
from .fields import BUDGET, Flags, Settings, flag
from .options import from_words

NONE = "none"  # on a command line, for None or for an empty list
NO_BUDGET = dict.fromkeys(BUDGET)


def checked(values: Flags) -> Settings:
    """Settings from plain values, or one line that names the first bad flag."""
    if unknown := values.keys() - Settings.model_fields.keys():
        hint = " From Python, pass options={...}." if "option" in unknown else ""
        raise FlipqError(f"There is no setting {flag(min(unknown))}.{hint}")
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


def merged(*layers: Flags) -> Flags:
    """Each layer overrides those before it, and so does each of its options.

    A budget of either kind replaces the one before.
    """
    values: Flags = {}
    for layer in layers:
        options = values.get("options", {}) | layer.get("options", {})
        values |= (NO_BUDGET if any(layer.get(name) for name in BUDGET) else {}) | layer
        values |= {"options": options} if options else {}
    return values


def _meant(name: str, value: Any) -> Any:
    """Accept slips that have one meaning: `none`, 1e6 for an int, or a name for a list."""
    kind = Settings.model_fields[name].annotation
    kinds = get_args(kind) or [kind]
    if name == "options" and not isinstance(value, Mapping):
        return from_words(map(str, value if isinstance(value, tuple | list) else [value]))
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
    if isinstance(value, dict):
        return [word for item in value.items() for word in (flag(name), "{}={}".format(*item))]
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
