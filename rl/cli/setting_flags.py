"""One flag for each setting. Their text goes to the settings as it is, to be checked there."""

import shlex
from typing import Any, Literal, get_args, get_origin

import click
from pydantic.fields import FieldInfo

from ..errors import FlipqError
from ..settings import Flags, Settings, flag, parsed
from .options import Command

METAVARS: dict[object, str] = {int: "N", float: "X"}


def setting_options() -> list[click.Option]:
    return [_option(name, field) for name, field in Settings.model_fields.items()]


def given_settings(values: dict[str, Any]) -> Flags:
    """Of what `setting_options` parsed, the flags that were given."""
    return parsed({name: value for name, value in values.items() if value not in (None, ())})


def parse_settings(text: str) -> Flags:
    """The settings in a string of flags."""
    parser = Command("train", params=list(setting_options()), add_help_option=False)
    try:
        return given_settings(parser.make_context("train", shlex.split(text)).params)
    except click.UsageError as error:
        raise FlipqError(error.format_message()) from None
    except ValueError as error:  # an open quotation mark
        raise FlipqError(f"{error}.") from None


def _option(name: str, field: FieldInfo) -> click.Option:
    kind, help_ = field.annotation, str(field.description)
    if field.default is not None and not help_.endswith(")"):  # or it says what is usual itself
        help_ += f" ({field.default})"
    if kind is bool:
        return click.Option([f"{flag(name)}/{flag('no_' + name)}"], default=None, help=help_)
    if get_origin(kind) is Literal:
        return click.Option([flag(name)], type=click.Choice(get_args(kind)), help=help_)
    metavar = METAVARS.get((get_args(kind) or [kind])[0], "NAME")
    return click.Option(
        [flag(name)], metavar=metavar, multiple=get_origin(kind) is tuple, help=help_
    )
