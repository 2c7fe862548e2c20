"""Ten opponents for people, from a beginner's to full strength."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..games import Othello
from ..search.discs import in_discs
from ..support import Ints
from ..values.qfunction import QFunction
from .base import Player, Turn
from .learned import Search


class SearchLimits(NamedTuple):
    """A level that is a selective search. It makes no mistakes on purpose."""

    depth: int
    solve_from: int  # empty squares

    def search(self, q: QFunction) -> Search:
        return Search(q, self.depth, selective=True, solve_from=self.solve_from)


# By board, the lower levels are `NoisyGreedy` players with these `value_weight`s. They weigh values
# in discs, so the levels stay the same when the shipped players are retrained. On 4x4, greed is no
# better than chance, and a small weight already plays almost perfectly.
VALUE_WEIGHTS = {
    8: [0, 0.06, 0.13, 0.22, 0.36, 0.6, 1.1],
    6: [0, 0.04, 0.08, 0.13, 0.2, 0.3, 0.48, 1.1],
    4: [0.033, 0.048, 0.064, 0.082, 0.102, 0.125, 0.153, 0.19, 0.245],
}
SEARCHES = {  # the levels above those
    8: [SearchLimits(2, 8), SearchLimits(5, 14), SearchLimits(16, 22)],
    6: [SearchLimits(2, 10), SearchLimits(16, 24)],
    4: [SearchLimits(12, 12)],
}
LEVEL_NAMES = (
    *("beginner", "novice", "casual", "keen", "practised"),
    *("skilled", "strong", "very strong", "formidable", "full strength"),
)
TOP_LEVEL = len(LEVEL_NAMES)
NOISE = 0.6  # discs flipped; the scale of the noise that decides between similar moves


class NoisyGreedy(Player):
    """Plays the move with the most: discs flipped + noise + `value_weight` × its value in discs.

    With a weight of 0 it is greedy, as beginners are. As the weight grows, it first stops making
    the worst mistakes, such as giving up a corner, and then smaller and smaller ones.
    """

    game: Othello

    def __init__(self, game: Othello, q: QFunction | None, value_weight: float) -> None:
        self.game, self.q, self.value_weight = game, q, value_weight

    def choose(self, turn: Turn) -> Ints:
        legal = turn.legal
        scores = self.game.flip_counts(turn.positions) + NOISE * turn.rng.gumbel(size=legal.shape)
        if self.q:
            discs = in_discs(self.q, turn.positions, self.q.values(turn.positions))
            scores += self.value_weight * discs
        return np.asarray(np.where(legal, scores, -np.inf).argmax(axis=1))


def make_level(game: Othello, level: int, load: Callable[[], QFunction]) -> Player:
    weights = VALUE_WEIGHTS[game.size]
    if level > len(weights):
        return SEARCHES[game.size][level - len(weights) - 1].search(load())
    return NoisyGreedy(game, load() if weights[level - 1] else None, weights[level - 1])
