"""Play against any player in the terminal."""

import argparse
import sys
from contextlib import suppress
from typing import TYPE_CHECKING

from . import report
from .options import add_board, add_optional_player, add_seed

if TYPE_CHECKING:
    from ..records.record import Record
    from ..players.base import Player

COMMANDS = ("values", "undo")


def configure(parser: argparse.ArgumentParser) -> None:
    add_optional_player(parser)
    add_board(parser)
    parser.add_argument(
        "--colour",
        "--color",
        type=str.lower,
        choices=["black", "white"],
        default="black",
        help="yours (black, which moves first)",
    )
    parser.add_argument(
        "--values", action="store_true", help="show the player's values from the start"
    )
    add_seed(parser)


def run(options: argparse.Namespace) -> None:
    from ..records.record import Record
    from ..roster.lookup import common_game, make_player

    record = Record(common_game([options.player], options.game, options.board))
    with make_player(options.player, record.game) as player:
        print(f"You are {options.colour.title()}, against {player.name} on {record.game}.")
        print("Type a square marked *, or values, undo or quit. The last move is in brackets.")
        try:
            with suppress(EOFError):
                _play(record, player, options)
        finally:
            print(f"\nTranscript: {record.transcript()}")
        if player.uses_search:
            print(report.SEARCH_NOTE)


def _play(record: "Record", player: "Player", options: argparse.Namespace) -> None:
    import numpy as np

    from ..games.boards import BLACK, COLOUR_NAMES, RESIGN, WHITE
    from ..records.notation import square_name
    from ..players.base import ValuePlayer, next_move
    from ..players.human import prompt, show

    you, showing = BLACK if options.colour == "black" else WHITE, options.values
    rng = np.random.default_rng(options.seed)
    while record.turn:
        if record.turn != you:
            if record.passed:
                print(f"{COLOUR_NAMES[you]} has no move and passes.")
            if (move := next_move(player, record, rng)) == RESIGN:
                print(f"{player.name} resigns.")
                return
            print(f"{player.name} plays {square_name(record.game, move)}.")
            record.play(move)
            continue
        values = None
        if showing and isinstance(player, ValuePlayer):
            values = player.values(record.positions[-1])[0]
            print(f"{player.name}'s values for your moves; higher is better for you.")
        elif showing:
            showing = False
            print(f"{player.name} has no values to show.")
        show(record, sys.stdout, values)
        command = prompt(record, COMMANDS, sys.stdout)
        if command == "values":
            showing = not showing
        elif command == "undo" and not record.take_back(you):
            print("There is no move of yours to undo.")
    show(record, sys.stdout)
    print(record.result())
