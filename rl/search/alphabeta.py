"""Alpha-beta for any game and any Q-function, in plain Python. Read this before the kernels."""

import numpy as np

from ..games.base import Step
from ..support.arrays import Floats, Positions
from ..values.qfunction import QFunction
from .clock import SearchClock
from .root_moves import INFINITY, SCORE, UNIT, RootMoves


class PlainSearch:
    """Q values the last ply. A pass uses no depth, and each move is discounted by Q's own γ."""

    def __init__(self, q: QFunction) -> None:
        self.q, self.game, self.clock = q, q.game, SearchClock()

    def score_all(self, root: RootMoves, depth: int) -> None:
        """Score every move, at depth 1 or 2."""
        if depth == 1:
            values = self.q.values(root.position[None])[0, root.moves]
        else:
            values = self._two_plies(root.after_moves())
        root.rows[:, SCORE] = np.rint(values.astype(np.float64) * UNIT)

    def deepen(self, root: RootMoves, depth: int) -> None:
        """Find the best move, at depth 3 or more."""
        step = root.after_moves()

        def score(row: int, alpha: int) -> int:
            lowest = alpha / UNIT if alpha > -INFINITY else -np.inf
            return round(self._move_value(step, row, depth, lowest, np.inf) * UNIT)

        root.score_moves(score)

    def _two_plies(self, step: Step) -> Floats:
        """The values at depth 2 of the moves that made this step, from one batch."""
        self.clock()
        going, values = step.signs != 0, self.q.rewards(step.margins)
        later = self.q.values(step.positions[going]).max(axis=1)
        values[going] = self.q.gamma * step.signs[going] * later
        return values

    def _move_value(self, step: Step, index: int, depth: int, alpha: float, beta: float) -> float:
        """One move's value if it lies between `alpha` and `beta`, else a bound on it."""
        factor = self.q.gamma * int(step.signs[index])
        if not factor:
            return float(self.q.rewards(step.margins)[index])
        alpha, beta = sorted((alpha / factor, beta / factor))
        return factor * self._position_value(step.positions[index], depth - 1, alpha, beta)

    def _position_value(self, position: Positions, depth: int, alpha: float, beta: float) -> float:
        step = self.game.expand(position[None])[2]
        estimates = self._two_plies(step)
        if depth == 2:
            return float(estimates.max())
        best = -np.inf
        for index in np.argsort(-estimates, kind="stable").tolist():
            best = max(best, self._move_value(step, index, depth, max(alpha, best), beta))
            if best >= beta:
                break
        return best
