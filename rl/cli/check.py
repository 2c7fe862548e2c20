"""`flipq check`."""

import json
from dataclasses import asdict

import click

from ..support import usercode
from ..support.errors import FlipqError
from ..support.text import visible
from .options import json_option, subcommand


@subcommand
@click.argument("references", nargs=-1, required=True, metavar="FILE.py[:Name]...")
@click.option("--board", type=int, metavar="N", help="for a network or player (8), or a game (all)")
@click.option("--game", metavar="NAME", help="for a network or a player (othello)")
@json_option
def command(references: tuple[str, ...], board: int | None, game: str | None, as_json: bool) -> int:
    """Check your own agent, game, network or player, and show where it goes wrong.

    An agent's targets are compared with one-step Q-learning's. The exit status is 0 if every
    check holds, and 1 if not.
    """
    from ..checking.isolated import check_files
    from ..games import USUAL_GAME, make_game
    from ..games.base import MAX_SIDE

    for reference in references:
        if not (usercode.is_reference(reference) and usercode.split(reference)[0].is_file()):
            raise FlipqError(f"There is no Python file {reference!a}. Name one as FILE.py:Name.")
    if game or board not in (None, *range(1, MAX_SIDE + 1)):
        make_game(game or USUAL_GAME, board)

    passed = []
    for verdict in check_files(references, game, board):
        passed.append(verdict.passed)
        if as_json:
            print(json.dumps(asdict(verdict) | {"passed": verdict.passed}), flush=True)
        else:
            verdict.name = visible(verdict.name)
            print(verdict, flush=True)
    if len(passed) > 1 and not as_json:
        print(f"\n{sum(passed)} of {len(passed)} pass.")
    return 0 if all(passed) else 1
