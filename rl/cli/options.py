"""Options that several commands share, and the kind of command that takes them."""

import logging
from collections import Counter
from collections.abc import Callable
from typing import Any, TypeVar

import click

from ..settings import MAX_SEED
from ..support import usercode

F = TypeVar("F", bound=Callable[..., Any])
log = logging.getLogger(__name__)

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


def _supply(ctx: click.Context, option: click.Parameter, files: tuple[str, ...]) -> None:
    for file in files:
        usercode.supply(file)


CODE = click.Option(
    ["--code"],
    multiple=True,
    metavar="FILE.py",
    callback=_supply,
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


board_option = click.option(
    "--board", type=int, metavar="N", help="4, 6 or 8 (the model's, else 8)"
)
game_option = click.option(
    "--game", metavar="NAME", help="othello, tictactoe or FILE.py:Name (the model's, else othello)"
)
json_option = click.option("--json", "as_json", is_flag=True, help="print lines of JSON")
seed_option = click.option("--seed", type=SEEDS, default=0, metavar="S", help="for all chance (0)")
