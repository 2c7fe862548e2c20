"""Analysing given positions: a player's move and values, or the solver's exact score."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import nullcontext
from typing import NamedTuple

import numpy as np

from ..games import Game
from ..games.base import swap
from ..games.boards import RESIGN
from ..players.advice import Advice, advise
from ..players.base import Player, Turn, ValuePlayer, ask
from ..players.perfect import Solver, why_unsolvable
from ..records.notation import square_name
from ..records.positions import Problem
from ..support.arrays import Floats, Ints, Positions
from ..support.progress import working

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
    if not isinstance(player, ValuePlayer):
        return ask(player, turn), None
    values = player.values(turn.positions)
    return values.argmax(axis=1), values


def move_name(game: Game, move: int) -> str:
    return "resign" if move == RESIGN else square_name(game, move)


def analyze(
    players: Mapping[Game, Player], problems: Sequence[Problem], rng: np.random.Generator
) -> Iterator[Analysis]:
    """An analysis of each position, from the player for its board."""

    def analyse(game: Game, positions: Positions) -> list[Analysis]:
        playable = game.legal_bits(positions) != 0
        found = iter(_of_player(players[game], Turn(game, positions[playable], rng)))
        return [
            next(found) if has_move else Analysis(no_move)
            for has_move, no_move in zip(playable, _pass_or_end(game, positions), strict=True)
        ]

    return _in_order(players, problems, analyse)


def solve(solvers: Mapping[Game, Solver], problems: Sequence[Problem]) -> Iterator[Analysis]:
    """A best move and the exact score of each position."""

    def analyse(game: Game, positions: Positions) -> list[Analysis]:
        playable, names = game.legal_bits(positions) != 0, _pass_or_end(game, positions)
        scores = np.zeros(len(positions), np.int64)
        scores[~playable] = solvers[game].scores(positions[~playable])
        scores[playable], moves = solvers[game].best(positions[playable])
        for index, move in zip(np.flatnonzero(playable), moves, strict=True):
            names[index] = square_name(game, move)
        return [Analysis(name, score=int(score)) for name, score in zip(names, scores, strict=True)]

    return _in_order(solvers, problems, analyse)


def _of_player(player: Player, turn: Turn) -> list[Analysis]:
    if not len(turn.positions):
        return []
    if advice := advise(player, turn.positions):
        return [Analysis(move_name(turn.game, own.line[0]), own.values, own) for own in advice]
    moves, values = moves_and_values(player, turn)
    return [
        Analysis(move_name(turn.game, move), None if values is None else values[row])
        for row, move in enumerate(moves)
    ]


def _pass_or_end(game: Game, positions: Positions) -> list[str | None]:
    """For a mover without a legal move: "pass", or None if the game is over."""
    return ["pass" if replies else None for replies in game.legal_bits(swap(positions))]


def _in_order(
    players: Mapping[Game, Player], problems: Sequence[Problem], analyse: Analyser
) -> Iterator[Analysis]:
    """Analyse quick positions in batches. A slow one ends its batch, and is shown at once."""
    waiting: list[Problem] = []
    with working("Positions", len(problems)) if len(problems) > 1 else nullcontext() as job:
        for number, problem in enumerate(problems, 1):
            player = players[problem.game]
            solves = isinstance(player, Solver)
            slow = (solves or player.uses_search) and _empties(problem) >= SLOW_FROM
            refusal = why_unsolvable(problem.game, _empties(problem)) if solves else None
            if not refusal:
                waiting.append(problem)
            if slow or number == len(problems) or len(waiting) == AT_ONCE:
                yield from _by_board(waiting, analyse)
                waiting = []
                if job:
                    job.done = number
            if refusal:
                yield Analysis(None, refusal=refusal)


def _empties(problem: Problem) -> int:
    return int(problem.game.empties(problem.position)[0])


def _by_board(problems: Sequence[Problem], analyse: Analyser) -> list[Analysis]:
    by_game: defaultdict[Game, list[Positions]] = defaultdict(list)
    for problem in problems:
        by_game[problem.game].append(problem.position)
    analyses = {game: iter(analyse(game, np.vstack(own))) for game, own in by_game.items()}
    return [next(analyses[problem.game]) for problem in problems]
