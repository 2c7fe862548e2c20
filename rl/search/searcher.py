"""Deepening a search, and going over to the solver: what to search next, and when to stop."""

import math
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ..arrays import Floats, Positions
from ..values.qfunction import QFunction
from .compiling import has_othello_rules, new_prover, new_thinker
from .general import GeneralThinker
from .meter import Meter
from .root import EVERY_MOVE, PRECEDENCE, UNIT, Root

if TYPE_CHECKING:
    from ..values.fixed_point import Weights
    from .prover import Prover
    from .thinker import Cuts

# Shares of the time for a move.
LAST_START = 0.6  # an iteration begun later would seldom be finished
FIRST_SOLVE = 0.15  # searched before the solver starts, in case it does not finish
FOR_THE_LINE = 0.1  # extra, and seldom needed

# A typical ending takes so many steps to solve, and so many times more for each further square.
SOLVING_STEPS, AT_EMPTIES, GROWTH = 3500, 14, {4: 1.5, 6: 1.9, 8: 2.3}
USUAL_SPEED = 2.5e6  # steps a second
UNGUIDED_STEPS = 8  # times as many, for the general path's solver
WIDENING = 1.4


class Thought(NamedTuple):
    """What a search found. Moves that were not asked about score -inf."""

    move: int
    scores: Floats  # (squares,): values, or if `exact`, final margins
    depth: int
    exact: bool = False


class Searcher:
    """One thread's search: compiled if there are `weights`, else general."""

    def __init__(self, q: QFunction, weights: "Weights | None") -> None:
        self.game = q.game
        self.compiled = None if weights is None else new_thinker(q, weights)
        self.thinker = self.compiled or GeneralThinker(q, Meter())
        self.meter = self.thinker.meter

    @cached_property
    def prover(self) -> "Prover | None":
        if not has_othello_rules(self.game):
            return None
        return new_prover(self.game, self.compiled or self.meter)

    def to_depth(
        self, position: Positions, wanted: int, depth: int, cuts: "Cuts | None"
    ) -> Thought:
        """Deepens two plies at a time, which keeps the same side last."""
        root = Root(self.game, position, wanted)
        self._begin(root, cuts, table_bits=depth + 9 if cuts is None else depth // 2 + 8)
        self._rank(root, min(depth, 2))
        for plies in range(4 - depth % 2, depth + 1, 2):
            self.thinker.deepen(root, plies)
        return _thought(root, depth)

    def for_time(
        self, position: Positions, wanted: int, seconds: float, deepest: int, cuts: "Cuts | None"
    ) -> Thought:
        """Always gets to depth 2. A move that is the only one is played at once."""
        started, root = self.meter.now(), Root(self.game, position, wanted)
        self._begin(root, cuts, table_bits=round(19 + math.log2(seconds)))
        self._rank(root, min(deepest, 2))
        thought = _thought(root, min(deepest, 2))
        if len(root.rows) > 1 or wanted:
            with self.meter.until(started + seconds):
                for better in self._ever_better(root, deepest, started, seconds):
                    thought = better
        # An unfinished iteration may have found a better move, but its scores are incomplete.
        return thought if wanted else thought._replace(move=root.best)

    def _ever_better(
        self, root: Root, deepest: int, started: float, seconds: float
    ) -> Iterator[Thought]:
        """Search deeper, then with fewer cuts once at the end, and solve as soon as that fits."""
        depth, steps = 2, self.meter.steps
        while (spent := self.meter.now() - started) < LAST_START * seconds:
            speed = (
                (self.meter.steps - steps) / spent if self.compiled and depth > 6 else USUAL_SPEED
            )
            ripe = spent > FIRST_SOLVE * seconds or depth >= min(deepest, root.empties)
            if self.prover and ripe and self._steps_to_solve(root) < speed * (seconds - spent):
                self.prover.score_moves(root)
                yield Thought(root.best, root.scores(), root.empties, exact=True)
                return
            if depth < min(deepest, root.empties):
                depth += 1
            elif self.compiled and depth >= root.empties:
                self.compiled.widen_cuts(WIDENING)
            else:
                return
            self.thinker.deepen(root, depth)
            yield _thought(root, depth)

    def _steps_to_solve(self, root: Root) -> float:
        steps = SOLVING_STEPS * GROWTH[self.game.size] ** (root.empties - AT_EMPTIES)
        steps *= len(root.rows) / 2 if root.wanted.bit_count() > 1 else 1
        return steps if self.compiled else steps * UNGUIDED_STEPS

    def line(self, position: Positions, thought: Thought, seconds: float | None) -> list[int]:
        """The moves that the last search expects. It remembers most of them, so this is quick."""
        line = [thought.move]
        with self.meter.until(self.meter.now() + FOR_THE_LINE * (seconds or math.inf)):
            for depth in range(thought.depth - 1, 0, -1):
                step = self.game.step(position[None], np.array(line[-1:]))
                if not step.signs[0]:
                    break
                position = step.positions[0]
                root = Root(self.game, position)
                self._rank(root, min(depth, 2))
                if thought.exact and self.prover:
                    self.prover.score_moves(root)
                elif depth > 2:
                    self.thinker.deepen(root, depth)
                line.append(root.best)
        return line

    def _begin(self, root: Root, cuts: "Cuts | None", table_bits: int) -> None:
        if self.compiled:
            self.compiled.begin(root.empties, cuts, table_bits)

    def _rank(self, root: Root, depth: int) -> None:
        """Score every move. If only the best is wanted, that order breaks later ties."""
        self.thinker.score_all(root, depth)
        root.sort()
        if root.wanted != EVERY_MOVE:
            root.rows[:, PRECEDENCE] = np.arange(len(root.rows))


def _thought(root: Root, depth: int) -> Thought:
    return Thought(root.best, root.scores() / UNIT, depth)
