"""Rotating and reflecting boards and moves."""

from functools import lru_cache

import numpy as np

from ..support import Bitboards, Ints, Positions
from ..support.compiled import kernel
from .base import Game, Symmetry
from .bitboard import BITS_OF_BYTE
from .boards import random_positions


def random_symmetries(game: Game, count: int, rng: np.random.Generator) -> Ints:
    """Drawn evenly from those that the game declares, and no change."""
    return rng.choice(np.array(sorted({Symmetry.NONE, *game.symmetries})), count)


def transform(game: Game, positions: Positions, symmetries: Ints) -> Positions:
    """Each position under its own `Symmetry`."""
    return _transform(positions, symmetries, _row_images(game))


def transform_moves(game: Game, moves: Ints, symmetries: Ints) -> Ints:
    """Where each move lands when `transform` is applied to its board."""
    return _move_images(game)[symmetries, moves]


def false_symmetry(game: Game) -> Symmetry | None:
    """A symmetry that the game declares, but under which its legal moves are not the same."""
    positions = random_positions(game, games=8)
    legal = game.legal_bits(positions)
    for symmetry in game.symmetries:
        each = np.full(len(positions), symmetry)
        expected = transform(game, np.column_stack([legal, legal]), each)[:, 0]
        if (game.legal_bits(transform(game, positions, each)) != expected).any():
            return Symmetry(symmetry)
    return None


@lru_cache(maxsize=None, typed=True)
def _move_images(game: Game) -> Ints:
    grid = np.arange(game.squares).reshape(game.rows, game.columns)
    return np.array(
        [np.rot90(side, turns).ravel() for side in (grid, grid.T) for turns in range(4)]
    )


@lru_cache(maxsize=None, typed=True)
def _row_images(game: Game) -> Bitboards:
    """(symmetry, row, that row's discs as a byte): the squares on which those discs land."""
    targets = game.bits[_move_images(game)].reshape(len(Symmetry), game.rows, game.columns)
    return np.asarray(targets @ BITS_OF_BYTE.T[: game.columns].astype(np.uint64))


@kernel()
def _transform(positions: Positions, symmetries: Ints, images: Bitboards) -> Positions:
    result = np.zeros((len(positions), 2), np.uint64)
    for index, symmetry in enumerate(symmetries):
        for side in range(2):
            for row in range(images.shape[1]):
                byte = np.uint8(positions[index, side] >> (8 * row))
                result[index, side] |= images[symmetry, row, byte]
    return result
