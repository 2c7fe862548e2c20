"""The full-tree Bellman sweep. This is planning: it reads the rules, and plays no games."""

import numpy as np

from ..arrays import Floats
from ..games.tree import levels
from ..values.qtable import Table
from .targets import backup


def sweep(table: Table) -> None:
    """Fill in Q for every move of every position, last plies first.

    With `helpful_opponent`, each player also takes the maximum on the other's turns, as if the
    other were trying to lose.
    """
    game, settings = table.game, table.settings
    best: Floats = np.zeros(0, np.float32)  # for the mover of each position one level down
    worst = best  # the same, but of the outcome that the other player is counting on
    for level in reversed(levels(game)):
        signs, rewards = level.step.signs, table.rewards(level.step.margins)
        own, other = level.child_values(best), level.child_values(worst)
        q = backup(rewards, signs, np.where(signs > 0, own, other), settings.gamma)
        hoped = backup(rewards, signs, np.where(signs > 0, other, own), settings.gamma)
        best = np.maximum.reduceat(q, level.firsts)
        worst = np.minimum.reduceat(hoped, level.firsts) if settings.helpful_opponent else best
        table.restore(
            {"positions": level.positions[level.parents], "moves": level.moves, "values": q}
        )
