"""Learned values as final margins in discs."""

import numpy as np

from ..arrays import Floats, Positions
from .qfunction import QFunction


def in_discs(q: QFunction, positions: Positions, values: Floats) -> Floats:
    """The final margin that each of these (batch, squares) values stands for."""
    most = q.game.max_margin
    margins = np.arange(-most, most + 1)
    discs = np.empty_like(values)
    for row, empties in enumerate(q.game.empties(positions)):
        spread = 0.2 * most * np.sqrt(empties / q.game.squares)
        chances = np.exp(-0.5 * ((margins - margins[:, None]) / spread) ** 2)
        expected = chances @ q.rewards(margins) / chances.sum(axis=1)
        discs[row] = np.interp(values[row], expected, margins)
    return np.where(values > -np.inf, discs, -np.inf)
