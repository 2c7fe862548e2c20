"""Settings from what people type, and back to a command."""

import difflib
import shlex
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any, get_args, get_origin

from pydantic import ConfigDict, TypeAdapter, ValidationError

from ..support import FlipqError
from .recipes import DEFAULTS
from .settings import BUDGET, Flags, Options, Settings, flag

NONE = "none"  # on a command line, for None or for an empty list
NO_BUDGET = dict.fromkeys(BUDGET)
KINDS = {bool: "on or off", int: "a whole number", float: "a number", str: "text"}
FINITE = ConfigDict(allow_inf_nan=False, coerce_numbers_to_str=True)


def checked(values: Flags) -> Settings:
    """Settings from plain values and the defaults, or one line that names the first bad flag."""
    if unknown := values.keys() - Settings.model_fields.keys():
        hint = " From Python, pass options={...}." if "option" in unknown else ""
        raise FlipqError(f"There is no setting {flag(min(unknown))}.{hint}")
    try:
        meant = {name: _meant(name, value) for name, value in values.items()}
        return Settings.model_validate(DEFAULTS | meant)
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
        values |= {"options": options} if "options" in values else {}
    return values


def _meant(name: str, value: Any) -> Any:
    """Accept slips that have one meaning: `none`, 1e6 for an int, or a name for a list."""
    kind = Settings.model_fields[name].annotation
    kinds = get_args(kind) or [kind]
    if name == "options" and not isinstance(value, Mapping):
        return _options_from_words(map(str, value if isinstance(value, tuple | list) else [value]))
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


def as_text(settings: Flags) -> str:
    """Settings as they are typed."""
    return shlex.join(word for name, value in settings.items() for word in as_words(name, value))


# An agent declares settings of its own as `options = {"bonus": 0.25}`.


def declared_options(agent: type) -> dict[str, Any]:
    """The options of this class and of those that it extends, with their defaults."""
    declared: dict[str, Any] = {}
    for base in reversed(agent.__mro__):
        declared |= vars(base).get("options", {})
    return declared


def _options_from_words(words: Iterable[str]) -> dict[str, str]:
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


def resolved_options(agent: str, declared: dict[str, Any], given: Options) -> Options:
    """Every option that can be stored: its default, or the given value in the default's type."""
    options = {name: value for name, value in declared.items() if _can_be_stored(name, value)}
    for name, value in given.items():
        if name not in options:
            raise FlipqError(_why_unknown(agent, name, declared, options))
        options[name] = _typed(name, value, declared[name])
    return options


def _can_be_stored(name: object, value: object) -> bool:
    with suppress(ValidationError):
        return bool(Settings.model_validate(DEFAULTS | {"options": {name: value}}))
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
