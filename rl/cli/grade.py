"""`flipq grade`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ..support.errors import FlipqError
from . import report
from .options import board_option, game_option, json_option, seed_option, subcommand

if TYPE_CHECKING:
    from ..evaluation.grade import Grade
    from ..evaluation.hold import Hold

MOST_LISTED = 20  # positions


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
@seed_option
@json_option
def command(
    name: str,
    board: int | None,
    game: str | None,
    positions: int,
    empties: int,
    source: str,
    holding: bool,
    worst: int | None,
    save: Path | None,
    figure: Path | None,
    seed: int,
    as_json: bool,
) -> None:
    """Grade a player against the exact solver."""
    from ..evaluation.grade import SOURCES
    from ..evaluation.hold import Hold, hold
    from ..evaluation.mistakes import explained_grade
    from ..roster.lookup import common_game, make_player

    if holding and source != "random":
        raise FlipqError("--hold starts from random openings, so it takes no --source.")
    if holding and (worst or save or figure):
        raise FlipqError("--hold plays whole games, so it takes no --worst, --save or --figure.")
    chosen = common_game([name], game, board)
    graded: Grade | Hold
    with make_player(name, chosen) as player:
        if holding:
            graded = hold(chosen, player, positions, empties, seed)
        else:
            sampling = positions, empties, seed, source
            graded = explained_grade(chosen, player, *sampling, worst, save, figure)
    if as_json:
        about = {"player": player.name, "game": chosen.name, "board": chosen.size}
        print(json.dumps(about | asdict(graded) | {"uses_search": player.uses_search}))
        return

    sample = f"from {SOURCES[source]}, {empties} empties, seed {seed}"
    if isinstance(graded, Hold):
        print(f"{player.name} on {chosen}: {graded.won + graded.drawn:,} openings {sample}")
        _print_hold(graded)
    else:
        which = "positions, which is all of them" if chosen.is_small else f"endgames {sample}"
        print(f"{player.name} on {chosen}: {graded.positions:,} {which}")
        _print_grade(graded)
        _print_mistakes(graded, worst or 0)
        if not player.deterministic:
            print("This player is random: the grade is for one draw of its move in each position.")
    if player.uses_search:
        print(report.SEARCH_NOTE)
    for file in filter(None, (save, figure)):
        print(f"Wrote {file}.")


def _print_grade(graded: "Grade") -> None:
    print(f"Right in {graded.accuracy:.2%} of the {graded.decisive:,} decisive positions")
    print(f"Margin lost a move: {graded.discs_lost:.4f}")
    for colour, worst in [("Black", graded.worst_as_black), ("White", graded.worst_as_white)]:
        if worst:
            print(
                f"Worst margin as {colour}, over every line: {worst.margin:+} ({worst.transcript})"
            )


def _print_mistakes(graded: "Grade", asked: int) -> None:
    for mistake in graded.mistakes[:MOST_LISTED]:
        print(f"  {mistake.board}; {mistake}")
    if len(graded.mistakes) > MOST_LISTED:
        print(f"These are the first {MOST_LISTED}. --save and --json give all of them.")
    if len(graded.mistakes) < asked:
        some = f"only {len(graded.mistakes):,}" if graded.mistakes else "none"
        print(f"It loses discs in {some} of these positions.")


def _print_hold(graded: "Hold") -> None:
    low, high = graded.ci95
    print(f"Held {graded.share:.1%} against perfect (95% interval {low:.1%} to {high:.1%})")
    print(f"  won {graded.won_held:,} of the {graded.won:,} that were won")
    print(f"  drew {graded.drawn_held:,} of the {graded.drawn:,} that were drawn")
    print(f"Margin lost a game: {graded.discs_lost:.2f}")
