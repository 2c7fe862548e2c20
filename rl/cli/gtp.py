"""`flipq gtp`."""

import sys
from contextlib import redirect_stdout

import click

from ..support.errors import FlipqError
from .options import seed_option, subcommand


@subcommand
@click.argument("player", default="pretrained", metavar="[PLAYER]")
@click.option("--board", type=int, metavar="N", help="offer only this board")
@seed_option
def command(player: str, board: int | None, seed: int) -> None:
    """Be a GTP version 2 engine on standard input and output. PLAYER defaults to pretrained."""
    from ..protocols.gtp_server import GtpServer
    from ..roster.lookup import make_player, playable_games

    if player == "human":
        raise FlipqError("human cannot be an engine: standard input carries the protocol.")
    protocol = sys.stdout
    with redirect_stdout(sys.stderr):  # a user's player must not print into the protocol
        games = playable_games(player, "othello", board)
        server = GtpServer(games, lambda game: make_player(player, game), seed)
        server.serve(sys.stdin, protocol)
