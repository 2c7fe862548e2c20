"""`flipq solve`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ..support.errors import FlipqError
from .options import json_option, subcommand

if TYPE_CHECKING:
    from ..evaluation.analysis import Analysis
    from ..records.obf import Problem


@subcommand
@click.argument("file", type=Path)
@click.option("--board", type=int, metavar="N", help="4, 6 or 8 (what each position fits)")
@json_option
def command(file: Path, board: int | None, as_json: bool) -> None:
    """Solve the Othello positions in a file exactly.

    FILE holds board lines, diagrams or lists of moves; - is standard input.
    """
    from ..evaluation.analysis import solve
    from ..games import make_game, othello_boards
    from ..records.reading import load_positions
    from ..roster.registry import othello_solver

    boards = othello_boards() if board is None else [make_game("othello", board)]
    problems, refused = load_positions(file, boards), []
    solvers = {game: othello_solver(game) for game in boards}
    for problem, analysis in zip(problems, solve(solvers, problems), strict=True):
        print(_as_json(analysis) if as_json else _as_text(problem, analysis), flush=True)
        if analysis.refusal:
            refused.append(f"line {problem.line}: {analysis.refusal}")
    raise_if_any(refused, len(problems))


def raise_if_any(refused: list[str], total: int) -> None:
    """Raise if some positions were past the solver's limit. Called after the rest are printed."""
    if refused:
        tally = f"{len(refused):,} of {total:,} positions not solved. " if total > 1 else ""
        raise FlipqError(tally + refused[0])


def _as_json(analysis: "Analysis") -> str:
    answer = {"move": analysis.move, "score": analysis.score}
    return json.dumps(answer | ({"error": analysis.refusal} if analysis.refusal else {}))


def _as_text(problem: "Problem", analysis: "Analysis") -> str:
    from ..games.boards import COLOUR_NAMES

    if analysis.refusal:
        return f"line {problem.line}: not solved: {analysis.refusal}"
    best = f"best move {analysis.move}" if analysis.move else "the game is over"
    return f"line {problem.line}: {analysis.score:+} for {COLOUR_NAMES[problem.colour]}, {best}"
