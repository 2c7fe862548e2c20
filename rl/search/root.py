"""The moves of the position being searched, with what is known of each so far."""

from collections.abc import Callable

import numpy as np

from ..arrays import Floats, Ints, Positions
from ..games import Game
from ..games.base import Step

UNIT = 1 << 28  # a value of 1, as a score
INFINITY = 1 << 30  # more than any score
EVERY_MOVE = 2**64 - 1
BIT, PRECEDENCE, SCORE = range(3)


class Root:
    """`rows` is (moves, 3), the best move first. On equal scores the lower precedence wins.

    A search keeps the best first at all times, so one that is cut short still has a move. The
    best and the `wanted` moves get their scores; the rest, only upper bounds.
    """

    def __init__(self, game: Game, position: Positions, wanted: int = 0) -> None:
        self.game, self.position, self.wanted = game, position, wanted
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
        """(squares,): the scores that are more than bounds, and -inf elsewhere."""
        known = [self.wanted >> bit & 1 == 1 for bit in self.rows[:, BIT].tolist()]
        known[0] = True
        scores = np.full(self.game.squares, -np.inf)
        scores[self.moves[known]] = self.rows[known, SCORE]
        return scores

    def sort(self) -> None:
        self.rows = self.rows[np.lexsort((self.rows[:, PRECEDENCE], -self.rows[:, SCORE]))]

    def score_moves(self, score: Callable[[int, int], int]) -> None:
        """Ask `score(row, floor)` for each move's score, or an upper bound of at most `floor`."""
        rows = self.rows
        for row, (bit, precedence, _) in enumerate(rows.tolist()):
            to_beat = int(rows[0, SCORE] - (precedence < rows[0, PRECEDENCE])) if row else -INFINITY
            rows[row, SCORE] = score(row, -INFINITY if self.wanted >> bit & 1 else to_beat)
            if row and rows[row, SCORE] > to_beat:
                rows[: row + 1] = rows[[row, *range(row)]]
