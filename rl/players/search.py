"""Looking ahead on learned values."""

import numpy as np

from ..arrays import Floats, Ints, Positions
from ..values.qfunction import QFunction
from .base import Turn, ValuePlayer
from .perfect import perfect

MAX_DEPTH = 10


class Search(ValuePlayer):
    """Alpha-beta over `depth` plies, of which Q values the last. A pass uses no depth."""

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
        depth = depth or 3
        self.q, self.depth, self.seconds, self.selective = q, depth, seconds, selective
        self.solver = perfect(q.game)
        self.solve_from = min(2 * depth + 4, 18) if solve_from is None else solve_from

    def values(self, positions: Positions) -> Floats:
        values = np.full((len(positions), self.game.squares), -np.inf, np.float32)
        late = self.game.empties(positions) <= self.solve_from
        margins = self.solver.values(positions[late])
        legal = margins > -np.inf
        values[late] = np.where(legal, self.q.rewards(np.where(legal, margins, 0)), -np.inf)
        for index in np.flatnonzero(~late):
            values[index] = self._move_values(positions[index], self.depth, exact=True)
        return values

    def choose(self, turn: Turn) -> Ints:
        moves = np.empty(len(turn.positions), np.int64)
        late = self.game.empties(turn.positions) <= self.solve_from
        moves[late] = self.solver.choose(Turn(self.game, turn.positions[late], turn.rng))
        for index in np.flatnonzero(~late):
            moves[index] = self._move_values(turn.positions[index], self.depth).argmax()
        return moves

    def _move_values(
        self,
        position: Positions,
        depth: int,
        alpha: float = -np.inf,
        beta: float = np.inf,
        exact: bool = False,
    ) -> Floats:
        """One position's values. Unless `exact`, only a move that beats those before gets one."""
        if depth == 1:
            return np.asarray(self.q.values(position[None])[0])
        # One batch values the last two plies, and orders the moves of a deeper search.
        _, moves, step = self.game.expand(position[None])
        going = step.signs != 0
        estimates = self.q.rewards(step.margins)
        estimates[going] = step.signs[going] * self.q.values(step.positions[going]).max(axis=1)
        values = np.full(self.game.squares, -np.inf, np.float32)
        if depth == 2:
            values[moves] = estimates
            return values
        best = -np.inf
        for index in np.argsort(-estimates, kind="stable"):
            value, sign = float(estimates[index]), int(step.signs[index])
            if sign:
                window = sorted((sign * alpha, sign * beta))
                value = sign * float(
                    self._move_values(step.positions[index], depth - 1, window[0], window[1]).max()
                )
            if exact or value > best:
                values[moves[index]] = best = value
            if not exact:
                alpha = max(alpha, value)
                if alpha >= beta:
                    break
        return values
