"""Playing by learned values: alone, or with a search on top."""

import copy

import numpy as np

from ..games import has_compiled_rules
from ..search.alphabeta import EVERY_MOVE
from ..search.deepening import IterativeDeepening, SearchResult, compiled_weights
from ..search.discs import in_discs
from ..support import Floats, Ints, Mask, Positions, require_range, working
from ..support.threads import Lender
from ..values.qfunction import QFunction
from .base import Advice, Turn, ValuePlayer
from .perfect import PlainSolver, Solver, max_empties

MAX_SEARCH_DEPTH = 14  # of a search without ProbCut: up to minutes a move
MAX_SELECTIVE_DEPTH = 60
MIN_SECONDS, MAX_SECONDS = 0.001, 3600


class Learned(ValuePlayer):
    """Plays the move with the highest Q-value, and does not look ahead."""

    def __init__(self, q: QFunction) -> None:
        super().__init__(q.game)
        self.q = self.learned_q = q

    def values(self, positions: Positions) -> Floats:
        return self.q.values(positions)

    def advice_on(self, positions: Positions, also: Ints | None = None) -> list[Advice]:
        values = self.values(positions)
        discs = in_discs(self.q, positions, values)
        return [
            Advice(own, estimate, False, None, [int(own.argmax())])
            for own, estimate in zip(values, discs, strict=True)
        ]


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
        self.q = self.learned_q = q
        self.seconds = seconds
        self.depth = depth or (3 if seconds is None else MAX_SELECTIVE_DEPTH)
        require_range("depth", self.depth, 1, MAX_SELECTIVE_DEPTH)
        self.deterministic = seconds is None

        weights = compiled_weights(q)
        self.is_compiled = weights is not None
        self.searchers = Lender(lambda: IterativeDeepening(q, weights))
        self._probcut = None
        if selective or seconds is not None:
            with self.searchers.borrow() as searcher:
                if seconds is not None:
                    _ = searcher.solver  # load it now, so that loading uses none of a move's time
                self._probcut = searcher.fit_probcut()
        self.solver: ValuePlayer
        if has_compiled_rules(q.game):
            self.solver = Solver(q.game)
            self.solver.guide_by(q, weights)
        else:
            self.solver = PlainSolver(q.game)
        if solve_from is None:
            # These many empty squares are solved within a millisecond.
            quickly_solved = 12 if has_compiled_rules(q.game) else 6
            solve_from = min(2 * self.depth + 4, 18 if seconds is None else quickly_solved)
            solve_from = min(solve_from, max_empties(q.game))
        self.solve_from = solve_from

    def twin(self) -> "Search | None":
        """A copy with limits of its own. The general path holds the GIL, so it offers none."""
        return copy.copy(self) if self.is_compiled else None

    def choose(self, turn: Turn) -> Ints:
        positions = self.game.checked(turn.positions)
        moves, solved = np.empty(len(positions), np.int64), self.is_solved(positions)
        if solved.any():
            moves[solved] = self.solver.choose(Turn(self.game, positions[solved], turn.rng))
        with self.searchers.borrow() as searcher, working("Searching", len(positions)) as job:
            for index in np.flatnonzero(~solved):
                moves[index] = self._search(searcher, positions[index], multi_pv=0).move
                job.done += 1
        return moves

    def values(self, positions: Positions) -> Floats:
        positions = self.game.checked(positions)
        values = np.full((len(positions), self.game.squares), -np.inf, np.float32)
        if len(rows := np.flatnonzero(self.game.legal_bits(positions))):
            values[rows] = [advice.values for advice in self.advice_on(positions[rows])]
        return values

    def advice_on(self, positions: Positions, also: Ints | None = None) -> list[Advice]:
        positions = self.game.checked(positions)
        solved, found = self.is_solved(positions), dict[int, Advice]()
        if solved.any():
            exact = self.solver.advice_on(positions[solved], None if also is None else also[solved])
            found.update(zip(np.flatnonzero(solved).tolist(), exact or (), strict=True))
        for index, position in enumerate(positions):
            multi_pv = EVERY_MOVE if also is None else int(self.game.bits[also[index]])
            advice = found.get(index) or self._searched_advice(position, multi_pv)
            if advice.exact:
                values = self.as_values(position[None], advice.discs[None])[0]
                advice = advice._replace(values=values)
            found[index] = advice
        return [found[index] for index in range(len(positions))]

    def _searched_advice(self, position: Positions, multi_pv: int) -> Advice:
        with self.searchers.borrow() as searcher, working("Searching"):
            result = self._search(searcher, position, multi_pv)
            line = searcher.principal_variation(position, result, self.seconds)
        values = discs = result.scores.astype(np.float32)
        if not result.exact:
            discs = in_discs(self.q, position[None], values[None], result.depth)[0]
        return Advice(values, discs, result.exact, result.depth, line)

    def is_solved(self, positions: Positions) -> Mask:
        return self.game.empties(positions) <= self.solve_from

    def as_values(self, positions: Positions, margins: Floats) -> Floats:
        """Final margins as rewards, discounted as if the game went on until the board is full."""
        known = margins > -np.inf
        discounts = self.q.gamma ** (self.game.empties(positions)[:, None] - 1).clip(0)
        values = discounts * self.q.rewards(np.where(known, margins, 0))
        return np.where(known, values, -np.inf).astype(np.float32)

    def _search(
        self, searcher: IterativeDeepening, position: Positions, multi_pv: int
    ) -> SearchResult:
        if self.seconds is None:
            return searcher.to_depth(position, multi_pv, self.depth, self._probcut)
        return searcher.for_time(position, multi_pv, self.seconds, self.depth, self._probcut)
