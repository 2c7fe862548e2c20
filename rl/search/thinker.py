"""One thread's midgame search: its memory, and the calls into the kernels."""

from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Positions
from ..values.discs import expected_values
from ..values.fixed_point import Weights
from ..values.qfunction import QFunction
from . import midgame
from .meter import Meter
from .midgame import LEVELS, RECENT_BITS, VALUE_STEPS, Desk
from .root import EVERY_MOVE, UNIT, Root
from .transpositions import new_table

STAGES = 65  # 0 to 64 empty squares, and as many depths
SMALLEST_TABLE, LARGEST_TABLE = 15, 22  # bits: 1 MB and 128 MB
TUNE = [12, 13, 3, 6, 0, 4, 30, 0, 0,0,0,0,0,0]


class Cuts(NamedTuple):
    """The margins of a selective search, as `Desk` describes them."""

    spreads: Floats
    widths: Floats


class Thinker:
    def __init__(self, q: QFunction, weights: Weights, meter: Meter | None = None) -> None:
        self.gamma, self.meter = q.gamma, meter or Meter()
        self.weights = weights.for_one_thread()
        most = q.game.max_margin
        rewards = q.rewards(np.r_[0 : most + 1, -most:0]).astype(np.float64)
        rewards = (rewards * UNIT).astype(np.int64)
        rewards = np.r_[
            rewards[: most + 1],
            np.full(199 - most, UNIT),
            TUNE,
            np.full(100, -UNIT),
            rewards[most + 1 :],
        ]
        values, margins = np.linspace(-1, 1, VALUE_STEPS + 1), np.arange(-most, most + 1)
        self.desk = Desk(
            board=q.game.mask,
            rewards=rewards,
            discs=np.array([np.interp(values, curve, margins) for curve in expected_values(q)]),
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

    def begin(self, empties: int = 0, cuts: Cuts | None = None, bits: int = 0) -> None:
        """Forget earlier searches, so that they cannot change this one. Discount from `empties`."""
        bits = min(max(bits, SMALLEST_TABLE), LARGEST_TABLE)
        if len(self.desk.table) != 1 << bits:
            self.desk = self.desk._replace(table=new_table(bits))
        desk = self.desk
        desk.oldest[0] += STAGES
        desk.history[:] = 0
        if self.gamma < 1:
            desk.discounts[:] = self.gamma ** (empties - 1 - np.arange(STAGES)).clip(0)
        desk.widths[:] = 0 if cuts is None else cuts.widths
        if cuts is not None:
            desk.spreads[:] = cuts.spreads * desk.discounts[:, None]

    def score_all(self, root: Root, depth: int) -> None:
        self._search(root, depth, EVERY_MOVE)

    def deepen(self, root: Root, depth: int) -> None:
        self._search(root, depth, root.wanted)

    def _search(self, root: Root, depth: int, wanted: int) -> None:
        bits = np.uint64(wanted)
        midgame.search_moves(root.position, depth, bits, root.rows, self.weights, self.desk)

    def estimates(self, positions: Positions, depth: int = 0) -> Floats:
        """The value of each of these positions to its mover, looking so far ahead."""
        scores = np.zeros(len(positions), np.int64)
        midgame.score_positions(positions, depth, scores, self.weights, self.desk)
        return scores / UNIT
