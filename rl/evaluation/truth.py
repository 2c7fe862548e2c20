"""Positions with their exact values, for grading. Nothing here is ever shown to a learner."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ..games import Boards, Game, distinct, has_compiled_rules, levels
from ..games.boards import random_games
from ..players.base import Player, Turn, ValuePlayer
from ..roster import guided_solver
from ..support import FlipqError, Floats, Ints, Positions, working
from ..support.threads import allotted_cores, for_each
from .match import distinct_openings, yardstick_plies
from .playing import Side, progress_job

MAX_DRAWN = 200_000  # games at a time; in Connect Four, nearly all end before the last squares
SOLVED_PIECES = 256

Solved = tuple[Positions, Ints, Floats]  # the first three fields of `GradedMoves`


@dataclass(frozen=True)
class Mistake:
    board: str  # on one line, with the side to move
    transcript: str  # the moves that led there
    move: str
    best: str
    discs_lost: int
    margins: dict[str, int]  # each legal move's, under perfect play

    def __str__(self) -> str:
        return f"played {self.move}, best {self.best}, discs lost {self.discs_lost}"


class GradedMoves(NamedTuple):
    """Solved positions, and the player's move in each."""

    positions: Positions
    history: Ints
    values: Floats  # (positions, squares): each move's final margin
    moves: Ints

    @property
    def losses(self) -> Floats:
        chosen = self.values[np.arange(len(self.moves)), self.moves]
        return np.asarray(self.values.max(axis=1) - chosen)


@lru_cache(maxsize=None, typed=True)
def whole_game(game: Game) -> Solved:
    """Every position of a small game, solved from the last ply backwards."""
    tree, values = levels(game), list[Floats]()
    best: Floats = np.zeros(0)  # the value of each position one ply further on
    for level in reversed(tree):
        margins = level.step.margins + level.step.signs * level.child_values(best)
        values.insert(0, game.by_move(len(level.positions), level.parents, level.moves, margins))
        best = values[0].max(axis=1)
    positions = np.vstack([level.positions for level in tree])
    return positions, np.vstack([level.history for level in tree]), np.vstack(values)


@lru_cache(maxsize=8, typed=True)  # a comparison grades every run on the same endgames
def random_endgames(game: Game, count: int, empties: int, seed: int) -> Solved:
    rng, plies = np.random.default_rng([seed, 1]), plies_until(game, empties)
    return _endgames(game, count, lambda games: random_games(game, games, plies, rng))


def own_endgames(game: Game, player: Player, count: int, empties: int, seed: int) -> Solved:
    """Endgames that the player reaches against itself, from a match's usual random openings."""
    rng, plies = np.random.default_rng([seed, 1]), plies_until(game, empties)
    given = min(plies, yardstick_plies(game))

    def play(games: int) -> Boards:
        boards = Boards.after(game, distinct_openings(game, games, given, rng))
        moves = len(boards.turns) * (plies - given)
        with Side(player) as side, progress_job("Playing own games", moves, player) as job:
            # An engine is sent only a game's new moves, but switching games means sending them all
            # again. So it plays one game at a time.
            at_once = 1 if player.one_at_a_time else len(boards.turns)
            for group in np.arange(len(boards.turns)).reshape(-1, at_once):
                for _ in range(plies - given):
                    if len(due := group[boards.turns[group] != 0]):
                        turn = Turn(game, boards.positions[due], rng, boards.history[due])
                        boards.play(due, side.moves(turn, job))
        return boards

    return _endgames(game, count, play)


def plies_until(game: Game, empties: int) -> int:
    return int(game.empties(game.first_position())[0]) - empties


def solve_all(
    game: Game, positions: Positions, solve: Callable[[ValuePlayer, Positions], Floats]
) -> Floats:
    """What `solve` gives for these positions, worked out on every core."""
    pieces = np.array_split(positions, min(len(positions), SOLVED_PIECES))
    with guided_solver(game) as solver, working("Solving", len(pieces)) as job:

        def work(piece: Positions) -> Floats:
            answer = solve(solver, piece)
            job.done += 1
            return answer

        # The compiled solver serves many threads at once. The plain one would hold the GIL.
        threads = allotted_cores() if has_compiled_rules(game) else 1
        return np.concatenate([*for_each(pieces, work, threads)], dtype=np.float32)


def _endgames(game: Game, count: int, play: Callable[[int], Boards]) -> Solved:
    """Up to `count` distinct, unfinished positions from the games that `play` gives."""
    positions, history = game.start(0), Boards(game, 0).history
    games = count + count // 4 + 8
    while len(positions) < count:
        boards, before = play(games), len(positions)
        going = boards.unfinished()
        positions = np.vstack([positions, boards.positions[going]])
        history = np.vstack([history, boards.history[going]])
        kept = np.sort(distinct(positions)[0])[:count]
        positions, history = positions[kept], history[kept]
        exhausted = len(boards.turns) < games or (len(going) and len(positions) == before)
        if exhausted or games == MAX_DRAWN:
            break
        games = min(2 * games, MAX_DRAWN)
    if not len(positions):
        raise FlipqError(f"None of these games of {game} lasts so long. Raise --empties.")
    values = solve_all(game, positions, lambda solver, piece: solver.values(piece))
    return positions, history, values
