"""Learning from moves that lose at once, whether or not they were played.

Good Othello keeps few discs, and now and then a reply can take them all. Self-play meets that once
in a thousand games, too seldom to learn from. Looking at every move finds forty times as many.
"""

import numpy as np

from ..arrays import Ints
from .agent import Agent
from .replay import Transitions


class Traps(Agent):
    def remember(self, played: Transitions, following: Ints) -> Transitions:
        game = self.q.game
        positions = played.positions[game.exposed(played.positions)]
        parents, moves, after = game.expand(positions)

        answered = np.flatnonzero(after.signs == -1)
        answers, _, replies = game.expand(after.positions[answered])
        fatal = np.unique(answered[answers[replies.margins == game.max_margin]])

        # No reply could be better, so each of these is stored as if it had ended the game.
        rewards = np.full(len(fatal), -self.settings.gamma, np.float32)
        ends = np.zeros(len(fatal), np.int8)
        traps = Transitions.of(
            positions[parents[fatal]], moves[fatal], rewards, ends, after.positions[fatal]
        )
        return Transitions.joined([super().remember(played, following), traps])
