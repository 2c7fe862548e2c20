"""Players that do not look ahead."""

import numpy as np

from ..games import Game, Othello
from ..support.arrays import Floats, Ints, Positions
from ..support.errors import FlipqError
from .base import Player, Turn, ValuePlayer


class Random(Player):
    """Uniform over the legal moves."""

    def choose(self, turn: Turn) -> Ints:
        return turn.game.random_moves(turn.positions, turn.rng)


class Naive(Player):
    """The first legal move in reading order."""

    deterministic = True

    def choose(self, turn: Turn) -> Ints:
        return np.asarray(turn.legal.argmax(axis=1))


class Greedy(ValuePlayer):
    """The move that flips the most discs."""

    def __init__(self, game: Game) -> None:
        super().__init__(game)
        if not isinstance(game, Othello):  # a variant's moves flip discs too
            raise FlipqError(
                f"greedy is particular to Othello and cannot be used with {game.name}."
            )
        self.othello = game

    def values(self, positions: Positions) -> Floats:
        positions = self.game.checked(positions)
        return np.where(self.game.legal(positions), self.othello.flip_counts(positions), -np.inf)
