"""Show a player's move and values in each position of an OBF file."""

import argparse
import json
from contextlib import ExitStack
from pathlib import Path

from ..errors import FlipqError
from . import report
from .options import PLAYER_HELP, add_board, add_json, add_seed


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("player", metavar="PLAYER", help=PLAYER_HELP)
    parser.add_argument("file", type=Path, metavar="FILE", help="one position a line, on any board")
    add_board(parser)
    add_seed(parser)
    add_json(parser)


def run(options: argparse.Namespace) -> None:
    import numpy as np

    from ..evaluation.analysis import analyze
    from ..records import notation
    from ..games import othello_boards
    from ..games.boards import COLOUR_NAMES
    from ..records.obf import parse_problems
    from ..records.textfile import parse_file
    from ..roster.lookup import make_player, playable_games

    games = playable_games(options.player, options.game, options.board)
    known = games + [game for game in othello_boards() if game not in games]
    problems = parse_file(options.file, lambda text: parse_problems(known, text))
    if stray := next((problem for problem in problems if problem.game not in games), None):
        raise FlipqError(
            f"{options.file}: line {stray.line} is {stray.game}, "
            f"but {options.player} is on {games[0]}."
        )
    with ExitStack() as stack:
        needed = {problem.game for problem in problems}
        players = {game: stack.enter_context(make_player(options.player, game)) for game in needed}
        searched = any(player.uses_search for player in players.values())
        verdicts = analyze(players, problems, np.random.default_rng(options.seed))
        for (line, game, position, colour), (move, values, _) in zip(
            problems, verdicts, strict=True
        ):
            if options.json:
                answer: dict[str, object] = {"move": move}
                answer |= (
                    {} if values is None else {"values": notation.values_by_square(game, values)}
                )
                print(json.dumps(answer | ({"uses_search": True} if searched else {})))
                continue
            labels = {} if values is None else notation.value_labels(values)
            choice = f"{options.player} plays {move}" if move else "the game is over"
            print(
                f"line {line}: {COLOUR_NAMES[colour]} ({notation.DISCS[colour]}) to move; {choice}"
            )
            print(
                notation.diagram(game, notation.colours(game, position[0], colour), labels),
                end="\n\n",
            )
    if searched and not options.json:
        print(report.SEARCH_NOTE)
