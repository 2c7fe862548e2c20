"""Iterative deepening and time management: what to search next, when to solve, and when to stop.

Importing a kernel's module compiles it or loads it from the cache, so that waits until needed.
"""

import math
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ..games import Game, has_compiled_rules
from ..support import Floats, Positions, working
from ..values.qfunction import QFunction
from .alphabeta import EVERY_MOVE, TIE_BREAK, UNIT, PlainSearch, RootMoves
from .clock import SearchClock

if TYPE_CHECKING:
    from ..kernels.evaluator import Weights
    from .endgame import EndgameSolver
    from .midgame import CompiledSearch, ProbCutMargins

# Shares of the time for a move.
LAST_START = 0.6  # an iteration that began later would seldom finish
BEFORE_SOLVING = 0.15  # spent searching before the solver starts, in case that does not finish
FOR_THE_LINE = 0.1  # extra time to find the principal variation, seldom needed

# Solving takes about NODES_TO_SOLVE at AT_EMPTIES, and BRANCHING times more for each square more.
NODES_TO_SOLVE, AT_EMPTIES, BRANCHING = 3500, 14, {4: 1.5, 6: 1.9, 8: 2.3}
UNGUIDED_FACTOR = 8  # without compiled values to order the moves, it takes this many times more
USUAL_SPEED = 2.5e6  # nodes a second
WIDENING = 1.4  # of ProbCut's margins, each time that a search reaches the end of the game
COMPILING = "Compiling the search, this once"


class SearchResult(NamedTuple):
    """Only the best move and those in `multi_pv` have scores. The others have -inf."""

    move: int
    scores: Floats  # (squares,): values, or if `exact`, final margins
    depth: int
    exact: bool = False


class IterativeDeepening:
    """Drives one thread's search, which is compiled if there are `weights`, and else plain."""

    def __init__(self, q: QFunction, weights: "Weights | None") -> None:
        self.game = q.game
        self.compiled = None if weights is None else new_search(q, weights)
        self.search = self.compiled or PlainSearch(q)
        self.clock = self.search.clock

    @cached_property
    def solver(self) -> "EndgameSolver | None":
        if not has_compiled_rules(self.game):
            return None
        return new_solver(self.game, self.compiled, self.clock)

    def fit_probcut(self) -> "ProbCutMargins | None":
        if not self.compiled:
            return None
        from .probcut import fit_margins

        return fit_margins(self.compiled)

    def to_depth(
        self, position: Positions, multi_pv: int, depth: int, probcut: "ProbCutMargins | None"
    ) -> SearchResult:
        """Deepens two plies at a time, so that the same side always moves last."""
        root = RootMoves(self.game, position, multi_pv)
        if self.compiled:
            table_bits = 3 * depth // 2 + 3 if probcut is None else depth + 4
            self.compiled.begin(root.empties, probcut, table_bits)
        self._sort_moves(root, min(depth, 2))
        for plies in range(4 - depth % 2, depth + 1, 2):
            self.search.deepen(root, plies)
        return _result(root, depth)

    def for_time(
        self,
        position: Positions,
        multi_pv: int,
        seconds: float,
        deepest: int,
        probcut: "ProbCutMargins | None",
    ) -> SearchResult:
        """Always gets to depth 2. If there is only one legal move, it stops there."""
        started, root = self.clock.now(), RootMoves(self.game, position, multi_pv)
        if self.compiled:
            table_bits = round(21 + math.log2(seconds))
            self.compiled.begin(root.empties, probcut, table_bits, remember=True)
        self._sort_moves(root, min(deepest, 2))
        result = _result(root, min(deepest, 2))
        if len(root.rows) > 1 or multi_pv:
            with self.clock.until(started + seconds):
                for deeper in self._iterations(root, deepest, started, seconds):
                    result = deeper
        # An unfinished iteration may have found a better move, but its scores are incomplete.
        return result if multi_pv else result._replace(move=root.best)

    def _iterations(
        self, root: RootMoves, deepest: int, started: float, seconds: float
    ) -> Iterator[SearchResult]:
        """Search deeper, then with less pruning, and solve as soon as the time left is enough."""
        depth, nodes = 2, self.clock.nodes
        while (spent := self.clock.now() - started) < LAST_START * seconds:
            measurable = self.compiled and depth > 6
            speed = (self.clock.nodes - nodes) / spent if measurable else USUAL_SPEED
            may_solve = spent > BEFORE_SOLVING * seconds or depth >= min(deepest, root.empties)
            if self.solver and may_solve and self._nodes_to_solve(root) < speed * (seconds - spent):
                self.solver.score_moves(root)
                yield SearchResult(root.best, root.scores(), root.empties, exact=True)
                return
            if depth < min(deepest, root.empties):
                depth += 1
            elif self.compiled and depth >= root.empties:
                self.compiled.widen_margins(WIDENING)
            else:
                return
            self.search.deepen(root, depth)
            yield _result(root, depth)

    def _nodes_to_solve(self, root: RootMoves) -> float:
        nodes = NODES_TO_SOLVE * BRANCHING[self.game.size] ** (root.empties - AT_EMPTIES)
        nodes *= len(root.rows) / 2 if root.multi_pv.bit_count() > 1 else 1
        return nodes if self.compiled else nodes * UNGUIDED_FACTOR

    def principal_variation(
        self, position: Positions, result: SearchResult, seconds: float | None
    ) -> list[int]:
        """The moves that the last search expects. Most are in its table, so this is quick."""
        line = [result.move]
        with self.clock.until(self.clock.now() + FOR_THE_LINE * (seconds or math.inf)):
            for depth in range(result.depth - 1, 0, -1):
                step = self.game.step(position[None], np.array(line[-1:]))
                if not step.signs[0]:
                    break
                position = step.positions[0]
                root = RootMoves(self.game, position)
                self._sort_moves(root, min(depth, 2))
                if result.exact and self.solver:
                    self.solver.score_moves(root)
                elif depth > 2:
                    self.search.deepen(root, depth)
                line.append(root.best)
        return line

    def _sort_moves(self, root: RootMoves, depth: int) -> None:
        """Score and sort every move. Unless all scores are wanted, this order breaks later ties."""
        self.search.score_all(root, depth)
        root.sort()
        if root.multi_pv != EVERY_MOVE:
            root.rows[:, TIE_BREAK] = np.arange(len(root.rows))


def _result(root: RootMoves, depth: int) -> SearchResult:
    return SearchResult(root.best, root.scores() / UNIT, depth)


def compiled_weights(q: QFunction) -> "Weights | None":
    """The 16-bit copy of a pattern network, if it gives the module's values. Else None."""
    network = getattr(q, "network", None)
    if network is None:
        return None
    from ...models.pattern import PatternNetwork
    from ..kernels.agreement import copy_checked

    if not isinstance(network, PatternNetwork):
        return None
    return copy_checked(
        q.game, network, lambda weights, positions: new_search(q, weights).state_values(positions)
    )


def new_search(q: QFunction, weights: "Weights") -> "CompiledSearch":
    with working(COMPILING):
        from .midgame import CompiledSearch

    return CompiledSearch(q, weights)


def new_solver(
    game: Game, guide: "CompiledSearch | None" = None, clock: SearchClock | None = None
) -> "EndgameSolver":
    """It counts its nodes on its guide's clock, or else on this one."""
    with working(COMPILING):
        from .endgame import EndgameSolver

    return EndgameSolver(game, guide.clock if guide else clock or SearchClock(), guide)
