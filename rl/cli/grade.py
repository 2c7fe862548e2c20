"""`flipq grade`."""

import json
from dataclasses import asdict
from typing import TYPE_CHECKING

import click

from ..support.errors import FlipqError
from . import report
from .options import board_option, game_option, json_option, seed_option, subcommand

if TYPE_CHECKING:
    from ..evaluation.grade import Grade
    from ..evaluation.hold import Hold

SOURCES = {"random": "random play", "own": "its own games"}


@subcommand
@click.argument("name", metavar="PLAYER")
@board_option
@game_option
@click.option("--positions", default=1000, metavar="N", help="endgames on 6x6 and 8x8 (1000)")
@click.option("--empties", default=12, metavar="N", help="empty squares in each (12)")
@click.option(
    "--source", type=click.Choice(list(SOURCES)), default="random", help="whose games (random)"
)
@click.option("--hold", "holding", is_flag=True, help="play each one out against perfect")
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
    seed: int,
    as_json: bool,
) -> None:
    """Grade a player against the exact solver."""
    from ..evaluation.grade import grade
    from ..evaluation.hold import Hold, hold
    from ..roster.lookup import common_game, make_player

    if holding and source != "random":
        raise FlipqError("--hold starts from random openings, so it takes no --source.")
    chosen = common_game([name], game, board)
    graded: Grade | Hold
    with make_player(name, chosen) as player:
        if holding:
            graded = hold(chosen, player, positions, empties, seed)
        else:
            graded = grade(chosen, player, positions, empties, seed, source)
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
        if not player.deterministic:
            print("This player is random: the grade is for one draw of its move in each position.")
    if player.uses_search:
        print(report.SEARCH_NOTE)


def _print_grade(graded: "Grade") -> None:
    print(f"Right in {graded.accuracy:.2%} of the {graded.decisive:,} decisive positions")
    print(f"Margin lost a move: {graded.discs_lost:.4f}")
    for colour, worst in [("Black", graded.worst_as_black), ("White", graded.worst_as_white)]:
        if worst:
            print(
                f"Worst margin as {colour}, over every line: {worst.margin:+} ({worst.transcript})"
            )


def _print_hold(graded: "Hold") -> None:
    low, high = graded.ci95
    print(f"Held {graded.share:.1%} against perfect (95% interval {low:.1%} to {high:.1%})")
    print(f"  won {graded.won_held:,} of the {graded.won:,} that were won")
    print(f"  drew {graded.drawn_held:,} of the {graded.drawn:,} that were drawn")
    print(f"Margin lost a game: {graded.discs_lost:.2f}")
