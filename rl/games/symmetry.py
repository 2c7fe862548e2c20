"""Turning and mirroring boards and moves."""

from functools import cache

import numpy as np

from ..arrays import Bitboards, Ints, Positions
from ..compiled import kernel
from .base import Game, Symmetry


def random_symmetries(game: Game, count: int, rng: np.random.Generator) -> Ints:
    """Drawn evenly from those that the game declares, and no change."""
    return rng.choice(np.array(sorted({Symmetry.NONE, *game.symmetries})), count)


def transform(game: Game, positions: Positions, symmetries: Ints) -> Positions:
    """Each position under its own `Symmetry`."""
    return _transform(positions, symmetries, _row_images(game))


def transform_moves(game: Game, moves: Ints, symmetries: Ints) -> Ints:
    """Where each move lands when `transform` is applied to its board."""
    return _move_images(game)[symmetries, moves]


@cache
def _move_images(game: Game) -> Ints:
    grid = np.arange(game.squares).reshape(game.rows, game.columns)
    return np.array(
        [np.rot90(side, turns).ravel() for side in (grid, grid.T) for turns in range(4)]
    )


@cache
def _row_images(game: Game) -> Bitboards:
    """(symmetry, row, that row's discs as a byte): the squares on which those discs land."""
    targets = game.bits[_move_images(game)].reshape(len(Symmetry), game.rows, game.columns)
    occupied = (np.arange(256) >> np.arange(game.columns)[:, None] & 1).astype(np.uint64)
    return targets @ occupied


@kernel()
def _transform(positions: Positions, symmetries: Ints, images: Bitboards) -> Positions:
    result = np.zeros((len(positions), 2), np.uint64)
    for index, symmetry in enumerate(symmetries):
        for side in range(2):
            for row in range(images.shape[1]):
                byte = np.uint8(positions[index, side] >> (8 * row))
                result[index, side] |= images[symmetry, row, byte]
    return result
