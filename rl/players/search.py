"""Looking ahead on learned values."""

import copy
from typing import TYPE_CHECKING

import numpy as np

from ..arrays import Floats, Ints, Mask, Positions
from ..errors import require_range
from ..jobs import working
from ..search.compiling import compiled_weights
from ..search.pool import Pool
from ..search.root import EVERY_MOVE
from ..search.searcher import Searcher, Thought
from ..values.qfunction import QFunction
from .base import Turn, ValuePlayer
from .perfect import Solver, perfect

if TYPE_CHECKING:
    from ..search.thinker import Cuts

MAX_DEPTH = 14  # of a search that cuts nothing: up to minutes a move
MAX_SELECTIVE_DEPTH = 60
MIN_SECONDS, MAX_SECONDS = 0.001, 3600


class Search(ValuePlayer):
    """Alpha-beta over `depth` plies, of which Q values the last. A pass uses no depth.

    A `selective` search leaves out lines that a shallower look finds hopeless. With `seconds` it
    is selective, and deepens for that long a move, or as far as `depth`. From `solve_from` empty
    squares on it plays exactly. Several threads may use one search at once.
    """

    uses_search = True

    def __init__(
        self,
        q: QFunction,
        depth: int | None = None,
        *,
        seconds: float | None = None,
        selective: bool = False,
        solve_from: int | None = None,
    ) -> None:
        super().__init__(q.game)
        self.q, self.seconds, self.selective = q, seconds, selective or seconds is not None
        self.depth = depth or (3 if seconds is None else MAX_SELECTIVE_DEPTH)
        require_range("depth", self.depth, 1, MAX_SELECTIVE_DEPTH)
        self.deterministic = seconds is None

        weights = compiled_weights(q)
        self.is_compiled = weights is not None
        self.searchers = Pool(lambda: Searcher(q, weights))
        self._cuts = self._fit_cuts() if self.selective else None
        self.solver = perfect(q.game)
        if isinstance(self.solver, Solver):
            self.solver.guide_by(q, weights)
        if solve_from is None:
            at_once = 12 if isinstance(self.solver, Solver) else 6  # solved within a millisecond
            solve_from = min(2 * self.depth + 4, 18 if seconds is None else at_once)
        self.solve_from = solve_from

    def _fit_cuts(self) -> "Cuts | None":
        with self.searchers.borrow() as searcher:
            if self.seconds is not None:
                _ = searcher.prover  # loaded now, it cannot make a move late
            if not searcher.compiled:
                return None
            from ..search.cuts import fit_cuts

            return fit_cuts(searcher.compiled)

    def twin(self) -> "Search | None":
        """A copy with limits of its own. The general path holds the GIL, so it offers none."""
        return copy.copy(self) if self.is_compiled else None

    def choose(self, turn: Turn) -> Ints:
        positions = self.game.checked(turn.positions)
        moves, late = np.empty(len(positions), np.int64), self.is_late(positions)
        if late.any():
            moves[late] = self.solver.choose(Turn(self.game, positions[late], turn.rng))
        with self.searchers.borrow() as searcher, working("Searching", len(positions)) as job:
            for index in np.flatnonzero(~late):
                moves[index] = self._think(searcher, positions[index], wanted=0).move
                job.done += 1
        return moves

    def values(self, positions: Positions) -> Floats:
        positions = self.game.checked(positions)
        values = np.full((len(positions), self.game.squares), -np.inf, np.float32)
        late = self.is_late(positions)
        if late.any():
            values[late] = self.as_values(positions[late], self.solver.values(positions[late]))
        with self.searchers.borrow() as searcher, working("Searching", len(positions)) as job:
            for index in np.flatnonzero(~late & (self.game.legal_bits(positions) != 0)):
                thought = self._think(searcher, positions[index], EVERY_MOVE)
                values[index] = thought.scores
                if thought.exact:
                    values[index] = self.as_values(positions[[index]], thought.scores[None])
                job.done += 1
        return values

    def ponder(self, position: Positions, wanted: int) -> tuple[Thought, list[int]]:
        """A search of one position that is not late, and the line that it expects."""
        with self.searchers.borrow() as searcher, working("Searching"):
            thought = self._think(searcher, position, wanted)
            return thought, searcher.line(position, thought, self.seconds)

    def is_late(self, positions: Positions) -> Mask:
        return self.game.empties(positions) <= self.solve_from

    def as_values(self, positions: Positions, margins: Floats) -> Floats:
        """Final margins as rewards, discounted as if the game went on until the board is full."""
        known = margins > -np.inf
        discounts = self.q.gamma ** (self.game.empties(positions)[:, None] - 1).clip(0)
        values = discounts * self.q.rewards(np.where(known, margins, 0))
        return np.where(known, values, -np.inf).astype(np.float32)

    def _think(self, searcher: Searcher, position: Positions, wanted: int) -> Thought:
        if self.seconds is None:
            return searcher.to_depth(position, wanted, self.depth, self._cuts)
        return searcher.for_time(position, wanted, self.seconds, self.depth, self._cuts)
