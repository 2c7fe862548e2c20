"""Q-learning with a table. Read `agent.py` next."""

import numpy as np

from ..games import levels
from ..support import Floats, log
from ..values.qtable import Table
from .agent import Agent
from .replay import Transitions
from .targets import backup


class TabularAgent(Agent):
    q: Table
    said_full = False

    def learn(self, batch: Transitions) -> Floats:
        """Q ← Q + α · (target − Q). An entry that a batch holds twice takes its mean target."""
        targets = self.targets(batch)
        found = self.q.find_or_insert(batch.positions, batch.moves)
        values, kept = self.q.entries.values, found >= 0
        errors = targets - np.where(kept, values[found], self.settings.initial_q)

        entries, inverse = np.unique(found[kept], return_inverse=True)
        totals = np.bincount(inverse, (batch.weights * errors)[kept])
        values[entries] += self.lr * totals / np.bincount(inverse)

        if not kept.all() and not self.said_full:
            self.said_full = True
            log.warning(
                f"The table is full at {self.q.size:,} entries ({self.settings.table_mb} MB). "
                "It goes on updating them, but adds no more. --table-mb sets the cap."
            )
        return errors

    # The rest is bookkeeping.

    def measures(self, fresh: Transitions) -> dict[str, float]:
        sample = fresh.positions[:: 1 + len(fresh.moves) // 2048].copy()
        unseen = np.count_nonzero(~self.q.tried(sample).any(axis=1)) / max(len(sample), 1)
        return {"table/unseen": float(unseen), "table/entries": self.q.size}


class SweepAgent(TabularAgent):
    """`--agent sweep` is planning, not learning: it reads the rules, and plays no games."""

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
