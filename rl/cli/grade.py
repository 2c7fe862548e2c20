"""Grade a player against the exact solver."""

import argparse
import json
from dataclasses import asdict

from . import report
from .options import PLAYER_HELP, add_board, add_json, add_seed


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("player", metavar="PLAYER", help=PLAYER_HELP)
    add_board(parser)
    parser.add_argument(
        "--positions", type=int, default=1000, metavar="N", help="endgames on 6x6 and 8x8 (1000)"
    )
    parser.add_argument(
        "--empties", type=int, default=12, metavar="N", help="empty squares in each (12)"
    )
    add_seed(parser)
    add_json(parser)


def run(options: argparse.Namespace) -> None:
    from ..evaluation.grade import grade, is_small
    from ..roster.lookup import common_game, make_player

    game = common_game([options.player], options.game, options.board)
    with make_player(options.player, game) as player:
        marks = grade(game, player, options.positions, options.empties, options.seed)
    if options.json:
        about = {"player": player.name, "game": game.name, "board": game.size}
        print(json.dumps(about | asdict(marks) | {"uses_search": player.uses_search}))
        return

    sample = f"endgames from random play, {options.empties} empties, seed {options.seed}"
    which = "positions, which is all of them" if is_small(game) else sample
    print(f"{player.name} on {game}: {marks.positions:,} {which}")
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
