"""Whole game trees: counting their leaves, and listing every position of a small game."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from ..arrays import Floats, Ints, Positions
from ..errors import FlipqError, require_range
from .base import Game, Step, distinct
from .boards import NO_MOVE

MAX_SQUARES = 16  # the largest board whose positions can all be listed
MAX_PERFT_DEPTH = {6: 13, 8: 12}  # about a minute; a small board's whole tree takes no time
_PERFT_BATCH = 8192


def perft(game: Game, depth: int) -> int:
    """The leaves at this depth. A pass is a ply, and a finished game stays one leaf."""
    require_range("--depth", depth, 0, MAX_PERFT_DEPTH.get(game.size, 100))
    return _leaves(game, game.start(1), depth)


def _leaves(game: Game, positions: Positions, depth: int) -> int:
    if depth <= 0:
        return len(positions)
    if depth == 1:
        return int(np.bitwise_count(game.legal_bits(positions)).sum())
    total = 0
    for start in range(0, len(positions), _PERFT_BATCH):
        _, _, step = game.expand(positions[start : start + _PERFT_BATCH])
        total += int(np.count_nonzero(step.signs == 0))
        total += _leaves(game, step.positions.compress(step.signs < 0, axis=0), depth - 1)
        total += _leaves(game, step.positions.compress(step.signs > 0, axis=0), depth - 2)
    return total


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


@cache
def levels(game: Game) -> list[Level]:
    """Every position with a move to make, first position first."""
    if game.squares > MAX_SQUARES:
        raise FlipqError(f"{game} has too many positions to list. Pass --board 4.")
    positions, history = game.start(1), np.full((1, game.squares), NO_MOVE, np.int8)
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
