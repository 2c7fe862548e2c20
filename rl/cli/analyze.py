"""`flipq analyze`."""

import json
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ..support.errors import FlipqError
from . import report
from .options import board_option, game_option, json_option, seed_option, subcommand
from .solve import raise_if_any

if TYPE_CHECKING:
    from ..evaluation.analysis import Analysis
    from ..games import Game
    from ..players.advice import Advice
    from ..records.obf import Problem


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
    """Show a player's move and values in each position of a file.

    FILE holds board lines, diagrams or lists of moves; - is standard input.
    """
    import numpy as np

    from ..evaluation.analysis import analyze
    from ..games import othello_boards
    from ..records.reading import load_positions
    from ..roster.lookup import make_player, playable_games

    games = playable_games(name, game, board)
    problems = load_positions(file, games + [own for own in othello_boards() if own not in games])
    if stray := next((problem for problem in problems if problem.game not in games), None):
        raise FlipqError(f"{file}: line {stray.line} is {stray.game}, but {name} is on {games[0]}.")
    refused = []
    with ExitStack() as stack:
        needed = {problem.game for problem in problems}
        players = {own: stack.enter_context(make_player(name, own)) for own in needed}
        searched = any(player.uses_search for player in players.values())
        analyses = analyze(players, problems, np.random.default_rng(seed))
        for problem, analysis in zip(problems, analyses, strict=True):
            if as_json:
                print(_as_json(problem.game, analysis, searched), flush=True)
            else:
                print(_as_text(name, problem, analysis), end="\n\n", flush=True)
            if analysis.refusal:
                refused.append(f"line {problem.line}: {analysis.refusal}")
    if searched and not as_json:
        print(report.SEARCH_NOTE)
    raise_if_any(refused, len(problems))


def _as_json(game: "Game", analysis: "Analysis", searched: bool) -> str:
    from ..records.notation import square_name, values_by_square

    answer: dict[str, object] = {"move": analysis.move}
    if analysis.refusal:
        answer["error"] = analysis.refusal
    if analysis.values is not None:
        answer["values"] = values_by_square(game, analysis.values)
    if advice := analysis.advice:
        discs = values_by_square(game, advice.discs)
        answer["discs"] = {
            square: round(margin) if advice.exact else round(margin, 2)
            for square, margin in discs.items()
        }
        answer["exact"] = advice.exact
        if advice.depth is not None:
            answer["depth"] = advice.depth
            answer["line"] = [square_name(game, move) for move in advice.line]
    return json.dumps(answer | ({"uses_search": True} if searched else {}))


def _as_text(name: str, problem: "Problem", analysis: "Analysis") -> str:
    from ..games.boards import COLOUR_NAMES
    from ..records import notation

    line, game, position, colour = problem
    if analysis.refusal:
        return f"line {line}: not solved: {analysis.refusal}"
    choice = f"{name} plays {analysis.move}" if analysis.move else "the game is over"
    labels = {} if analysis.values is None else notation.value_labels(analysis.values)
    notes = []
    if (advice := analysis.advice) and game.max_margin > 1:
        form = "+.0f" if advice.exact else "+.1f"
        labels = {move: format(advice.discs[move], form) for move in labels}
        notes = _notes(game, advice)
    return "\n".join(
        [
            f"line {line}: {COLOUR_NAMES[colour]} ({notation.DISCS[colour]}) to move; {choice}",
            notation.diagram(game, notation.colours(game, position[0], colour), labels),
            *notes,
        ]
    )


def _notes(game: "Game", advice: "Advice") -> list[str]:
    from ..records.notation import square_names

    if advice.depth is None:
        return ["The mover's final margin in discs, estimated without search."]
    how = "exact" if advice.exact else f"estimated at depth {advice.depth}"
    return [
        f"The mover's final margin in discs, {how}.",
        f"Best line: {square_names(game, advice.line)}",
    ]
