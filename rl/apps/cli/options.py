"""Options that several commands share, and a flag for each setting of a run.

A setting's text goes to the settings as it is, to be checked there.
"""

from collections import Counter
from collections.abc import Callable, Collection
from glob import glob
from typing import Any, Literal, TypeVar, get_args, get_origin

import click
from pydantic.fields import FieldInfo

from ...learning.flags import parsed
from ...learning.recipes import DEFAULTS
from ...learning.settings import MAX_SEED, SECTIONS, Flags, Settings, flag
from ...support import FlipqError, log, split_words, usercode

F = TypeVar("F", bound=Callable[..., Any])

PLAYER_HELP = (
    "PLAYER is a run folder, an export, pretrained, level:1 to level:10, random, naive, greedy, "
    "minimax:D, positional:D, perfect, search:D:PLAYER, search:0.1s:PLAYER, FILE.py:Name, "
    "gtp:COMMAND, nboard:DEPTH:COMMAND or human."
)
SEEDS = click.IntRange(0, MAX_SEED)


class Command(click.Command):
    """Warns of a flag that is given twice."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        _, _, given = self.make_parser(ctx).parse_args(list(args))
        for option, times in Counter(given).items():
            if times > 1 and not option.multiple:
                log.warning(f"{option.opts[0]} is given {times} times; the last one counts.")
        return super().parse_args(ctx, args)


CODE = click.Option(
    ["--code"],
    multiple=True,
    metavar="FILE.py",
    callback=lambda context, option, files: usercode.supply_all(files),
    expose_value=False,
    help="run this file, for a game, network or agent that a run or export names",
)


def subcommand(function: Callable[..., int | None]) -> click.Command:
    """A function as a command. Its docstring is the help, and it may return an exit status."""
    command = click.command(cls=Command)(function)
    command.params.append(CODE)
    if any("PLAYER" in (parameter.metavar or "") for parameter in command.params):
        command.epilog = PLAYER_HELP
    return command


def expanded(context: click.Context, _: click.Parameter, words: tuple[str, ...]) -> list[str]:
    """The files that match `students/*.py`, where no shell has expanded it, as on Windows."""
    found = (sorted(glob(word)) if "*" in word else [] for word in words)  # noqa: PTH207
    return [file for word, files in zip(words, found, strict=True) for file in files or [word]]


board_option = click.option(
    "--board", type=int, metavar="N", help="4, 6 or 8 (the model's, else 8)"
)
game_option = click.option(
    "--game", metavar="NAME", help="othello, tictactoe or FILE.py:Name (the model's, else othello)"
)
json_option = click.option("--json", "as_json", is_flag=True, help="print lines of JSON")
overwrite_option = click.option("--overwrite", is_flag=True, help="replace a file that exists")
seed_option = click.option("--seed", type=SEEDS, default=0, metavar="S", help="for all chance (0)")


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
        return given_settings(parser.make_context("train", split_words(text)).params)
    except click.UsageError as error:
        raise FlipqError(error.format_message()) from None
    except ValueError as error:  # an open quotation mark
        raise FlipqError(f"{error}.") from None


def _option(name: str, field: FieldInfo) -> click.Option:
    kind, help_ = field.annotation, str(field.description)
    if DEFAULTS[name] is not None and not help_.endswith(")"):  # or it names its own default
        help_ += f" ({DEFAULTS[name]})"
    if kind is bool:
        return click.Option([f"{flag(name)}/{flag('no_' + name)}"], default=None, help=help_)
    if get_origin(kind) is Literal:
        return click.Option([flag(name)], type=click.Choice(get_args(kind)), help=help_)
    metavar = METAVARS.get(name) or METAVARS.get((get_args(kind) or [kind])[0], "NAME")
    repeatable = get_origin(kind) in (tuple, dict)
    return click.Option([flag(name), name], metavar=metavar, multiple=repeatable, help=help_)
