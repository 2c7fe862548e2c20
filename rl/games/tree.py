"""Walking game trees: minimax, counting leaves, and listing every position of a small game."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from .. import jobs
from ..support import FlipqError, Floats, Ints, Positions, require_range, working
from .base import Game, Step, distinct
from .bitboard import MIX
from .boards import NO_MOVE
from .othello import Othello

MAX_DEPTH = 100
MAX_OTHELLO_DEPTH = {6: 13, 8: 12}  # about a minute; 4x4's whole tree takes no time
MAX_LISTED = 30_000_000  # moves from one ply's positions, which take 32 bytes each
BATCH = 8192  # positions expanded at once, which bounds the memory at any depth


@dataclass(frozen=True)
class Negamax:
    """Minimax for any game, a batch at a time. It prunes nothing, and a pass uses no depth.

    Every value is from the view of the mover, so it changes sign whenever the mover changes.
    """

    game: Game
    rewards: Callable[[Ints], Floats]  # the values of finished games, from their final margins
    evaluate: Callable[[Positions], Floats | Ints]  # the values of the leaves
    gamma: float = 1  # the discount for each ply

    def values(self, positions: Positions, depth: int) -> Floats:
        """(batch, squares): each move's value with the leaves `depth` plies ahead, or -inf."""
        if len(positions) > BATCH:
            return np.vstack([self.values(batch, depth) for batch in _batches(positions)])
        jobs.check()
        parents, moves, step = self.game.expand(positions)
        return self.game.by_move(len(positions), parents, moves, self.back_up(step, depth))

    def back_up(self, step: Step, depth: int) -> Floats:
        """The values of the moves that made this step, which is the first of the `depth` plies."""
        values, going = self.rewards(step.margins), step.signs != 0
        if not going.any():
            return values
        children = step.positions[going]
        if depth == 1:
            later = np.concatenate([self.evaluate(batch) for batch in _batches(children)])
        else:
            first, inverse = distinct(children)  # moves in another order often reach one position
            later = self.values(children[first], depth - 1).max(axis=1)[inverse]
        values[going] = self.gamma * step.signs[going] * later
        return values


def perft(game: Game, depth: int) -> int:
    """The leaves at this depth. A pass is a ply, and a finished game stays one leaf."""
    limits = MAX_OTHELLO_DEPTH if isinstance(game, Othello) else {}
    require_range("--depth", depth, 0, limits.get(game.size, MAX_DEPTH))
    with working("Counting leaves"):
        return _leaves(game, game.first_position(), depth)


def _leaves(game: Game, positions: Positions, depth: int) -> int:
    if depth <= 1 or not len(positions):
        return int(np.bitwise_count(game.legal_bits(positions)).sum()) if depth else len(positions)
    total = 0
    for batch in _batches(positions):
        _, _, step = game.expand(batch)
        replied = step.positions.compress(step.signs < 0, axis=0)
        passed = step.positions.compress(step.signs > 0, axis=0)
        total += int(np.count_nonzero(step.signs == 0))
        total += _leaves(game, replied, depth - 1) + _leaves(game, passed, depth - 2)
    return total


def count_positions(game: Game, moves: int) -> int:
    """The distinct positions after this many moves, with those in which the game has just ended."""
    require_range("--depth", moves, 0, MAX_DEPTH)
    going, count = game.first_position(), 1
    with working("Counting positions") as job:
        for ply in range(1, moves + 1):
            job.note = f"move {ply} of {moves}"
            if np.bitwise_count(game.legal_bits(going)).sum() > MAX_LISTED:
                raise FlipqError(f"{game} has too many positions to list past --depth {ply - 1}.")
            steps = [game.expand(batch)[2] for batch in _batches(going)]
            ended = _unique(np.vstack([step.positions[step.signs == 0] for step in steps]))
            going = _unique(np.vstack([step.positions[step.signs != 0] for step in steps]))
            count = len(ended) + len(going)
    return count


def _batches(positions: Positions) -> list[Positions]:
    return [positions[first : first + BATCH] for first in range(0, len(positions) or 1, BATCH)]


def _unique(positions: Positions) -> Positions:
    """The distinct ones. It sorts 256 buckets, as Ctrl-C could not stop one sort of millions."""
    buckets = (positions @ MIX >> 56).astype(np.uint8)
    parts = (positions[buckets == bucket] for bucket in range(256))
    return np.vstack([part[distinct(part)[0]] for part in parts])


@dataclass(frozen=True)
class Level:
    """The distinct positions after some number of moves, and every move from them."""

    positions: Positions
    history: Ints  # one way to reach each position
    parents: Ints  # this and the rest have one entry for each move
    moves: Ints
    step: Step
    children: Ints  # index into the next level, or -1 where the game ends

    @property
    def firsts(self) -> Ints:
        """Where each position's moves start."""
        return np.flatnonzero(np.diff(self.parents, prepend=-1))

    def child_values(self, values: Floats) -> Floats:
        """For each move, its child's entry in the next level's values; 0 at the end."""
        return np.append(values, 0)[self.children]


@lru_cache(maxsize=None, typed=True)  # typed: a class that is defined again may have other rules
def levels(game: Game) -> list[Level]:
    """Every position with a move to make, first position first."""
    if not game.is_small:
        advice = " Pass --board 4." if isinstance(game, Othello) else ""
        raise FlipqError(f"{game} has too many positions to list.{advice}")
    positions, history = game.first_position(), np.full((1, game.squares), NO_MOVE, np.int8)
    tree: list[Level] = []
    while len(positions):
        parents, moves, step = game.expand(positions)
        going = np.flatnonzero(step.signs)
        first, inverse = distinct(step.positions[going])
        children = np.full(len(moves), -1)
        children[going] = inverse
        tree.append(Level(positions, history, parents, moves, step, children))
        positions, history = step.positions[going[first]], history[parents[going[first]]]
        history[:, len(tree) - 1] = moves[going[first]]
    return tree
