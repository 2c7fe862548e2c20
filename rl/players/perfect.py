"""The exact solver, as a player."""

import threading
from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from ..games import Game, Othello, has_compiled_rules, swap
from ..search.deepening import compiled_weights, new_search, new_solver
from ..support import FlipqError, Floats, Ints, Positions, working
from ..support.threads import Lender
from ..values.qfunction import QFunction
from .base import Advice, Player, Turn, ValuePlayer, exact_advice
from .baselines import PlainMinimax

if TYPE_CHECKING:
    from ..kernels.evaluator import Weights

Guide = Callable[[], QFunction]  # loads the values to order moves by

MAX_EMPTIES = 26  # up to minutes; each further empty square takes over twice as long
ALL_OF_6X6 = 32
MAX_VARIANT_EMPTIES = 14  # a variant of Othello is solved by plain minimax
GUIDED_FROM = 15  # empties; with fewer, learned values cost more than they save
LOAD_GUIDE_AFTER = 3.0**21  # unguided work, counted as 3 ** empties, that costs as much as a load
AT_ONCE = 256


def perfect(game: Game, guide: Guide | None = None) -> ValuePlayer:
    """A player whose values are the final margins under perfect play."""
    return Solver(game, guide) if has_compiled_rules(game) else PlainSolver(game)


def max_empties(game: Game) -> int:
    if not has_compiled_rules(game):
        return MAX_VARIANT_EMPTIES if isinstance(game, Othello) else game.squares
    return ALL_OF_6X6 if game.size == 6 else MAX_EMPTIES


def why_unsolvable(game: Game, empties: int) -> str | None:
    if empties <= max_empties(game):
        return None
    return (
        f"the exact solver takes at most {max_empties(game)} empty squares, "
        f"and this {game} position has {empties}."
    )


def require_solvable(game: Game, positions: Positions) -> None:
    if refusal := why_unsolvable(game, int(game.empties(positions).max(initial=0))):
        raise FlipqError(refusal)


class PlainSolver(PlainMinimax):
    """Minimax to the end of the game, through the game's own methods."""

    def __init__(self, game: Game) -> None:
        super().__init__(game, depth=game.squares)

    def values(self, positions: Positions) -> Floats:
        require_solvable(self.game, self.game.checked(positions))
        return super().values(positions)


class Solver(ValuePlayer):
    """Plays the first move in reading order that keeps the exact score.

    A guide changes only how long that takes. Several threads may use one solver at once.
    """

    values_are_exact = True

    def __init__(self, game: Game, guide: Guide | None = None) -> None:
        super().__init__(game)
        self._guide, self._unguided_work = guide, 0.0
        self._loading = threading.Lock()
        self._solvers = Lender(lambda: new_solver(game))

    def guide_by(self, q: QFunction, weights: "Weights | None") -> None:
        """Use these compiled values from now on, if there are any."""
        self._guide = None
        if weights is not None:
            self._solvers = Lender(lambda: new_solver(self.game, new_search(q, weights)))

    def twin(self) -> Player:
        return self

    def scores(self, positions: Positions) -> Ints:
        """The mover's final margin, also where the mover must pass or the game is over."""
        positions = self.game.checked(positions)
        signs = np.where(self.game.legal_bits(positions), 1, -1)
        positions = np.where(signs[:, None] > 0, positions, swap(positions))
        return signs * self._solve(positions, with_moves=False)[0]

    def best(self, positions: Positions) -> tuple[Ints, Ints]:
        """(final margins, moves) of positions that each have a legal move."""
        return self._solve(self.game.checked(positions), with_moves=True)

    def choose(self, turn: Turn) -> Ints:
        return self.best(turn.positions)[1]

    def values(self, positions: Positions) -> Floats:
        positions = self.game.checked(positions)
        require_solvable(self.game, positions)
        parents, moves, step = self.game.expand(positions)
        margins = np.where(step.signs, step.signs * self.scores(step.positions), step.margins)
        return self.game.by_move(len(positions), parents, moves, margins)

    def best_move_values(self, positions: Positions) -> Floats:
        return self.scores(positions).astype(np.float32)  # much cheaper than valuing every move

    def advice_on(self, positions: Positions, also: Ints | None = None) -> list[Advice] | None:
        if also is None:
            return super().advice_on(positions)
        positions = self.game.checked(positions)
        margins = np.full((len(positions), self.game.squares), -np.inf, np.float32)
        scores, best = self.best(positions)
        margins[np.arange(len(positions)), best] = scores
        other = np.flatnonzero(also != best)
        step = self.game.step(positions[other], also[other])
        later = step.signs * self.scores(step.positions)
        margins[other, also[other]] = np.where(step.signs, later, step.margins)
        return exact_advice(self, positions, margins)

    def _solve(self, positions: Positions, with_moves: bool) -> tuple[Ints, Ints]:
        require_solvable(self.game, positions)
        scores, moves = np.zeros((2, len(positions)), np.int64)
        if not len(positions):
            return scores, moves
        empties = self.game.empties(positions)
        deep = (empties >= GUIDED_FROM) & (self.game.legal_bits(positions) != 0)
        self._load_guide_if_it_pays(empties[deep])
        rest = np.flatnonzero(~deep)
        total = len(positions) if len(positions) > 1 else None
        with self._solvers.borrow() as solver, working("Solving", total) as job:
            for index in np.flatnonzero(deep):
                scores[index], moves[index] = solver.solve(positions[index])
                job.done += 1
            for start in range(0, len(rest), AT_ONCE):
                part = rest[start : start + AT_ONCE]
                scores[part], moves[part] = solver.solve_many(positions[part], with_moves)
                job.done += len(part)
        return scores, moves

    def _load_guide_if_it_pays(self, empties: Ints) -> None:
        with self._loading:
            self._unguided_work += np.sum(3.0**empties)
            if self._guide and self._unguided_work > LOAD_GUIDE_AFTER:
                q = self._guide()
                self.guide_by(q, compiled_weights(q))
