"""Count the leaves of the game tree, to check the rules against published counts."""

import argparse

from .options import add_board


def configure(parser: argparse.ArgumentParser) -> None:
    add_board(parser)
    parser.add_argument(
        "--depth", type=int, required=True, metavar="D", help="plies; a pass is one"
    )


def run(options: argparse.Namespace) -> None:
    from ..games import make_game
    from ..games.tree import perft

    game = make_game(options.game or "othello", options.board)
    print(f"{game}, leaves at depth {options.depth}: {perft(game, options.depth)}")
