"""What a Q-value should have been: pure functions, the same for the table and the network.

Values are from the mover's view. A sign is -1 if the opponent moves next, +1 if the same player
does, and 0 at the end of the game, which is the only time that a reward is not 0.
"""

import numpy as np

from ..arrays import Floats, Ints
from ..compiled import kernel


def backup(rewards: Floats, signs: Ints, next_values: Floats, gamma: float) -> Floats:
    """The reward at the end, else the next position's value from this mover's view. All (batch,).

    A finished game has no best move, so its value is -inf; `where` keeps that out of the sum.
    """
    later: Floats = np.where(signs != 0, next_values, 0) * signs.astype(np.float32)
    return rewards + gamma * later


def value_of(q: Floats, moves: Ints) -> Floats:
    """Q(s, a): (batch, squares) and (batch,) to (batch,)."""
    return q[np.arange(len(q)), moves]


def best_value(q: Floats, judge: Floats) -> Floats:
    """Double Q-learning: `judge`'s value for the move that `q` likes best. With one Q, max Q."""
    return value_of(judge, q.argmax(axis=1))


@kernel()
def lambda_returns(
    rewards: Floats,
    signs: Ints,
    following: Ints,
    worths: Floats,
    taken: Floats,
    gamma: float,
    td_lambda: float,
) -> Floats:
    """The return G of every move of finished games. All (moves,), with later moves further on.

        G = backup(reward, sign, y(next s))        y(s) = max Q(s) + λ · (G − Q(s, a))

    `worths` is max Q(s), `taken` is Q(s, a), and `following` is the index of the game's next move.
    Passing back only the surprise, G − Q(s, a), keeps an exploratory move from being blamed on the
    position before it.
    """
    returns = rewards.copy()
    for move in range(len(returns) - 1, -1, -1):
        if signs[move] != 0:
            later = following[move]
            worth = worths[later] + td_lambda * (returns[later] - taken[later])
            returns[move] += gamma * signs[move] * min(max(worth, -1.0), 1.0)
    return returns
