"""`flipq play`, `serve`, `review`, `analyze`, `solve`, `gtp` and `nboard`."""

import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

import click

from ...support import SEARCH_NOTE
from ...support.errors import FlipqError, require_extra, require_range
from .options import board_option, game_option, json_option, seed_option, subcommand

LOOPBACK = "127.0.0.1"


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
def play_command(name: str | None, level: str | None, save: Path | None, **options: Any) -> None:
    """Play in the terminal, against a level or any other player (pretrained)."""
    from ...games.boards import BLACK, WHITE
    from ...records.files import check_appending
    from ...roster import common_game, files_of, make_player
    from ..terminal_game import TerminalGame

    if name and level:
        raise FlipqError(f"Give either --level {level} or {name}, not both.")
    opponent = name or ("pretrained" if level is None else f"level:{level}")
    chosen, colour = common_game([opponent], options["game"], options["board"]), options["colour"]
    if save:
        check_appending(save, chosen, files_of(opponent))
    with make_player(opponent, chosen) as player:
        print(f"You are {colour.title()}, against {player.name} on {chosen}.")
        if not (name or level):
            print("It is strong. For another opponent, pass --level 1 (a beginner) to --level 10.")
        print(
            "Type a square marked *, or hint, values, undo or quit. The last move is in brackets."
        )
        you = BLACK if colour == "black" else WHITE
        TerminalGame(chosen, player, you, options["values"], options["seed"]).play(save)
        if player.uses_search:
            print(SEARCH_NOTE)


@subcommand
@click.argument("names", nargs=-1, metavar="[PLAYER [PLAYER]]")
@game_option
@board_option
@click.option("--port", type=int, default=8000, metavar="P", help="0 takes any free one (8000)")
@click.option(
    "--host",
    default=LOOPBACK,
    metavar="HOST",
    help=f"there is no login, so think before you change it ({LOOPBACK})",
)
@seed_option
def serve_command(
    names: tuple[str, ...], game: str | None, board: int | None, port: int, host: str, seed: int
) -> None:
    """Play and review games in the browser, with one or two players' values (pretrained's)."""
    names = names or ("pretrained",)
    require_extra("`flipq serve`", "web", "starlette", "uvicorn")
    require_range("The number of players", len(names), 1, 2)
    require_range("--port", port, 0, 65_535)
    if "human" in names:
        raise FlipqError("You are the human in the browser. Name a player to play against.")

    from ..web.server import serve_players

    serve_players(names, game, board, host, port, seed)


@subcommand
@click.argument("player", default="pretrained", metavar="[PLAYER]")
@click.option("--board", type=int, metavar="N", help="offer only this board")
@seed_option
def gtp_command(player: str, board: int | None, seed: int) -> None:
    """Be a GTP version 2 engine on standard input and output. PLAYER defaults to pretrained."""
    from ..gtp_server import GtpServer

    protocol = sys.stdout
    with redirect_stdout(sys.stderr):  # a user's player must not print into the protocol
        GtpServer(player, board, seed).serve(sys.stdin, protocol)


@subcommand
@click.argument("name", required=False, metavar="[PLAYER]")
@click.option("--search", is_flag=True, help="search PLAYER's values to the depth that is set")
@click.option("--board", type=int, metavar="N", help="offer only this board")
@seed_option
def nboard_command(name: str | None, search: bool, board: int | None, seed: int) -> None:
    """Be an engine for NBoard, with hints, on standard input and output.

    With no PLAYER, it searches the pretrained values to the depth that the board program sets.
    """
    from ..nboard_server import NBoardServer

    protocol = sys.stdout
    with redirect_stdout(sys.stderr):  # a user's player must not print into the protocol
        server = NBoardServer(name or "pretrained", board, seed, deepens=search or name is None)
        server.serve(sys.stdin, protocol)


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
