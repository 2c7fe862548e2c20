"""Grading a player against exact truth. Nothing here is ever shown to a learner."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from ..arrays import Floats, Ints, Positions
from ..errors import FlipqError, require_range
from ..games import Game
from ..games.base import distinct
from ..games.boards import BLACK, RESIGN, WHITE, random_games
from ..games.tree import MAX_SQUARES, levels
from ..players.base import Player, Turn, ask
from ..players.perfect import perfect
from ..records.record import Record
from ..settings import MAX_SEED

MAX_SAMPLE, MAX_SAMPLE_EMPTIES = 100_000, 18


@dataclass(frozen=True)
class WorstCase:
    margin: int  # the graded player's
    transcript: str


@dataclass(frozen=True)
class Grade:
    positions: int
    decisive: int  # positions in which the choice of move changes who wins
    accuracy: float  # the share of those played right
    discs_lost: float  # the mean margin given away by a move
    worst_as_black: WorstCase | None = None
    worst_as_white: WorstCase | None = None


def is_small(game: Game) -> bool:
    """Whether `grade` covers every position."""
    return game.squares <= MAX_SQUARES


def grade(
    game: Game, player: Player, sample: int = 1000, empties: int = 12, seed: int = 0
) -> Grade:
    """Grade every position of a small game, or `sample` endgames reached by random play."""
    require_range("--seed", seed, 0, MAX_SEED)
    rng = np.random.default_rng(seed)
    if is_small(game):
        positions, history, truth = _whole_game(game)
    else:
        positions, history, truth = _endgames(game, sample, empties, seed)
    moves = ask(player, Turn(game, positions, rng, history))
    if (moves == RESIGN).any():
        raise FlipqError(f"{player.name} resigned, and a grade needs a move in every position.")

    chosen, best = truth[np.arange(len(moves)), moves], truth.max(axis=1)
    worst = np.where(truth > -np.inf, truth, np.inf).min(axis=1)
    decisive = np.sign(best) != np.sign(worst)
    right = np.sign(chosen) == np.sign(best)
    accuracy = float(right[decisive].mean()) if decisive.any() else 1.0
    cases = [_worst_case(game, moves, colour) for colour in (BLACK, WHITE) if is_small(game)]
    return Grade(len(moves), int(decisive.sum()), accuracy, float((best - chosen).mean()), *cases)


@cache
def _whole_game(game: Game) -> tuple[Positions, Ints, Floats]:
    positions = np.vstack([level.positions for level in levels(game)])
    history = np.vstack([level.history for level in levels(game)])
    return positions, history, perfect(game).values(positions)


@cache
def _endgames(game: Game, sample: int, empties: int, seed: int) -> tuple[Positions, Ints, Floats]:
    require_range("--positions", sample, 1, MAX_SAMPLE)
    require_range("--empties", empties, 2, MAX_SAMPLE_EMPTIES)
    plies = int(game.empties(game.start(1))[0]) - empties
    boards = random_games(game, sample + sample // 4 + 8, plies, np.random.default_rng([seed, 1]))
    going = boards.unfinished()
    games = going[np.sort(distinct(boards.positions[going])[0])[:sample]]
    return (
        boards.positions[games],
        boards.history[games],
        perfect(game).values(boards.positions[games]),
    )


def _worst_case(game: Game, policy: Ints, colour: int) -> WorstCase:
    """Walk every sequence of the opponent's moves, while the player answers with its policy."""
    tree = levels(game)
    policies = np.split(policy, np.cumsum([len(level.positions) for level in tree]))
    # The player's margin from each position one level down, if it or its opponent is to move.
    mine: Floats = np.zeros(0)
    theirs = mine
    choices: list[dict[bool, Ints]] = []  # by level and by "is it the player's turn": an edge
    for level, moves in reversed(list(zip(tree, policies, strict=False))):
        signs, margins = level.step.signs, level.step.margins.astype(np.float32)
        own, other = level.child_values(mine), level.child_values(theirs)
        after_mine = margins + np.where(signs > 0, own, other)
        after_theirs = -margins + np.where(signs > 0, other, own)
        played = np.flatnonzero(level.moves == moves[level.parents])
        hardest = np.lexsort((after_theirs, level.parents))[level.firsts]
        mine, theirs = after_mine[played], after_theirs[hardest]
        choices.insert(0, {True: played, False: hardest})

    record, position = Record(game), 0
    while record.turn:
        ply = len(record.moves)
        edge = choices[ply][record.turn == colour][position]
        record.play(int(tree[ply].moves[edge]))
        position = tree[ply].children[edge]
    return WorstCase(colour * record.margin(), record.transcript())
