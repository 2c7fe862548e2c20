"""One thread's compiled search: its memory, and the calls into the kernels."""

from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Positions
from ..values.fixed_point import Weights
from ..values.qfunction import QFunction
from . import midgame
from .meter import Meter
from .midgame import LEVELS, RECENT_BITS, Desk
from .root import EVERY_MOVE, UNIT, Root
from .transpositions import LARGEST_TABLE, new_table

STAGES = 65  # 0 to 64 empty squares, and as many depths
SMALLEST_TABLE = 15  # bits: 1 MB


class Cuts(NamedTuple):
    """The margins of a selective search, as `Desk` describes them."""

    spreads: Floats
    widths: Floats


class Thinker:
    def __init__(self, q: QFunction, weights: Weights) -> None:
        self.q, self.game, self.meter = q, q.game, Meter()
        self.weights = weights.for_one_thread()
        margins = np.arange(-q.game.max_margin, q.game.max_margin + 1)
        self.desk = Desk(
            board=q.game.mask,
            rewards=(np.roll(q.rewards(margins), margins[0]) * UNIT).astype(np.int64),
            discounts=np.ones(STAGES),
            spreads=np.zeros((STAGES, LEVELS)),
            widths=np.zeros((2, STAGES)),
            table=new_table(SMALLEST_TABLE),
            oldest=np.ones(1, np.int64),
            recent=np.zeros((1 << RECENT_BITS, 3), np.int64),
            history=np.zeros((STAGES, 64), np.int64),
            queues=np.zeros((STAGES, 64), np.int64),
            dial=self.meter.dial,
        )

    def begin(self, empties: int = 0, cuts: Cuts | None = None, table_bits: int = 0) -> None:
        """Forget earlier searches, so that they cannot change this one. Discount from `empties`."""
        table_bits = min(max(table_bits, SMALLEST_TABLE), LARGEST_TABLE)
        if len(self.desk.table) != 1 << table_bits:
            self.desk = self.desk._replace(table=new_table(table_bits))
        desk = self.desk
        desk.history[:] = 0
        if self.q.gamma < 1:
            desk.discounts[:] = self.q.gamma ** (empties - 1 - np.arange(STAGES)).clip(0)
        if cuts is not None:
            desk.spreads[:] = cuts.spreads * desk.discounts[:, None]
        desk.widths[:] = 0 if cuts is None else cuts.widths
        desk.oldest[0] += STAGES

    def widen_cuts(self, factor: float) -> None:
        """Cut less from now on, and forget what the bolder search found."""
        self.desk.widths[:] *= factor
        self.desk.oldest[0] += STAGES

    def score_all(self, root: Root, depth: int) -> None:
        self._search(root, depth, EVERY_MOVE)

    def deepen(self, root: Root, depth: int) -> None:
        self._search(root, depth, root.wanted)

    def _search(self, root: Root, depth: int, wanted: int) -> None:
        root.depth = depth
        midgame.search_moves(
            root.mover, root.opponent, depth, np.uint64(wanted), root.rows, self.weights, self.desk
        )

    def estimates(self, positions: Positions, depth: int = 0) -> Floats:
        """The value of each of these positions to its mover, looking so far ahead."""
        scores = np.zeros(len(positions), np.int64)
        midgame.score_positions(positions.copy(), depth, scores, self.weights, self.desk)
        return scores / UNIT
