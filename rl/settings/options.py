"""An agent's own settings. It declares them as `options = {"bonus": 0.25}`."""

import difflib
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from pydantic import ConfigDict, TypeAdapter, ValidationError

from ..support.errors import FlipqError
from .fields import Options, Settings, flag

KINDS = {bool: "on or off", int: "a whole number", float: "a number", str: "text"}
FINITE = ConfigDict(allow_inf_nan=False, coerce_numbers_to_str=True)


def declared_by(agent: type) -> dict[str, Any]:
    """The options of this class and of those that it extends, with their defaults."""
    declared: dict[str, Any] = {}
    for base in reversed(agent.__mro__):
        if isinstance(own := vars(base).get("options"), dict):
            declared |= own
    return declared


def from_words(words: Iterable[str]) -> dict[str, str]:
    """`--option` flags, each NAME=VALUE."""
    options: dict[str, str] = {}
    for word in words:
        name, equals, value = map(str.strip, word.partition("="))
        if not (name and equals):
            raise FlipqError(f"--option {word!r} must be NAME=VALUE, as in bonus=0.5.")
        if name in options:
            raise FlipqError(f"--option {name} is given twice.")
        options[name] = value
    return options


def resolved(agent: str, declared: dict[str, Any], given: Options) -> Options:
    """Every option that can be stored: its default, or the given value in the default's type."""
    options = {name: value for name, value in declared.items() if _can_be_stored(name, value)}
    for name, value in given.items():
        if name not in options:
            raise FlipqError(_why_unknown(agent, name, declared, options))
        options[name] = _typed(name, value, declared[name])
    return options


def _can_be_stored(name: object, value: object) -> bool:
    with suppress(ValidationError):
        return bool(Settings.model_validate({"options": {name: value}}))
    return False


def _typed(name: str, value: Any, default: object) -> Any:
    """An option whose default is None takes a number if the text is one, and else the text."""
    if default is None and str(value).lower() == "none":
        return None
    if default is None and not isinstance(value, str):
        return value
    kinds = [int, float, str] if default is None else [k for k in KINDS if isinstance(default, k)]
    for kind in kinds if default is None else kinds[:1]:
        with suppress(ValidationError):
            return TypeAdapter(kind, config=FINITE).validate_python(value)
    raise FlipqError(
        f"--option {name}={value} must be {KINDS[kinds[0]]}, as its default, {default!r}, is."
    )


def _why_unknown(agent: str, name: str, declared: dict[str, Any], options: Options) -> str:
    if name in declared:
        return f"--option {name} cannot be set: its default is not a number, a switch or text."
    own = f"Its options are {', '.join(options)}." if options else "It declares no `options`."
    alike = difflib.get_close_matches(name, Settings.model_fields, 1)
    hint = f" Did you mean {flag(alike[0])}?" if alike else ""
    if name in Settings.model_fields:
        return f"{agent} has no option {name!r}. {own} That setting is {flag(name)}."
    return f"{agent} has no option {name!r}, and there is no {flag(name)}. {own}{hint}"
