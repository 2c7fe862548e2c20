"""`flipq match`."""

import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from ..errors import FlipqError
from . import report
from .options import F, board_option, game_option, json_option, seed_option, subcommand


def match_options(games: int) -> Callable[[F], F]:
    """The flags of a match. All but `as_json` arrive under the API's keywords."""
    options = [
        board_option,
        game_option,
        click.option("--games", type=int, default=games, metavar="N", help=f"in a match ({games})"),
        click.option(
            "--opening-plies", type=int, metavar="K", help="random moves to open with (6; 2 on 4x4)"
        ),
        seed_option,
        json_option,
    ]

    def decorate(function: F) -> F:
        for option in reversed(options):
            function = option(function)
        return function

    return decorate


@subcommand
@click.argument("a", metavar="PLAYER")
@click.argument("b", metavar="OPPONENT")
@match_options(games=1000)
@click.option("--save", type=Path, metavar="FILE", help="write the games' transcripts")
def command(a: str, b: str, save: Path | None, as_json: bool, **options: Any) -> None:
    """Play a match from paired random openings, and give the score with its interval."""
    from ..api import match

    if save and (save.suffix == ".safetensors" or save.is_dir() or not save.parent.is_dir()):
        raise FlipqError(f"--save {save} must name a text file in a folder that exists.")
    result = match(a, b, **options)
    shortfall = report.shortfall(result)
    if as_json:
        print(json.dumps(result.to_json()))
    else:
        a, b = result.players
        print(f"{a} against {b} on {result.game}")
        print(f"{result.games:,} games, {result.opening_plies}-ply openings, seed {result.seed}")
        print(f"Score {report.score(result)}: {report.counts(result)}")
        for colour, tally in [("Black", result.as_black), ("White", result.as_white)]:
            print(f"  as {colour} {tally.score:.3f}: {report.counts(tally)}")
        print(f"Thinking time: {result.seconds[0]:.1f} s against {result.seconds[1]:.1f} s")
        if result.uses_search:
            print(report.SEARCH_NOTE)
    if shortfall:
        print(shortfall, file=sys.stderr if as_json else sys.stdout)
    if save:
        save.write_text("".join(f"{line}\n" for line in result.transcripts()), encoding="utf-8")
