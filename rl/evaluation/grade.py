"""Grading a player against the exact solver. Nothing here is ever shown to a learner."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..drawing import html
from ..games import Game
from ..games.boards import BLACK, RESIGN, WHITE
from ..games.tree import levels
from ..players.base import Player, Turn
from ..players.human import Human
from ..records.notation import square_name, values_by_square
from ..records.record import Record
from ..settings import MAX_SEED
from ..support.arrays import Floats, Ints, Positions
from ..support.errors import FlipqError, require_range
from . import truth
from .sides import Side, progress_job

MAX_SAMPLE = 100_000
SOURCES = {"random": "random play", "own": "its own games"}  # whose games the endgames come from


@dataclass(frozen=True)
class WorstCase:
    margin: int  # the graded player's
    transcript: str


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
    values: Floats
    moves: Ints

    @property
    def losses(self) -> Floats:
        chosen = self.values[np.arange(len(self.moves)), self.moves]
        return np.asarray(self.values.max(axis=1) - chosen)


@dataclass(frozen=True)
class Grade:
    positions: int
    decisive: int  # positions in which the choice of move changes who wins
    accuracy: float  # the share of those played right
    discs_lost: float  # the mean margin given away by a move
    worst_as_black: WorstCase | None = None
    worst_as_white: WorstCase | None = None
    mistakes: tuple[Mistake, ...] = ()  # the costliest, if they were asked for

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
    return summed_up(game, graded_moves(game, player, sample, empties, seed, source), worst=0)


def graded_moves(
    game: Game, player: Player, sample: int, empties: int, seed: int, source: str
) -> GradedMoves:
    if isinstance(player, Human):
        raise FlipqError("human plays one game at a time. Use `flipq play` or `flipq match`.")
    positions, history, values = _solved(game, player, sample, empties, seed, source)
    with Side(player) as side, progress_job("Grading", len(positions)) as job:
        moves = side.moves(Turn(game, positions.copy(), np.random.default_rng(seed), history), job)
    if (moves == RESIGN).any():
        raise FlipqError(f"{player.name} resigned, and a grade needs a move in every position.")
    return GradedMoves(positions, history, values, moves)


def summed_up(game: Game, graded: GradedMoves, worst: int) -> Grade:
    """The grade, with the `worst` costliest moves, or fewer if the others lose nothing."""
    values, losses = graded.values, graded.losses
    best, lowest = values.max(axis=1), np.where(values > -np.inf, values, np.inf).min(axis=1)
    decisive, right = np.sign(best) != np.sign(lowest), np.sign(best - losses) == np.sign(best)
    costliest = np.argsort(-losses, kind="stable")[: min(worst, np.count_nonzero(losses))]
    cases = [_worst_case(game, graded.moves, c) if game.is_small else None for c in (BLACK, WHITE)]
    return Grade(
        positions=len(losses),
        decisive=int(decisive.sum()),
        accuracy=float(right[decisive].mean()) if decisive.any() else 1.0,
        discs_lost=float(losses.mean()),
        worst_as_black=cases[0],
        worst_as_white=cases[1],
        mistakes=tuple(_mistake(game, graded, row) for row in costliest),
    )


def _mistake(game: Game, graded: GradedMoves, row: int) -> Mistake:
    record, values = Record(game, graded.history[row]), graded.values[row]
    margins = {name: int(margin) for name, margin in values_by_square(game, values).items()}
    move, best = (square_name(game, int(each)) for each in (graded.moves[row], values.argmax()))
    lost = margins[best] - margins[move]
    return Mistake(record.board_line(), record.transcript(), move, best, lost, margins)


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
