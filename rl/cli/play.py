"""`flipq play`."""

from contextlib import suppress
from pathlib import Path

import click

from ..support.errors import FlipqError, PersonLeftError
from . import report
from .options import board_option, game_option, seed_option, subcommand


@subcommand
@click.argument("name", required=False, metavar="[PLAYER]")
@click.option("--level", metavar="N", help="play level:N, from 1 for a beginner to 10")
@click.option(
    "--colour",
    "--color",
    type=click.Choice(["black", "white"], case_sensitive=False),
    default="black",
    help="yours (black, which moves first)",
)
@click.option("--values", is_flag=True, help="show the value of each move from the start")
@click.option("--save", type=Path, metavar="FILE", help="add the game to a .pgn, .ggf or text file")
@board_option
@game_option
@seed_option
def command(
    name: str | None,
    level: str | None,
    colour: str,
    values: bool,
    save: Path | None,
    board: int | None,
    game: str | None,
    seed: int,
) -> None:
    """Play in the terminal, against a level or any other player (pretrained)."""
    from ..games.boards import BLACK, WHITE
    from ..records.writing import check_destination, save_games
    from ..roster.lookup import common_game, make_player
    from .terminal_game import TerminalGame

    if name and level:
        raise FlipqError(f"Give either --level {level} or {name}, not both.")
    if save:
        check_destination(save, append=True)
    opponent = name or ("pretrained" if level is None else f"level:{level}")
    chosen = common_game([opponent], game, board)
    with make_player(opponent, chosen) as player:
        print(f"You are {colour.title()}, against {player.name} on {chosen}.")
        if not (name or level):
            print("It is strong. For another opponent, pass --level 1 (a beginner) to --level 10.")
        print(
            "Type a square marked *, or hint, values, undo or quit. The last move is in brackets."
        )
        terminal_game = TerminalGame(
            chosen, player, BLACK if colour == "black" else WHITE, values, seed
        )
        try:
            with suppress(PersonLeftError):
                terminal_game.play()
        finally:  # save before printing, since the terminal may have closed
            try:
                if save and terminal_game.record.moves:
                    save_games(save, [terminal_game.entry()], append=True)
                    print(f"\nSaved in {save}. To go over it: flipq review {save}", end="")
            finally:
                print(f"\nTranscript: {terminal_game.record.transcript()}")
        if player.uses_search:
            print(report.SEARCH_NOTE)
