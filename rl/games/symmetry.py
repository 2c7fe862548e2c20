"""The eight turns and reflections of a square board."""

from functools import cache

import numpy as np

from ..arrays import Bitboards, Ints, Positions
from ..compiled import kernel
from .base import Game

SYMMETRIES = 8


def transform(game: Game, positions: Positions, symmetries: Ints) -> Positions:
    """Each position under its own symmetry, numbered 0 (unchanged) to 7."""
    return _transform(positions, symmetries, _row_images(game))


def transform_moves(game: Game, moves: Ints, symmetries: Ints) -> Ints:
    """Where each move lands when `transform` is applied to its board."""
    return _move_images(game.size)[symmetries, moves]


@cache
def _move_images(size: int) -> Ints:
    grid = np.arange(size * size).reshape(size, size)
    return np.array(
        [np.rot90(side, turns).ravel() for side in (grid, grid.T) for turns in range(4)]
    )


@cache
def _row_images(game: Game) -> Bitboards:
    """(symmetry, row, that row's discs as a byte): the squares on which those discs land."""
    targets = game.bits[_move_images(game.size)].reshape(SYMMETRIES, game.size, game.size)
    occupied = (np.arange(256) >> np.arange(game.size)[:, None] & 1).astype(np.uint64)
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
