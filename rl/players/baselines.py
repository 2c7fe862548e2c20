"""Players that do not look ahead."""

import numpy as np

from ..arrays import Floats, Ints, Positions
from ..games import Game, require_othello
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
        self.othello = require_othello(game, "greedy")

    def values(self, positions: Positions) -> Floats:
        flipped = self.othello.flip_counts(self.game.checked(positions))
        return np.where(flipped > 0, flipped, -np.inf)
