"""`flipq match`."""

import json
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from . import report
from .options import F, board_option, game_option, json_option, seed_option, subcommand

if TYPE_CHECKING:
    from ..evaluation.match import MatchResult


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

    with saving_games(save, options["openings"], partial(_print, as_json=as_json)) as results:
        results.append(match(a, b, **options))
        _print(results[0], as_json)
    return report.exit_status(results[0])


@contextmanager
def saving_games(
    file: Path | None, openings: str | None, show: Callable[["MatchResult"], None]
) -> Iterator[list["MatchResult"]]:
    """Save the results that are added to this list. After an error, show and save the finished."""
    from ..evaluation.match import finished_before, save_matches
    from ..records.writing import check_destination

    if file:
        check_destination(file, source=Path(openings).expanduser() if openings else None)
    results: list[MatchResult] = []
    finished: list[MatchResult] = []
    try:
        yield results
    except BaseException as error:
        finished = [] if results else finished_before(error)
        raise
    finally:
        try:
            for result in finished:
                show(result)
        finally:  # the output may be closed
            if file and (results or finished):
                save_matches(file, results or finished)


def _print(result: "MatchResult", as_json: bool) -> None:
    if as_json:
        print(json.dumps(result.to_json()))
    else:
        a, b = result.players
        print(f"{a} against {b} on {result.game}")
        print(f"{result.games:,} games, {report.openings(result)}, seed {result.seed}")
        label = "Partial score" if result.partial else "Score"
        print(f"{label} {report.score(result)}: {report.counts(result)}")
        for colour, tally in [("Black", result.as_black), ("White", result.as_white)]:
            print(f"  as {colour} {tally.score:.3f}: {report.counts(tally)}")
        print(f"Thinking time: {result.seconds_a:.2f} against {result.seconds_b:.2f} CPU-seconds")
        if result.uses_search:
            print(report.SEARCH_NOTE)
    if not (as_json and result.partial) and (shortfall := report.shortfall(result)):
        print(shortfall, file=sys.stderr if as_json else sys.stdout)
