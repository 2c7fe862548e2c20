"""`flipq analyze`."""

import json
from contextlib import ExitStack
from pathlib import Path

import click

from ..errors import FlipqError
from . import report
from .options import board_option, game_option, json_option, seed_option, subcommand


@subcommand
@click.argument("name", metavar="PLAYER")
@click.argument("file", type=Path)
@board_option
@game_option
@seed_option
@json_option
def command(
    name: str, file: Path, board: int | None, game: str | None, seed: int, as_json: bool
) -> None:
    """Show a player's move and values in each position of a file."""
    import numpy as np

    from ..evaluation.analysis import analyze
    from ..games import othello_boards
    from ..games.boards import COLOUR_NAMES
    from ..records import notation
    from ..records.obf import parse_problems
    from ..records.textfile import parse_file
    from ..roster.lookup import make_player, playable_games

    games = playable_games(name, game, board)
    known = games + [own for own in othello_boards() if own not in games]
    problems = parse_file(file, lambda text: parse_problems(known, text))
    if stray := next((problem for problem in problems if problem.game not in games), None):
        raise FlipqError(f"{file}: line {stray.line} is {stray.game}, but {name} is on {games[0]}.")
    with ExitStack() as stack:
        needed = {problem.game for problem in problems}
        players = {own: stack.enter_context(make_player(name, own)) for own in needed}
        searched = any(player.uses_search for player in players.values())
        verdicts = analyze(players, problems, np.random.default_rng(seed))
        for (line, own, position, colour), (move, values, _) in zip(
            problems, verdicts, strict=True
        ):
            if as_json:
                answer: dict[str, object] = {"move": move}
                answer |= (
                    {} if values is None else {"values": notation.values_by_square(own, values)}
                )
                print(json.dumps(answer | ({"uses_search": True} if searched else {})))
                continue
            labels = {} if values is None else notation.value_labels(values)
            choice = f"{name} plays {move}" if move else "the game is over"
            print(
                f"line {line}: {COLOUR_NAMES[colour]} ({notation.DISCS[colour]}) to move; {choice}"
            )
            print(
                notation.diagram(own, notation.colours(own, position[0], colour), labels),
                end="\n\n",
            )
    if searched and not as_json:
        print(report.SEARCH_NOTE)
