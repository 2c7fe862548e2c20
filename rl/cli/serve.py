"""Play in the browser, and see one or two players' values on the board."""

import argparse
import socket
from importlib.util import find_spec

from ..errors import FlipqError, require_range
from .options import PLAYER_HELP, add_board, add_seed

LOOPBACK = "127.0.0.1"


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "players",
        nargs="*",
        default=["pretrained"],
        metavar="PLAYER",
        help=f"one or two: {PLAYER_HELP} (pretrained)",
    )
    add_board(parser)
    parser.add_argument(
        "--port", type=int, default=8000, metavar="P", help="0 takes any free one (8000)"
    )
    parser.add_argument(
        "--host",
        default=LOOPBACK,
        help=f"there is no login, so think before you change it ({LOOPBACK})",
    )
    add_seed(parser)


def run(options: argparse.Namespace) -> None:
    if not (find_spec("starlette") and find_spec("uvicorn")):
        raise FlipqError(
            '`flipq serve` needs the web extra. In the flipq folder, run: pip install ".[web]"'
        )
    require_range("The number of players", len(options.players), 1, 2)
    require_range("--port", options.port, 0, 65_535)
    if "human" in options.players:
        raise FlipqError("You are the human in the browser. Name a player to play against.")

    import uvicorn

    from ..roster.lookup import common_game, opened
    from ..web.app import create_app
    from ..web.views import Views

    game = common_game(options.players, options.game, options.board)
    with opened(options.players, game) as players:
        views = Views(game, players, options.seed)
        views.line("")  # compile now, not during the first request
        app = create_app(views, [LOOPBACK, "localhost"] if options.host == LOOPBACK else ["*"])
        try:
            listener = socket.create_server((options.host, options.port))
        except OSError as error:
            raise FlipqError(
                f"Cannot listen on {options.host}:{options.port}: {error.strerror}. "
                "Try another --port."
            ) from None
        with listener:
            print(
                f"Open http://{options.host}:{listener.getsockname()[1]}/ to play. Ctrl-C stops.",
                flush=True,
            )
            uvicorn.Server(uvicorn.Config(app, log_level="warning")).run([listener])
