"""An agent with its own target: Monte Carlo, in which a move is worth how its game ended.

flipq train --board 6 --agent examples/agent.py:MonteCarlo --games 20000
"""

import numpy as np

from flipq.rl import DQNAgent


class MonteCarlo(DQNAgent):
    def remember(self, played, following):
        """Hand each game's result back along its moves. The sign turns it to each mover's view."""
        results, last = played.rewards, played.signs == 0
        for _ in range(self.q.game.squares):
            results = np.where(last, played.rewards, played.signs * results[following])
        return played._replace(returns=results)

    def targets(self, batch):
        return batch.returns
