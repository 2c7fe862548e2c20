"""The moves of the position being searched, with their scores so far."""

from collections.abc import Callable

import numpy as np

from ..games import Game
from ..games.base import Step
from ..support.arrays import Floats, Ints, Positions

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
