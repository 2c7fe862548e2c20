"""An agent that learns from its own look-ahead, and has settings of its own.

flipq train --board 6 --agent examples/look_ahead.py:LookAhead --option depth=2 --games 10000
"""

import numpy as np

from flipq.rl import DQNAgent


class LookAhead(DQNAgent):
    options = {"depth": 2, "weight": 0.5}

    def targets(self, batch):
        """The usual target, mixed with what a search of the next position finds."""
        going, next_values = batch.signs != 0, np.zeros_like(batch.rewards)
        searched = self.q.look_ahead(batch.next_positions[going], self.options["depth"])
        next_values[going] = searched.max(axis=1)
        found = batch.rewards + self.discount * batch.signs * next_values
        weight = self.options["weight"]
        return weight * found + (1 - weight) * super().targets(batch)
