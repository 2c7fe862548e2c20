"""One flag for each setting. Their text goes to the settings as it is, to be checked there."""

import shlex
from collections.abc import Collection
from typing import Any, Literal, get_args, get_origin

import click
from pydantic.fields import FieldInfo

from ..settings import Flags, Settings, flag, parsed
from ..settings.fields import SECTIONS
from ..support.errors import FlipqError
from .options import Command

METAVARS: dict[object, str] = {
    int: "N",
    float: "X",
    "options": "NAME=VALUE",
    "starts": "FILE",
    "from_games": "FILE",
}


class SettingsCommand(Command):
    """A command that also takes every setting. `--help` lists only the `usual` flags."""

    def __init__(self, command: click.Command, usual: Collection[str]) -> None:
        help_all = click.Option(
            ["--help-all"],
            is_flag=True,
            is_eager=True,
            expose_value=False,
            callback=_show_all,
            help="list every flag",
        )
        params = [*command.params, *setting_options(), help_all]
        super().__init__(command.name, callback=command.callback, params=params, help=command.help)
        self.usual = {*usual, "--help-all", "--help"}

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        show_all = ctx.meta.get("help_all", False)
        headings = {name: each.__doc__ for each in SECTIONS for name in each.model_fields}
        sections: dict[str, list[tuple[str, str]]] = {}
        for option in self.get_params(ctx):
            if (show_all or self.usual & set(option.opts)) and (row := option.get_help_record(ctx)):
                heading = headings.get(option.name or "") if show_all else None
                sections.setdefault(heading or "Options", []).append(row)
        for heading, rows in sections.items():
            with formatter.section(heading):
                formatter.write_dl(rows)


def _show_all(ctx: click.Context, option: click.Parameter, given: bool) -> None:
    if given:
        ctx.meta["help_all"] = True
        click.echo(ctx.get_help())
        ctx.exit()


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
    if field.default is not None and not help_.endswith(")"):  # or it names its own default
        help_ += f" ({field.default})"
    if kind is bool:
        return click.Option([f"{flag(name)}/{flag('no_' + name)}"], default=None, help=help_)
    if get_origin(kind) is Literal:
        return click.Option([flag(name)], type=click.Choice(get_args(kind)), help=help_)
    metavar = METAVARS.get(name) or METAVARS.get((get_args(kind) or [kind])[0], "NAME")
    repeatable = get_origin(kind) in (tuple, dict)
    return click.Option([flag(name), name], metavar=metavar, multiple=repeatable, help=help_)
