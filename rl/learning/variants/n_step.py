"""`--n-step`: a stored move leads to the position n moves later, or to the end of its game."""

import numpy as np

from ...support import FlipqError, Ints
from ..replay import Transitions


def extend(
    kept: Transitions, played: Transitions, following: Ints, n_step: int, gamma: float
) -> Transitions:
    """The n-step version of each row in `kept`, which is what `remember` returned.

    `played` has the whole games, and `following` the row of each one's next move. So a row may look
    ahead through moves that `remember` has dropped.
    """
    last = _rows_in(played, kept)
    moves = Transitions._make(column.copy() for column in played)
    for column, edited in zip(moves, kept, strict=True):  # what `remember` has changed counts
        column[last[last >= 0]] = edited[last >= 0]

    rewards, signs = kept.rewards.copy(), kept.signs.copy()
    for step in range(1, n_step):
        last = np.where(signs != 0, following[last], last)
        rewards += gamma**step * signs * moves.rewards[last]
        signs *= moves.signs[last]
    after, next_moves = moves.next_positions[last], moves.next_moves[last]
    return kept._replace(rewards=rewards, signs=signs, next_positions=after, next_moves=next_moves)


def _rows_in(played: Transitions, kept: Transitions) -> Ints:
    """Where each kept row is in `played`, or -1 for an added row that ends a game.

    Several games may have the same move in the same position. Any of them shows how play goes on
    from there, so the first is taken.
    """
    if np.array_equal(kept.signs, played.signs):  # the rows are still in their places
        return np.arange(len(kept.moves))
    both = Transitions.joined([played, kept])
    keys = np.column_stack([both.positions, both.moves.astype(np.uint64)]).view("V24").ravel()
    _, first, inverse = np.unique(keys, return_index=True, return_inverse=True)
    rows = first[inverse[len(played.moves) :]]
    added = rows >= len(played.moves)
    if kept.signs[added].any():
        raise FlipqError(
            "remember() returned a move that was not played, so --n-step cannot follow its game. "
            "Leave out --n-step, or add only rows whose sign is 0."
        )
    return np.where(added, -1, rows)
