"""An exercise: write Q-learning's target, for a table and for a DQN.

Write the two `targets` methods. `flipq check` marks them, and shows each move that comes out wrong:

    flipq check examples/exercise.py

Then watch them learn:

    flipq train --board 4 --agent examples/exercise.py:MyTable --games 300000
    flipq train --board 6 --agent examples/exercise.py:MyDQN --games 20000

Every value is from the view of the player who moves. A batch has a row for each move:

    batch.rewards          what the move earned: 0, unless it ended the game
    batch.signs            -1 if the opponent moves next, +1 if the opponent must pass, 0 at the end
    batch.next_positions   where the move led

Both methods return one target for each row. `self.discount` is γ.
"""

import torch

from flipq.rl import DQNAgent, TabularAgent


class MyTable(TabularAgent):
    def targets(self, batch):
        # (rows, squares): the table's value of each next move, and -inf where it is illegal.
        next_q = self.q.values(batch.next_positions)

        raise NotImplementedError("write the target here")


class MyDQN(DQNAgent):
    # The DQN of the textbooks: an output for each square, and a target network.
    defaults = {"recipe": "textbook"}

    def targets(self, batch):
        # (rows, squares): the target network's output for every square, legal or not.
        with torch.no_grad():
            outputs = self.target.network(self.target.planes(batch.next_positions)).cpu().numpy()
        # (rows, squares): true where the next player may move.
        legal = self.q.game.legal(batch.next_positions)

        raise NotImplementedError("write the target here")
