"""One flag for each setting. Their text goes to the settings as it is, to be checked there."""

import shlex
from typing import Any, Literal, get_args, get_origin

import click
from pydantic.fields import FieldInfo

from ..errors import FlipqError
from ..recipes import Flags
from ..settings import Settings, flag
from .options import Command

METAVARS = {int: "N", float: "X"}


def setting_options() -> list[click.Option]:
    return [_option(name, field) for name, field in Settings.model_fields.items()]


def given_settings(values: dict[str, Any]) -> Flags:
    """Of what `setting_options` parsed, the flags that were given."""
    return {name: value for name, value in values.items() if value not in (None, ())}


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
    kind, usual = field.annotation, field.default
    usual = " ".join(usual) if isinstance(usual, tuple) else usual
    help_ = field.description if usual in (None, "") else f"{field.description} ({usual})"
    if kind is bool:
        return click.Option([f"{flag(name)}/{flag('no_' + name)}"], default=None, help=help_)
    if get_origin(kind) is Literal:
        return click.Option([flag(name)], type=click.Choice(get_args(kind)), help=help_)
    plain = (get_args(kind) or [kind])[0]
    metavar, repeatable = METAVARS.get(plain, "NAME"), get_origin(kind) is tuple
    return click.Option([flag(name)], type=plain, metavar=metavar, multiple=repeatable, help=help_)
