"""Deepening a search, and going over to the solver: what to search next, and when to stop."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ..arrays import Floats, Positions
from ..games import Game
from ..jobs import working
from ..values.discs import in_discs
from ..values.qfunction import QFunction
from .evaluator import COMPILING, has_othello_rules
from .general import GeneralThinker
from .meter import Meter, OutOfTimeError
from .root import PRECEDENCE, SCORE, UNIT, Root

if TYPE_CHECKING:
    from ..values.fixed_point import Weights
    from .prover import Prover
    from .thinker import Cuts, Thinker

LAST_START = 0.6  # of the time; an iteration begun later would seldom change the move
SOLVER_PLIES = 0  # solving costs about as much as a search that stops this far from the end
LINE_TIME = 0.1  # of the time, more, for finding the best line
PROVED = 3


class Thought(NamedTuple):
    """What a search found. Moves that were not asked about score -inf."""

    move: int
    scores: Floats  # (squares,): values, or final margins if it looked to the end
    depth: int
    to_the_end: bool = False
    exact: bool = False


class Searcher:
    """One thread's search and solver, with their memories."""

    def __init__(self, game: Game) -> None:
        self.game, self.meter = game, Meter()
        self.compiled: Thinker | None = None

    def use(self, q: QFunction, weights: "Weights | None") -> "Searcher":
        self.q = q
        if weights is not None:
            from .thinker import Thinker

            self.compiled = Thinker(q, weights, self.meter)
        self.thinker = self.compiled or GeneralThinker(q, self.meter)
        return self

    @cached_property
    def prover(self) -> "Prover":
        with working(COMPILING):
            from .prover import Prover

            return Prover(self.game, self.meter)

    def to_depth(
        self, position: Positions, wanted: int, depth: int, cuts: "Cuts | None"
    ) -> Thought:
        root = Root(self.game, position, wanted)
        self._begin(root, cuts, bits=depth + (9 if cuts is None else 5))
        self._rank(root, min(depth, 2))
        for plies in range(4 - depth % 2, depth + 1, 2):
            self.thinker.deepen(root, plies)
        return Thought(root.best, root.scores() / UNIT, depth)

    def for_time(
        self, position: Positions, wanted: int, seconds: float, deepest: int, cuts: "Cuts | None"
    ) -> Thought:
        started, root = self.meter.now(), Root(self.game, position, wanted)
        self._begin(root, cuts, bits=round(19 + math.log2(seconds)))
        self._rank(root, min(deepest, 2))
        thought = Thought(root.best, root.scores() / UNIT, min(deepest, 2))
        with self._until(started + seconds):
            if len(root.rows) > 1 or wanted:
                for thought in self._ever_better(root, seconds, deepest):  # noqa: B007
                    if self.meter.now() > started + LAST_START * seconds:
                        break
        return thought if wanted else thought._replace(move=root.best)

    def _ever_better(self, root: Root, seconds: float, deepest: int) -> Iterator[Thought]:
        last = min(deepest, root.empties)
        solves = has_othello_rules(self.game) and deepest >= root.empties - SOLVER_PLIES
        if solves and self.compiled:
            last = root.empties - SOLVER_PLIES
        elif solves and root.empties <= 19 + math.log(seconds, 3):
            last = 0
        for depth in range(3, last + 1):
            self.thinker.deepen(root, depth)
            yield Thought(root.best, root.scores() / UNIT, depth)
        if solves and last < root.empties:
            self._guess_margins(root)
            self.prover.score_moves(root, self.compiled)
            yield Thought(root.best, root.scores(), root.empties, to_the_end=True, exact=True)

    def solve(self, position: Positions, wanted: int) -> Thought:
        """Exactly, guided by the compiled values. Ties go to the first move in reading order."""
        root = Root(self.game, position, wanted)
        self._begin(root, None, bits=root.empties - 6)
        for depth in range(2, root.empties // 3 + 1, 2):
            self.thinker.score_all(root, depth)
        root.sort()
        self._guess_margins(root)
        self.prover.score_moves(root, self.compiled)
        return Thought(root.best, root.scores(), root.empties, to_the_end=True, exact=True)

    def line(self, position: Positions, thought: Thought, seconds: float | None) -> list[int]:
        """The moves that the last search expects. It remembers most of them, so this is quick."""
        line = [thought.move]
        with self._until(self.meter.now() + LINE_TIME * (seconds or math.inf)):
            for depth in range(thought.depth - 1, 0, -1):
                step = self.game.step(position[None], np.array(line[-1:]))
                if not step.signs[0]:
                    break
                position = step.positions[0]
                root = Root(self.game, position)
                self._rank(root, min(depth, 2))
                if depth > 2:
                    self.thinker.deepen(root, depth)
                line.append(root.best)
        return line

    def _begin(self, root: Root, cuts: "Cuts | None", bits: int) -> None:
        if self.compiled:
            self.compiled.begin(root.empties, cuts, bits)

    def _rank(self, root: Root, depth: int) -> None:
        """Score every move, and let that order break the ties of deeper searches."""
        self.thinker.score_all(root, depth)
        root.sort()
        root.rows[:, PRECEDENCE] = np.arange(len(root.rows))

    def _guess_margins(self, root: Root) -> None:
        discs = in_discs(self.q, root.position[None], root.rows[None, :, SCORE] / UNIT)[0]
        root.rows[:, SCORE] = 2 * np.rint(discs / 2)

    @contextmanager
    def _until(self, deadline: float) -> Iterator[None]:
        self.meter.stop_at(deadline)
        try:
            with suppress(OutOfTimeError):
                yield
        finally:
            self.meter.stop_at(math.inf)


class Searchers:
    """As many as there are threads that think at once."""

    def __init__(self, new: Callable[[], Searcher]) -> None:
        self._new = new
        self._idle: list[Searcher] = []

    @contextmanager
    def one(self) -> Iterator[Searcher]:
        try:
            searcher = self._idle.pop()
        except IndexError:
            searcher = self._new()
        try:
            yield searcher
        finally:
            self._idle.append(searcher)
