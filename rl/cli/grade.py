"""`flipq grade`."""

import json
from dataclasses import asdict

import click

from . import report
from .options import board_option, game_option, json_option, seed_option, subcommand


@subcommand
@click.argument("name", metavar="PLAYER")
@board_option
@game_option
@click.option("--positions", default=1000, metavar="N", help="endgames on 6x6 and 8x8 (1000)")
@click.option("--empties", default=12, metavar="N", help="empty squares in each (12)")
@seed_option
@json_option
def command(
    name: str,
    board: int | None,
    game: str | None,
    positions: int,
    empties: int,
    seed: int,
    as_json: bool,
) -> None:
    """Grade a player against the exact solver."""
    from ..evaluation.grade import grade, is_small
    from ..roster.lookup import common_game, make_player

    chosen = common_game([name], game, board)
    with make_player(name, chosen) as player:
        marks = grade(chosen, player, positions, empties, seed)
    if as_json:
        about = {"player": player.name, "game": chosen.name, "board": chosen.size}
        print(json.dumps(about | asdict(marks) | {"uses_search": player.uses_search}))
        return

    sample = f"endgames from random play, {empties} empties, seed {seed}"
    which = "positions, which is all of them" if is_small(chosen) else sample
    print(f"{player.name} on {chosen}: {marks.positions:,} {which}")
    print(f"Right in {marks.accuracy:.2%} of the {marks.decisive:,} decisive positions")
    print(f"Margin lost a move: {marks.discs_lost:.4f}")
    for colour, worst in [("Black", marks.worst_as_black), ("White", marks.worst_as_white)]:
        if worst:
            print(
                f"Worst margin as {colour}, over every line: {worst.margin:+} ({worst.transcript})"
            )
    if not player.deterministic:
        print("This player is random: the grade is for one draw of its move in each position.")
    if player.uses_search:
        print(report.SEARCH_NOTE)
