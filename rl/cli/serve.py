"""`flipq serve`."""

from contextlib import closing
from importlib.util import find_spec

import click

from ..support.errors import FlipqError, require_range
from .options import board_option, game_option, seed_option, subcommand

LOOPBACK = "127.0.0.1"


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
def command(
    names: tuple[str, ...], game: str | None, board: int | None, port: int, host: str, seed: int
) -> None:
    """Play and review games in the browser, with one or two players' values (pretrained's)."""
    names = names or ("pretrained",)
    if not (find_spec("starlette") and find_spec("uvicorn")):
        raise FlipqError(
            '`flipq serve` needs the web extra. In the flipq folder, run: pip install ".[web]"'
        )
    require_range("The number of players", len(names), 1, 2)
    require_range("--port", port, 0, 65_535)
    if "human" in names:
        raise FlipqError("You are the human in the browser. Name a player to play against.")

    from ..roster.lookup import common_game, opened
    from ..web.app import create_app
    from ..web.server import allowed_hosts, listen, serve
    from ..web.views import Views

    rules = common_game(names, game, board)
    with (
        opened(names, rules) as players,
        closing(Views(rules, players, seed)) as views,
        listen(host, port) as listener,
    ):
        views.positions("")  # compile now, not during the first request
        app = create_app(views, allowed_hosts(host, listener))
        name = f"[{host}]" if ":" in host else host
        print(f"Open http://{name}:{listener.getsockname()[1]}/ to play. Ctrl-C stops.", flush=True)
        serve(app, listener)
