"""Solve the Othello positions in an OBF file exactly."""

import argparse
import json
from pathlib import Path

from .options import add_json


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE", help="one position a line, on any board")
    add_json(parser)


def run(options: argparse.Namespace) -> None:
    from ..evaluation.analysis import solve
    from ..games import othello_boards
    from ..games.boards import COLOUR_NAMES
    from ..records.obf import parse_problems
    from ..records.textfile import parse_file

    problems = parse_file(options.file, lambda text: parse_problems(othello_boards(), text))
    for problem, verdict in zip(problems, solve(problems), strict=True):
        if options.json:
            line = json.dumps({"move": verdict.move, "score": verdict.score})
        else:
            best = f"best move {verdict.move}" if verdict.move else "the game is over"
            line = (
                f"line {problem.line}: {verdict.score:+} for {COLOUR_NAMES[problem.colour]}, {best}"
            )
        print(line, flush=True)
