"""`flipq solve`."""

import json
from pathlib import Path

import click

from .options import json_option, subcommand


@subcommand
@click.argument("file", type=Path)
@json_option
def command(file: Path, as_json: bool) -> None:
    """Solve the Othello positions in a file exactly."""
    from ..evaluation.analysis import solve
    from ..games import othello_boards
    from ..games.boards import COLOUR_NAMES
    from ..records.obf import parse_problems
    from ..records.textfile import parse_file

    problems = parse_file(file, lambda text: parse_problems(othello_boards(), text))
    for problem, verdict in zip(problems, solve(problems), strict=True):
        if as_json:
            line = json.dumps({"move": verdict.move, "score": verdict.score})
        else:
            best = f"best move {verdict.move}" if verdict.move else "the game is over"
            line = (
                f"line {problem.line}: {verdict.score:+} for {COLOUR_NAMES[problem.colour]}, {best}"
            )
        print(line, flush=True)
