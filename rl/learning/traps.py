"""`--traps`: learning from moves that lose at once, whether or not they were played.

Good Othello keeps few discs, and now and then a reply can take them all. Self-play meets that once
in a thousand games, too seldom to learn from. Looking at every move finds forty times as many.
"""

import numpy as np

from ..games import Game
from . import targets
from .replay import Transitions


def find(game: Game, played: Transitions, gamma: float) -> Transitions:
    """A transition for each move from these positions that lets a reply win by the most."""
    positions = played.positions[game.exposed(played.positions)]
    parents, moves, after = game.expand(positions)

    answered = np.flatnonzero(after.signs == -1)
    answers, _, replies = game.expand(after.positions[answered])
    fatal = np.unique(answered[answers[replies.margins == game.max_margin]])

    # The next position's value is known to be 1, so each move is stored as if it ended the game.
    zeros = np.zeros(len(fatal), np.float32)
    rewards = targets.backup(zeros, after.signs[fatal], zeros + 1, gamma)
    ends = np.zeros(len(fatal), np.int8)
    return Transitions.of(
        positions[parents[fatal]], moves[fatal], rewards, ends, after.positions[fatal]
    )
