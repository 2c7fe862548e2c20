"""Ten opponents for people, from a beginner's to full strength."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..games import Game, Othello
from ..search.discs import in_discs
from ..support.arrays import Ints
from ..values.qfunction import QFunction
from .base import Player, Turn
from .learned import Search


class SearchLimits(NamedTuple):
    """A level that is a selective search. It makes no mistakes on purpose."""

    depth: int
    solve_from: int  # empty squares

    def search(self, q: QFunction) -> Search:
        return Search(q, self.depth, selective=True, solve_from=self.solve_from)


# By board. A number is the `value_weight` of a `NoisyGreedy` player. It weighs values in discs, not
# in the network's own units, so the levels stay the same when the shipped players are retrained.
LEVELS: dict[int, list[float | SearchLimits]] = {
    8: [
        0,
        0.06,
        0.13,
        0.22,
        0.36,
        0.6,
        1.1,
        SearchLimits(2, 8),
        SearchLimits(5, 14),
        SearchLimits(16, 22),
    ],
    6: [0, 0.04, 0.08, 0.13, 0.2, 0.3, 0.48, 1.1, SearchLimits(2, 10), SearchLimits(16, 24)],
    # On 4x4, greed is no better than chance, and a small weight already plays almost perfectly.
    4: [0.033, 0.048, 0.064, 0.082, 0.102, 0.125, 0.153, 0.19, 0.245, SearchLimits(12, 12)],
}
LEVEL_NAMES = {
    1: "beginner",
    2: "novice",
    3: "casual",
    4: "keen",
    5: "practised",
    6: "skilled",
    7: "strong",
    8: "very strong",
    9: "formidable",
    10: "full strength",
}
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


def pretrained_title(game: Game) -> str:
    """The shipped player has no noise, so it beats every level that has some."""
    below = sum(not isinstance(level, SearchLimits) for level in LEVELS[game.size])
    return f"above level {below}"


def make_level(game: Othello, level: int, load: Callable[[], QFunction]) -> Player:
    strength = LEVELS[game.size][level - 1]
    if isinstance(strength, SearchLimits):
        return strength.search(load())
    return NoisyGreedy(game, load() if strength else None, strength)
