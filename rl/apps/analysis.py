"""Analysing given positions: a player's move and values, or the solver's exact score."""

import json
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..games import COLOUR_NAMES, RESIGN, Game, make_games, swap
from ..players.base import Advice, Player, Turn, ask
from ..players.perfect import Solver, why_unsolvable
from ..records import notation
from ..records.files import load_positions
from ..records.notation import square_name, square_names, values_by_square
from ..records.positions import Problem
from ..roster import make_player, playable_games
from ..storage.loading import pretrained_values
from ..support import SEARCH_NOTE, FlipqError, Floats, Ints, Positions, working

AT_ONCE = 8192
SLOW_FROM = 14  # from this many empties a search is slow, so each answer is shown at once


class Analysis(NamedTuple):
    move: str | None  # a square or "pass"; None when the game is over
    values: Floats | None = None
    advice: Advice | None = None
    score: int | None = None
    refusal: str | None = None  # why there is no answer


Analyser = Callable[[Game, Positions], list[Analysis]]


def moves_and_values(player: Player, turn: Turn) -> tuple[Ints, Floats | None]:
    """The player's moves, and its values if it has any."""
    if not player.has_values:
        return ask(player, turn), None
    values = player.values(turn.positions)
    return ask(player, turn) if _has_own_choose(player) else values.argmax(axis=1), values


def _has_own_choose(player: Player) -> bool:
    return not player.choose.__module__.startswith("flipq.rl.")


def move_name(game: Game, move: int) -> str:
    return "resign" if move == RESIGN else square_name(game, move)


def analyze_file(
    name: str, file: Path, game: str | None, board: int | None, seed: int, as_json: bool
) -> None:
    """Print a player's move and values in each position."""
    games = playable_games(name, game, board)
    problems = load_positions(file, games + [own for own in make_games() if own not in games])
    if stray := next((problem for problem in problems if problem.game not in games), None):
        raise FlipqError(f"{file}: line {stray.line} is {stray.game}, but {name} is on {games[0]}.")
    rng = np.random.default_rng(seed)

    def analyse(game: Game, positions: Positions) -> list[Analysis]:
        playable = game.legal_bits(positions) != 0
        found = iter(_of_player(players[game], Turn(game, positions[playable], rng)))
        return [
            next(found) if has_move else Analysis(no_move)
            for has_move, no_move in zip(playable, _pass_or_end(game, positions), strict=True)
        ]

    def describe(problem: Problem, analysis: Analysis) -> str:
        if as_json:
            return _as_json(problem.game, analysis, searched)
        return _as_text(name, problem, analysis) + "\n"

    with ExitStack() as stack:
        needed = {problem.game for problem in problems}
        players = {own: stack.enter_context(make_player(name, own)) for own in needed}
        searched = any(player.uses_search for player in players.values())
        _print_each(players, problems, analyse, describe)
    if searched and not as_json:
        print(SEARCH_NOTE)


def solve_file(file: Path, board: int | None, as_json: bool) -> None:
    """Print a best move and the exact score of each Othello position."""
    boards = make_games(board=board)
    problems = load_positions(file, boards)
    solvers = {game: Solver(game, partial(pretrained_values, game)) for game in boards}

    def analyse(game: Game, positions: Positions) -> list[Analysis]:
        playable, names = game.legal_bits(positions) != 0, _pass_or_end(game, positions)
        scores = np.zeros(len(positions), np.int64)
        scores[~playable] = solvers[game].scores(positions[~playable])
        scores[playable], moves = solvers[game].best(positions[playable])
        for index, move in zip(np.flatnonzero(playable), moves, strict=True):
            names[index] = square_name(game, move)
        return [Analysis(name, score=int(score)) for name, score in zip(names, scores, strict=True)]

    _print_each(solvers, problems, analyse, partial(_solution, as_json=as_json))


def _of_player(player: Player, turn: Turn) -> list[Analysis]:
    if not len(turn.positions):
        return []
    if advice := player.advice_on(turn.positions):
        chosen = ask(player, turn) if _has_own_choose(player) else [a.line[0] for a in advice]
        names = [move_name(turn.game, move) for move in chosen]
        return [Analysis(name, own.values, own) for name, own in zip(names, advice, strict=True)]
    moves, values = moves_and_values(player, turn)
    return [
        Analysis(move_name(turn.game, move), None if values is None else values[row])
        for row, move in enumerate(moves)
    ]


def _pass_or_end(game: Game, positions: Positions) -> list[str | None]:
    """For a mover without a legal move: "pass", or None if the game is over."""
    return ["pass" if replies else None for replies in game.legal_bits(swap(positions))]


def _print_each(
    players: Mapping[Game, Player],
    problems: Sequence[Problem],
    analyse: Analyser,
    describe: Callable[[Problem, Analysis], str],
) -> None:
    """Analyse quick positions in batches. A slow one is a batch by itself, so it is shown at once.

    Raises at the end if any position was past the solver's limit.
    """

    def batch_of(index: int) -> tuple[Game, int, str | None]:
        game, position = problems[index].game, problems[index].position
        player, empties = players[game], int(game.empties(position)[0])
        slow = (player.values_are_exact or player.uses_search) and empties >= SLOW_FROM
        refusal = why_unsolvable(game, empties) if player.values_are_exact else None
        return game, ~index if slow else index // AT_ONCE, refusal

    refused = []
    with working("Positions", len(problems)) as job:
        for (game, _, refusal), indices in groupby(range(len(problems)), batch_of):
            batch = [problems[index] for index in indices]
            if refusal:
                analyses = [Analysis(None, refusal=refusal)] * len(batch)
                refused += [f"line {problem.line}: {refusal}" for problem in batch]
            else:
                analyses = analyse(game, np.vstack([problem.position for problem in batch]))
            print(*map(describe, batch, analyses), sep="\n", flush=True)
            job.done += len(batch)
    if refused:
        tally = f"{len(refused):,} of {len(problems):,} positions not solved. "
        raise FlipqError(tally + refused[0] if len(problems) > 1 else refused[0])


def _as_json(game: Game, analysis: Analysis, searched: bool) -> str:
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


def _as_text(name: str, problem: Problem, analysis: Analysis) -> str:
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


def _notes(game: Game, advice: Advice) -> list[str]:
    if advice.depth is None:
        return ["The mover's final margin in discs, estimated without search."]
    how = "exact" if advice.exact else f"estimated at depth {advice.depth}"
    return [
        f"The mover's final margin in discs, {how}.",
        f"Best line: {square_names(game, advice.line)}",
    ]


def _solution(problem: Problem, analysis: Analysis, as_json: bool) -> str:
    if as_json:
        answer = {"move": analysis.move, "score": analysis.score}
        return json.dumps(answer | ({"error": analysis.refusal} if analysis.refusal else {}))
    if analysis.refusal:
        return f"line {problem.line}: not solved: {analysis.refusal}"
    best = f"best move {analysis.move}" if analysis.move else "the game is over"
    return f"line {problem.line}: {analysis.score:+} for {COLOUR_NAMES[problem.colour]}, {best}"
