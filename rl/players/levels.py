"""Ten opponents for people, from a beginner's to full strength."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..arrays import Ints
from ..games import Othello
from ..values.discs import in_discs
from ..values.qfunction import QFunction
from .base import Player, Turn
from .search import Search


class Sight(NamedTuple):
    """How far a search looks. Such a level errs only for want of looking further."""

    depth: int
    solve_from: int  # empty squares

    def search(self, q: QFunction) -> Search:
        return Search(q, self.depth, selective=True, solve_from=self.solve_from)


# By board. A number is the `judgement` of a `Tempted` player: it weighs discs, not the network's
# own units, so the ladder holds when the shipped players are retrained.
LADDERS: dict[int, list[float | Sight]] = {
    8: [0, 0.06, 0.13, 0.22, 0.36, 0.6, 1.1, Sight(2, 8), Sight(5, 14), Sight(16, 22)],
    6: [0, 0.04, 0.08, 0.13, 0.2, 0.3, 0.48, 1.1, Sight(2, 10), Sight(16, 24)],
    # Grabbing is no better than chance here, and a little judgement is nearly perfect play.
    4: [0.033, 0.048, 0.064, 0.082, 0.102, 0.125, 0.153, 0.19, 0.245, Sight(12, 12)],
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
WHIM = 0.6  # discs flipped; the scale of the noise that decides between similar moves


class Tempted(Player):
    """Wants what beginners want, many discs now, and weighs that against what a move is worth.

    With no `judgement` it only grabs. As that grows, it first stops making the worst mistakes,
    such as giving up a corner, and then smaller and smaller ones.
    """

    game: Othello

    def __init__(self, game: Othello, q: QFunction | None, judgement: float) -> None:
        self.game, self.q, self.judgement = game, q, judgement

    def choose(self, turn: Turn) -> Ints:
        legal = turn.legal
        appeal = self.game.flip_counts(turn.positions) + WHIM * turn.rng.gumbel(size=legal.shape)
        if self.q:
            discs = in_discs(self.q, turn.positions, self.q.values(turn.positions))
            appeal += self.judgement * discs
        return np.asarray(np.where(legal, appeal, -np.inf).argmax(axis=1))


def make_level(game: Othello, level: int, load: Callable[[], QFunction]) -> Player:
    rung = LADDERS[game.size][level - 1]
    if isinstance(rung, Sight):
        return rung.search(load())
    return Tempted(game, load() if rung else None, rung)
