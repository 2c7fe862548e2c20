"""`flipq match`, `tournament`, `grade` and `perft`."""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ...support import SEARCH_NOTE, FlipqError, working
from .options import (
    F,
    board_option,
    expanded,
    game_option,
    json_option,
    overwrite_option,
    seed_option,
    subcommand,
)

if TYPE_CHECKING:
    from ...evaluation.match import MatchResult

MATCH_OPTIONS = [
    board_option,
    game_option,
    click.option("--openings", metavar="FILE", help="start from these games (random moves)"),
    click.option("--opening-plies", type=int, metavar="K", help="in an opening (6; 2 on 4x4)"),
    seed_option,
    click.option("--save", type=Path, metavar="FILE", help="write the games: .pgn, .ggf or text"),
    overwrite_option,
    json_option,
]


def match_options(command: F) -> F:
    """The flags that a match and a tournament share."""
    for option in reversed(MATCH_OPTIONS):
        command = option(command)
    return command


@subcommand
@click.argument("a", metavar="PLAYER")
@click.argument("b", metavar="OPPONENT")
@click.option("--games", default=1000, metavar="N", help="in the match (1000)")
@match_options
def match_command(a: str, b: str, save: Path | None, as_json: bool, **options: Any) -> int:
    """Play a match from paired openings, and give the score with its interval."""
    from ...evaluation.match import match
    from ...roster import files_of

    with _saving(save, options.pop("overwrite"), [options["openings"], *files_of(a, b)]) as played:
        try:
            match(a, b, played=played, **options)
        finally:  # a match that is cut short shows its finished games too
            for result in played:
                print(json.dumps(result.to_json()) if as_json else result.text())
                if as_json and not result.partial and result.shortfall_text():
                    print(result.shortfall_text(), file=sys.stderr)
    return _exit_status(played[0])


@subcommand
@click.argument("players", nargs=-1, callback=expanded, metavar="PLAYER...")
@click.option("--games", default=200, metavar="N", help="in each match (200)")
@match_options
@click.option("--move-seconds", type=float, metavar="S", help="a longer move forfeits the game")
@click.option(
    "--memory-mb", default=2000, metavar="N", help="the cap for each player's file (2000)"
)
@click.option("--snapshots", multiple=True, metavar="RUN", help="enter this run's snapshots too")
@click.option("--plot", type=Path, metavar="FILE", help="draw their ratings against training time")
def tournament_command(
    players: list[str], save: Path | None, plot: Path | None, as_json: bool, **options: Any
) -> int:
    """Play a round robin, and rate the players on the Elo scale.

    A player that raises, moves illegally or passes --move-seconds forfeits that game.
    """
    from ...evaluation.tournament import tournament
    from ...roster import files_of

    overwrite = options.pop("overwrite")
    in_use = [options["openings"], plot, *files_of(*players, *options["snapshots"])]
    if plot:
        from ...experiments.figure import draw_ratings
        from ...support.figures import check_figure

        if not options["snapshots"]:
            raise FlipqError("--plot draws rating against training time, so it needs --snapshots.")
        check_figure(plot, overwrite, [options["openings"]])
    with _saving(save, overwrite, in_use) as played:
        try:
            result = tournament(players, played=played, **options)
        except BaseException:
            for match in played:
                (a, b), games = match.players, f"{match.games:,} games{', partial' * match.partial}"
                line = f"Before the tournament stopped: {a} against {b}, {match.score_text()}"
                print(json.dumps(match.to_json()) if as_json else f"{line} in {games}")
            raise
        standings = [asdict(standing) for standing in result.standings]
        answer = {"standings": standings, "matches": [match.to_json() for match in played]}
        print(json.dumps(answer) if as_json else result.text())
        for standing in result.standings:
            if standing.faults:
                lost = "1 game" if standing.forfeits == 1 else f"{standing.forfeits:,} games"
                lines = f"\n{standing.player} forfeited {lost}:", *standing.faults
                print(*lines, sep="\n  ", file=sys.stderr if as_json else sys.stdout)
    if plot:
        draw_ratings(result).save(plot, overwrite=overwrite)
    return _exit_status(played[0])


@contextmanager
def _saving(file: Path | None, overwrite: bool, in_use: list[Any]) -> Iterator[list["MatchResult"]]:
    """Save the matches that are added to this list, whatever ends the command."""
    from ...records.files import check_destination, save_games

    if file:
        check_destination(file, overwrite, in_use)
    played: list[MatchResult] = []
    try:
        yield played
    finally:
        if file and played:
            with working("Saving games"):
                save_games(file, (entry for match in played for entry in match.entries()))


def _exit_status(result: "MatchResult") -> int:
    """The exit status for bad input if some openings in the file were skipped, and otherwise 0."""
    return FlipqError.exit_status if result.openings and result.openings.skipped else 0


@subcommand
@click.argument("name", metavar="PLAYER")
@board_option
@game_option
@click.option("--positions", default=1000, metavar="N", help="endgames on 6x6 and 8x8 (1000)")
@click.option("--empties", default=12, metavar="N", help="empty squares in each (12)")
@click.option(
    "--source", type=click.Choice(["random", "own"]), default="random", help="whose games (random)"
)
@click.option("--hold", "holding", is_flag=True, help="play each one out against perfect")
@click.option("--worst", type=int, metavar="N", help="list the costliest positions (8 in a file)")
@click.option("--save", type=Path, metavar="FILE", help="write those, for analyze, solve and serve")
@click.option("--figure", type=Path, metavar="FILE", help="draw them, and the losses by stage")
@overwrite_option
@seed_option
@json_option
def grade_command(
    name: str,
    board: int | None,
    game: str | None,
    source: str,
    holding: bool,
    worst: int | None,
    save: Path | None,
    figure: Path | None,
    overwrite: bool,
    as_json: bool,
    **sample: Any,
) -> None:
    """Grade a player against the exact solver."""
    from ...evaluation.grade import SOURCES, Grade, Hold, grade, hold
    from ...roster import common_game, make_player

    if holding and source != "random":
        raise FlipqError("--hold starts from random openings, so it takes no --source.")
    if holding and (worst or save or figure):
        raise FlipqError("--hold plays whole games, so it takes no --worst, --save or --figure.")
    chosen = common_game([name], game, board)
    graded: Grade | Hold
    with make_player(name, chosen) as player:
        if holding:
            graded = hold(player, game=chosen, **sample)
        else:
            files: dict[str, Any] = {"save": save, "figure": figure, "overwrite": overwrite}
            graded = grade(player, game=chosen, source=source, worst=worst, **files, **sample)
    if as_json:
        about = {"player": player.name, "game": chosen.name, "board": chosen.size}
        print(json.dumps(about | asdict(graded) | {"uses_search": player.uses_search}))
        return

    drawn = f"from {SOURCES[source]}, {sample['empties']} empties, seed {sample['seed']}"
    if isinstance(graded, Hold):
        print(f"{player.name} on {chosen}: {graded.won + graded.drawn:,} openings {drawn}")
        print(graded.text())
    else:
        which = "positions, which is all of them" if chosen.is_small else f"endgames {drawn}"
        print(f"{player.name} on {chosen}: {graded.positions:,} {which}")
        print(graded.text(worst or 0))
        if not player.deterministic:
            print("This player is random: the grade is for one draw of its move in each position.")
    if player.uses_search:
        print(SEARCH_NOTE)
    for file in filter(None, (save, figure)):
        print(f"Wrote {file}.")


@subcommand
@board_option
@game_option
@click.option("--depth", type=int, required=True, metavar="D", help="plies; a pass is one")
@click.option("--distinct", is_flag=True, help="count positions after D moves, not ways to them")
def perft_command(board: int | None, game: str | None, depth: int, distinct: bool) -> None:
    """Count the leaves of the game tree, to check the rules against published counts."""
    from ...games.tree import count_positions, perft
    from ...roster import common_game

    chosen = common_game([], game, board)
    if distinct:
        print(f"{chosen}, positions after {depth} moves: {count_positions(chosen, depth)}")
    else:
        print(f"{chosen}, leaves at depth {depth}: {perft(chosen, depth)}")
