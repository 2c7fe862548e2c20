"""`flipq nboard`."""

import sys
from contextlib import redirect_stdout

import click

from ..support.errors import FlipqError
from .options import seed_option, subcommand


@subcommand
@click.argument("name", required=False, metavar="[PLAYER]")
@click.option("--search", is_flag=True, help="search PLAYER's values to the depth that is set")
@click.option("--board", type=int, metavar="N", help="offer only this board")
@seed_option
def command(name: str | None, search: bool, board: int | None, seed: int) -> None:
    """Be an engine for NBoard, with hints, on standard input and output.

    With no PLAYER, it searches the pretrained values to the depth that the board program sets.
    """
    from ..games import Game
    from ..players.base import Player
    from ..players.learned import Learned
    from ..players.search import Search
    from ..protocols.nboard_server import USUAL_DEPTH, NBoardServer
    from ..roster.lookup import make_player, playable_games

    if name == "human":
        raise FlipqError("human cannot be an engine: standard input carries the protocol.")
    deepens, named = search or name is None, name or "pretrained"

    def open_player(game: Game) -> Player:
        player = make_player(named, game)
        if not deepens:
            return player
        if not isinstance(player, Learned):
            raise FlipqError("--search needs learned values: pretrained, or a run or export.")
        return Search(player.q, USUAL_DEPTH, selective=True)

    protocol = sys.stdout
    with redirect_stdout(sys.stderr):  # a user's player must not print into the protocol
        server = NBoardServer(playable_games(named, "othello", board), open_player, deepens, seed)
        server.serve(sys.stdin, protocol)
