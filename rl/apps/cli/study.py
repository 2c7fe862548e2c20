"""`flipq review`, `analyze` and `solve`."""

from pathlib import Path
from typing import Any

import click

from ...support.errors import FlipqError
from .options import board_option, game_option, json_option, seed_option, subcommand


@subcommand
@click.argument("names", nargs=-1, required=True, metavar="[PLAYER] FILE")
@click.option("--fast", is_flag=True, help="search less deeply, for many games")
@click.option("--all", "every_move", is_flag=True, help="list every move, not only the costliest")
@click.option(
    "--opening-plies",
    type=click.IntRange(min=0),
    metavar="K",
    help="do not blame the first K moves (as the file says, else 0)",
)
@click.option("--openings", type=Path, metavar="FILE", help="do not blame openings from this list")
@click.option("--player", "person", metavar="NAME", help="only this player's games")
@click.option("--summary", is_flag=True, help="sum up that player, in place of each game")
@board_option
@game_option
@seed_option
@json_option
def review_command(names: tuple[str, ...], fast: bool, **options: Any) -> int:
    """Find what each move of a game lost, in discs, and where the result turned.

    FILE is PGN, GGF, WTHOR, CSV or transcripts; - is standard input. Without a PLAYER, the
    shipped one searches, and solves the ending exactly.
    """
    from ..review_report import review_file

    if len(names) > 2:
        raise click.UsageError("Give one FILE, with at most one PLAYER before it.")
    if len(names) == 2 and fast:
        raise FlipqError(f"--fast is for the built-in search. Leave out either it or {names[0]}.")
    return review_file(names[0] if len(names) == 2 else None, Path(names[-1]), fast, **options)


@subcommand
@click.argument("name", metavar="PLAYER")
@click.argument("file", type=Path)
@board_option
@game_option
@seed_option
@json_option
def analyze_command(**options: Any) -> None:
    """Show a player's move and values in each position of a file.

    FILE holds board lines, diagrams or lists of moves; - is standard input.
    """
    from ..analysis import analyze_file

    analyze_file(**options)


@subcommand
@click.argument("file", type=Path)
@click.option("--board", type=int, metavar="N", help="4, 6 or 8 (what each position fits)")
@json_option
def solve_command(file: Path, board: int | None, as_json: bool) -> None:
    """Solve the Othello positions in a file exactly.

    FILE holds board lines, diagrams or lists of moves; - is standard input.
    """
    from ..analysis import solve_file

    solve_file(file, board, as_json)
