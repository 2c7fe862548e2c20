"""Be a GTP version 2 engine on standard input and output."""

import argparse
import sys

from ..errors import FlipqError
from .options import add_optional_player, add_seed


def configure(parser: argparse.ArgumentParser) -> None:
    add_optional_player(parser)
    parser.add_argument("--board", type=int, metavar="N", help="offer only this board")
    add_seed(parser)


def run(options: argparse.Namespace) -> None:
    from ..players.gtp_server import GtpServer
    from ..roster.lookup import make_player, playable_games

    if options.player == "human":
        raise FlipqError("human cannot be an engine: standard input carries the protocol.")
    games = playable_games(options.player, "othello", options.board)
    server = GtpServer(games, lambda game: make_player(options.player, game), options.seed)
    server.serve(sys.stdin, sys.stdout)
