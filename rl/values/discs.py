"""Learned values as final margins in discs.

A value is an expected reward, which blends who wins with by how much. If the final margin is
spread normally about some centre, the expected reward rises with that centre, so the curve can be
read backwards. The spread shrinks as the board fills.
"""

from functools import cache

import numpy as np

from ..arrays import Floats, Positions
from .qfunction import QFunction

SPREAD = 0.2  # of the final margin on an empty board, as a share of the largest margin


def in_discs(q: QFunction, positions: Positions, values: Floats) -> Floats:
    """The final margin that each of these (batch, squares) values stands for."""
    margins = np.arange(-q.game.max_margin, q.game.max_margin + 1)
    empties, curves = q.game.empties(positions), expected_values(q)
    discs = np.empty_like(values)
    for stage in np.unique(empties):
        discs[empties == stage] = np.interp(values[empties == stage], curves[stage], margins)
    return np.where(values > -np.inf, discs, -np.inf)


def expected_values(q: QFunction) -> Floats:
    """(empties, margins from the lowest up): the value of a move that heads for that margin."""
    rewards = q.rewards(np.arange(-q.game.max_margin, q.game.max_margin + 1))
    return _curves(tuple(rewards.tolist()), q.game.squares, q.gamma)


@cache
def _curves(rewards: tuple[float, ...], squares: int, gamma: float) -> Floats:
    most = len(rewards) // 2
    margins, later_moves = np.arange(-most, most + 1), np.arange(-1, squares).clip(0)
    spreads = np.maximum(SPREAD * most * np.sqrt(later_moves / squares), 0.1)
    chances = np.exp(-0.5 * ((margins - margins[:, None]) / spreads[:, None, None]) ** 2)
    curves: Floats = chances @ rewards / chances.sum(axis=2) * gamma ** later_moves[:, None]
    return curves
