"""Alpha-beta for any game and any Q-function, in plain Python. Read this before the kernels."""

from collections.abc import Callable

import numpy as np

from ..games import Game, Step
from ..support import Floats, Ints, Positions
from ..values.qfunction import QFunction
from .clock import SearchClock

UNIT = 1 << 28  # scores are whole numbers, and this is the score of a value of 1
INFINITY = 1 << 30  # more than any score
EVERY_MOVE = 2**64 - 1
BIT, TIE_BREAK, SCORE = range(3)  # the columns of `RootMoves.rows`


class RootMoves:
    """`rows` has a row for each move. On equal scores, the lower TIE_BREAK is the better move.

    The best move so far is always first, so a search that is cut short still has one. It gets its
    true score, and so do the moves in the set of squares `multi_pv`. The rest get upper bounds.
    """

    def __init__(self, game: Game, position: Positions, multi_pv: int = 0) -> None:
        self.game, self.position, self.multi_pv = game, position, multi_pv
        self.mover, self.opponent = position
        self.empties = game.squares - int(self.mover | self.opponent).bit_count()
        self.depth = 1  # of the search that the scores come from
        legal = int(game.legal_bits(position[None])[0])
        self.rows: Ints = np.array([(bit, bit, 0) for bit in range(64) if legal >> bit & 1])

    @property
    def moves(self) -> Ints:
        return self.rows[:, BIT] // 8 * self.game.columns + self.rows[:, BIT] % 8

    @property
    def best(self) -> int:
        row, column = divmod(int(self.rows[0, BIT]), 8)
        return row * self.game.columns + column

    def after_moves(self) -> Step:
        return self.game.step(np.tile(self.position, (len(self.rows), 1)), self.moves)

    def scores(self) -> Floats:
        """(squares,): the true scores, and -inf where there is only a bound or no move."""
        scores = np.full(self.game.squares, -np.inf)
        for row, (bit, _, score) in enumerate(self.rows.tolist()):
            if row == 0 or self.multi_pv >> bit & 1:
                scores[bit // 8 * self.game.columns + bit % 8] = score
        return scores

    def sort(self) -> None:
        self.rows[:] = sorted(self.rows.tolist(), key=lambda row: (-row[SCORE], row[TIE_BREAK]))

    def score_moves(self, score: Callable[[int, int], int]) -> None:
        """Ask `score(row, alpha)` for each move's score, or an upper bound of at most `alpha`."""
        rows = self.rows
        for row, (bit, tie_break, _) in enumerate(rows.tolist()):
            to_beat = int(rows[0, SCORE] - (tie_break < rows[0, TIE_BREAK])) if row else -INFINITY
            rows[row, SCORE] = score(row, -INFINITY if self.multi_pv >> bit & 1 else to_beat)
            if row and rows[row, SCORE] > to_beat:
                rows[: row + 1] = rows[[row, *range(row)]]


class PlainSearch:
    """Q values the last ply. A pass uses no depth, and each move is discounted by Q's own γ."""

    def __init__(self, q: QFunction) -> None:
        self.q, self.game, self.clock = q, q.game, SearchClock()
        self.negamax = q.negamax()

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
        return self.negamax.back_up(step, 1)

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
