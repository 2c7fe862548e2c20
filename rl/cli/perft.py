"""`flipq perft`."""

import click

from .options import board_option, game_option, subcommand


@subcommand
@board_option
@game_option
@click.option("--depth", type=int, required=True, metavar="D", help="plies; a pass is one")
@click.option("--distinct", is_flag=True, help="count positions after D moves, not ways to them")
def command(board: int | None, game: str | None, depth: int, distinct: bool) -> None:
    """Count the leaves of the game tree, to check the rules against published counts."""
    from ..games.tree import count_positions, perft
    from ..roster.lookup import common_game

    chosen = common_game([], game, board)
    if distinct:
        print(f"{chosen}, positions after {depth} moves: {count_positions(chosen, depth)}")
    else:
        print(f"{chosen}, leaves at depth {depth}: {perft(chosen, depth)}")
