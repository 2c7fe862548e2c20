"""The full-tree Bellman sweep. This is planning: it reads the rules, and plays no games."""

import numpy as np

from ..games.tree import levels
from ..support.arrays import Floats
from .tabular import TabularAgent
from .targets import backup


class SweepAgent(TabularAgent):
    def prepare(self) -> None:
        """Fill in Q for every move of every position, last plies first.

        With `helpful_opponent`, each player also takes the maximum on the other's turns, as if the
        other were trying to lose.
        """
        table, tree, gamma = self.q, levels(self.q.game), self.settings.gamma
        table.require_room(sum(len(level.moves) for level in tree))
        best: Floats = np.zeros(0, np.float32)  # for the mover of each position one level down
        worst = best  # the same, for the move that the other player hopes for
        for level in reversed(tree):
            signs, rewards = level.step.signs, table.rewards(level.step.margins)
            own, other = level.child_values(best), level.child_values(worst)
            q = backup(rewards, signs, np.where(signs > 0, own, other), gamma)
            hoped = backup(rewards, signs, np.where(signs > 0, other, own), gamma)
            best = worst = np.maximum.reduceat(q, level.firsts)
            if self.settings.helpful_opponent:
                worst = np.minimum.reduceat(hoped, level.firsts)
            positions = level.positions[level.parents]
            table.restore({"positions": positions, "moves": level.moves, "values": q})
