"""`flipq match`."""

import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from . import report
from .options import F, board_option, game_option, json_option, seed_option, subcommand


def match_options(games: int) -> Callable[[F], F]:
    """The flags of a match. All but `save` and `as_json` have the names of the API's arguments."""
    options = [
        board_option,
        game_option,
        click.option("--games", type=int, default=games, metavar="N", help=f"in a match ({games})"),
        click.option("--openings", metavar="FILE", help="start from these games (random moves)"),
        click.option(
            "--opening-plies", type=int, metavar="K", help="moves in an opening (6; 2 on 4x4)"
        ),
        seed_option,
        click.option(
            "--save", type=Path, metavar="FILE", help="write the games: .pgn, .ggf or transcripts"
        ),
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
def command(a: str, b: str, save: Path | None, as_json: bool, **options: Any) -> int:
    """Play a match from paired openings, and give the score with its interval."""
    from ..api import match
    from ..evaluation.match import save_matches
    from ..records.writing import check_destination

    if save:
        check_destination(save)
    result = match(a, b, **options)
    if as_json:
        print(json.dumps(result.to_json()))
    else:
        a, b = result.players
        print(f"{a} against {b} on {result.game}")
        print(f"{result.games:,} games, {report.openings(result)}, seed {result.seed}")
        print(f"Score {report.score(result)}: {report.counts(result)}")
        for colour, tally in [("Black", result.as_black), ("White", result.as_white)]:
            print(f"  as {colour} {tally.score:.3f}: {report.counts(tally)}")
        print(f"Thinking time: {result.seconds_a:.2f} against {result.seconds_b:.2f} CPU-seconds")
        if result.uses_search:
            print(report.SEARCH_NOTE)
    if shortfall := report.shortfall(result):
        print(shortfall, file=sys.stderr if as_json else sys.stdout)
    if save:
        save_matches(save, [result])
    return report.exit_status(result)
