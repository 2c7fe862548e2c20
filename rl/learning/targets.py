"""What a Q-value should have been. Read `collector.py` next.

Values are from the mover's view, and lie between -1 and 1. A move's *sign* says who moves next: -1
for the opponent, +1 for the same player, and 0 if the game is over. Only a game's last move has a
reward, which `QFunction.rewards` works out. With w the `--margin-weight`, it is

    reward = (1 − w) · (1 for a win, 0 for a draw, −1 for a loss) + w · margin / squares
"""

import numpy as np

from ..support import Floats, Ints


def backup(rewards: Floats, signs: Ints, next_values: Floats, gamma: float) -> Floats:
    """The reward, plus the next position's value turned to this mover's view.

    Every target goes through here. A finished game has no next position, so `where` leaves out
    that value, even if it is -inf.
    """
    later: Floats = np.where(signs != 0, next_values, 0) * signs.astype(np.float32)
    return rewards + gamma * later


def lambda_returns(
    rewards: Floats,
    signs: Ints,
    state_values: Floats,
    action_values: Floats,
    gamma: float,
    td_lambda: float,
) -> Floats:
    """The λ-return G of every move of finished games. All arrays are (plies, games).

    If a move leads to the position s′, where the move a′ was played and got the return G′, then

        G = reward + γ · sign · (V(s′) + λ · (G′ − Q(s′, a′)))

    The bracket is clipped to lie between -1 and 1, as every true value does.

    With λ = 0 this is one-step Q-learning. A larger λ also passes back how much better or worse a′
    turned out than expected, so a result reaches the opening within one game. V(s′) is the best
    move's value even if a′ was another, so exploring does not make s′ look worse. This is Q(λ) with
    off-policy corrections (Harutyunyan and others, 2016).

    By default γ is 1, and λ starts high and falls as the values get better.
    """
    returns, next_values = np.empty_like(rewards), np.zeros(rewards.shape[1])
    for ply in reversed(range(len(rewards))):
        returns[ply] = backup(rewards[ply], signs[ply], next_values, gamma)
        td_errors = (returns[ply] - action_values[ply]).astype(np.float64)
        next_values = (state_values[ply] + td_lambda * td_errors).clip(-1.0, 1.0)
    return returns


def value_of(q: Floats, moves: Ints) -> Floats:
    """Q(s, a): (batch, squares) and (batch,) to (batch,)."""
    return q[np.arange(len(q)), moves]


def best_value(q: Floats, target_q: Floats) -> Floats:
    """max Q(s, a). With a target network it is Double DQN: `q` picks, and `target_q` values."""
    return value_of(target_q, q.argmax(axis=1))
