"""Playing by learned values: alone, or with a search on top."""

import copy
from typing import TYPE_CHECKING, Any

import numpy as np

from ..search.alphabeta import EVERY_MOVE
from ..search.compiling import compiled_weights
from ..search.deepening import IterativeDeepening, SearchResult
from ..support.arrays import Floats, Ints, Mask, Positions
from ..support.errors import require_range
from ..support.progress import working
from ..support.threads import Lender
from ..values.qfunction import QFunction
from .base import Turn, ValuePlayer
from .perfect import Solver, max_empties, perfect

if TYPE_CHECKING:
    from ..search.midgame import ProbCutMargins


class Learned(ValuePlayer):
    """Plays the move with the highest Q-value, and does not look ahead."""

    def __init__(self, q: QFunction) -> None:
        super().__init__(q.game)
        self.q = q

    @property
    def network(self) -> Any:
        """The `torch.nn.Module` behind the values, or None for a table."""
        return getattr(self.q, "network", None)

    def values(self, positions: Positions) -> Floats:
        return self.q.values(positions)


MAX_SEARCH_DEPTH = 14  # of a search without ProbCut: up to minutes a move
MAX_SELECTIVE_DEPTH = 60
MIN_SECONDS, MAX_SECONDS = 0.001, 3600


class Search(ValuePlayer):
    """Alpha-beta over `depth` plies, of which Q values the last. A pass uses no depth.

    A `selective` search prunes lines that a shallower search finds hopeless. With `seconds` it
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
        self.workers = Lender(lambda: IterativeDeepening(q, weights))
        self._probcut = self._fit_probcut() if self.selective else None
        self.solver = perfect(q.game)
        if isinstance(self.solver, Solver):
            self.solver.guide_by(q, weights)
        if solve_from is None:
            # These many empty squares are solved within a millisecond.
            quickly_solved = 12 if isinstance(self.solver, Solver) else 6
            solve_from = min(2 * self.depth + 4, 18 if seconds is None else quickly_solved)
            solve_from = min(solve_from, max_empties(q.game))
        self.solve_from = solve_from

    def _fit_probcut(self) -> "ProbCutMargins | None":
        with self.workers.borrow() as worker:
            if self.seconds is not None:
                _ = worker.solver  # load it now, so that loading does not use up a move's time
            if not worker.compiled:
                return None
            from ..search.probcut import fit_margins

            return fit_margins(worker.compiled)

    def twin(self) -> "Search | None":
        """A copy with limits of its own. The general path holds the GIL, so it offers none."""
        return copy.copy(self) if self.is_compiled else None

    def choose(self, turn: Turn) -> Ints:
        positions = self.game.checked(turn.positions)
        moves, solved = np.empty(len(positions), np.int64), self.is_solved(positions)
        if solved.any():
            moves[solved] = self.solver.choose(Turn(self.game, positions[solved], turn.rng))
        with self.workers.borrow() as worker, working("Searching", len(positions)) as job:
            for index in np.flatnonzero(~solved):
                moves[index] = self._search(worker, positions[index], multi_pv=0).move
                job.done += 1
        return moves

    def values(self, positions: Positions) -> Floats:
        positions = self.game.checked(positions)
        values = np.full((len(positions), self.game.squares), -np.inf, np.float32)
        solved = self.is_solved(positions)
        if solved.any():
            values[solved] = self.as_values(
                positions[solved], self.solver.values(positions[solved])
            )
        with self.workers.borrow() as worker, working("Searching", len(positions)) as job:
            for index in np.flatnonzero(~solved & (self.game.legal_bits(positions) != 0)):
                result = self._search(worker, positions[index], EVERY_MOVE)
                values[index] = result.scores
                if result.exact:
                    values[index] = self.as_values(positions[[index]], result.scores[None])
                job.done += 1
        return values

    def analyse(self, position: Positions, multi_pv: int) -> tuple[SearchResult, list[int]]:
        """Search one position that is not yet solved, and give its principal variation."""
        with self.workers.borrow() as worker, working("Searching"):
            result = self._search(worker, position, multi_pv)
            return result, worker.principal_variation(position, result, self.seconds)

    def is_solved(self, positions: Positions) -> Mask:
        return self.game.empties(positions) <= self.solve_from

    def as_values(self, positions: Positions, margins: Floats) -> Floats:
        """Final margins as rewards, discounted as if the game went on until the board is full."""
        known = margins > -np.inf
        discounts = self.q.gamma ** (self.game.empties(positions)[:, None] - 1).clip(0)
        values = discounts * self.q.rewards(np.where(known, margins, 0))
        return np.where(known, values, -np.inf).astype(np.float32)

    def _search(
        self, worker: IterativeDeepening, position: Positions, multi_pv: int
    ) -> SearchResult:
        if self.seconds is None:
            return worker.to_depth(position, multi_pv, self.depth, self._probcut)
        return worker.for_time(position, multi_pv, self.seconds, self.depth, self._probcut)
