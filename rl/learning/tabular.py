"""Q-learning with a table."""

import logging

import numpy as np

from ..support.arrays import Floats
from ..values.qtable import Table
from .agent import Agent
from .replay import Transitions

log = logging.getLogger(__name__)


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

    def measures(self, fresh: Transitions) -> dict[str, float]:
        sample = fresh.positions[:: 1 + len(fresh.moves) // 2048].copy()
        unseen = np.count_nonzero(~self.q.seen(sample)) / max(len(sample), 1)
        return {"table/unseen": float(unseen), "table/entries": self.q.size}
