"""`flipq perft`."""

import click

from .options import board_option, game_option, subcommand


@subcommand
@board_option
@game_option
@click.option("--depth", type=int, required=True, metavar="D", help="plies; a pass is one")
def command(board: int | None, game: str | None, depth: int) -> None:
    """Count the leaves of the game tree, to check the rules against published counts."""
    from ..games.tree import perft
    from ..roster.lookup import common_game

    chosen = common_game([], game, board)
    print(f"{chosen}, leaves at depth {depth}: {perft(chosen, depth)}")
