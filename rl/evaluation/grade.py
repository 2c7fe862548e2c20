"""Grading a player against the exact solver. Nothing here is ever shown to a learner."""

from dataclasses import dataclass

import numpy as np

from ..drawing import html
from ..games import Game
from ..games.boards import BLACK, RESIGN, WHITE
from ..games.tree import levels
from ..players.base import Player, Turn
from ..players.human import Human
from ..records.record import Record
from ..settings import MAX_SEED
from ..support.arrays import Floats, Ints
from ..support.errors import FlipqError, require_range
from . import truth
from .sides import Side, progress_job

MAX_SAMPLE = 100_000
SOURCES = ("random", "own")  # whose games the endgames come from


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

    def _repr_html_(self) -> str:
        rows = [
            ["decisive positions played right", f"{self.accuracy:.2%} of {self.decisive:,}"],
            ["margin lost by a move", f"{self.discs_lost:.3f}"],
        ]
        for colour, worst in [("Black", self.worst_as_black), ("White", self.worst_as_white)]:
            if worst:
                rows.append([f"worst margin as {colour}", f"{worst.margin:+d}: {worst.transcript}"])
        return html.table(["against the solver", f"{self.positions:,} positions"], rows)


def grade(
    game: Game,
    player: Player,
    sample: int = 1000,
    empties: int = 12,
    seed: int = 0,
    source: str = "random",
) -> Grade:
    """Grade every position of a small game, or `sample` endgames from random play or its own."""
    if isinstance(player, Human):
        raise FlipqError("human plays one game at a time. Use `flipq play` or `flipq match`.")
    positions, history, values = _solved(game, player, sample, empties, seed, source)
    with Side(player) as side, progress_job("Grading", len(positions)) as job:
        moves = side.moves(Turn(game, positions.copy(), np.random.default_rng(seed), history), job)
    if (moves == RESIGN).any():
        raise FlipqError(f"{player.name} resigned, and a grade needs a move in every position.")

    chosen, best = values[np.arange(len(moves)), moves], values.max(axis=1)
    worst = np.where(values > -np.inf, values, np.inf).min(axis=1)
    decisive = np.sign(best) != np.sign(worst)
    right = np.sign(chosen) == np.sign(best)
    accuracy = float(right[decisive].mean()) if decisive.any() else 1.0
    cases = [_worst_case(game, moves, colour) for colour in (BLACK, WHITE) if game.is_small]
    return Grade(len(moves), int(decisive.sum()), accuracy, float((best - chosen).mean()), *cases)


def _solved(
    game: Game, player: Player, sample: int, empties: int, seed: int, source: str
) -> truth.Solved:
    require_range("--seed", seed, 0, MAX_SEED)
    if source not in SOURCES:
        raise FlipqError(f"--source must be {' or '.join(SOURCES)}, not {source!r}.")
    if game.is_small:
        if source == "own":
            raise FlipqError(f"{game} is graded on every position, so it takes no --source.")
        return truth.whole_game(game)
    require_range("--positions", sample, 1, MAX_SAMPLE)
    require_range(f"--empties on {game}", empties, 2, truth.max_graded_empties(game))
    if source == "own":
        return truth.own_endgames(game, player, sample, empties, seed)
    return truth.random_endgames(game, sample, empties, seed)


def _worst_case(game: Game, policy: Ints, colour: int) -> WorstCase:
    """Walk every sequence of the opponent's moves, while the player answers with its policy."""
    tree = levels(game)
    policies = np.split(policy, np.cumsum([len(level.positions) for level in tree]))
    # The player's margin from each position one level down, if it or its opponent is to move.
    mine: Floats = np.zeros(0)
    theirs = mine
    # For each level, the edges chosen: True for the player's turn, False for the opponent's.
    choices: list[dict[bool, Ints]] = []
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
