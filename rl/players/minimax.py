"""The yardsticks: fixed-depth minimax on simple estimates."""

import numpy as np

from .. import jobs
from ..arrays import Bitboards, Bits, Floats, Ints, Mask, Positions
from ..compiled import interruptible, kernel
from ..games import Game, Othello, require_othello
from ..games.base import distinct
from ..games.bitboard import ONE, count, lowest_bit, move_at
from ..games.othello import final_margin, legal_moves, play
from .base import Player, Turn, ValuePlayer

MAX_DEPTH = 12
QUICK_DEPTH = 4  # up to here a search is over in a moment, and not worth a thread
PLAIN_BATCH = 8192  # positions expanded at once, which bounds the memory at any depth
WIN = 10_000  # a finished game outranks every estimate
INFINITY = 2 * WIN
QUARTER = np.array([[100, -25, 10, 5], [-25, -25, 1, 1], [10, 1, 5, 2], [5, 1, 2, 1]])


def minimax(game: Game, depth: int = 3) -> Player:
    """Counts discs, a corner as two. In other games it sees only wins and losses."""
    if not isinstance(game, Othello):
        return PlainMinimax(game, depth)
    weights = np.ones((game.size, game.size), np.int64)
    weights[:: game.size - 1, :: game.size - 1] = 2
    return AlphaBeta(game, depth, weights, mobility=0)


def positional(game: Game, depth: int = 3) -> Player:
    """Counts weighted squares and legal moves."""
    othello, half = require_othello(game, "positional"), game.size // 2
    weights = np.pad(QUARTER[:half, :half], (0, half), mode="symmetric")
    return AlphaBeta(othello, depth, weights, mobility=8)


class PlainMinimax(ValuePlayer):
    """Any game, through its contract alone. An unfinished game is worth 0."""

    def __init__(self, game: Game, depth: int) -> None:
        super().__init__(game)
        self.depth = depth

    def values(self, positions: Positions) -> Floats:
        return self._values(self.game.checked(positions), self.depth)

    def _values(self, positions: Positions, depth: int) -> Floats:
        if len(positions) > PLAIN_BATCH:
            halves = np.array_split(positions, 2)
            return np.vstack([self._values(half, depth) for half in halves])
        jobs.check()
        parents, moves, step = self.game.expand(positions)
        values, going = step.margins.astype(np.float32), np.flatnonzero(step.signs)
        if depth > 1 and len(going):
            first, inverse = distinct(step.positions[going])
            later = self._values(step.positions[going[first]], depth - 1).max(axis=1)
            values[going] = step.signs[going] * later[inverse]
        return self.game.by_move(len(positions), parents, moves, values)


class AlphaBeta(ValuePlayer):
    """Othello, compiled. The estimate is own minus opponent's square weights and legal moves."""

    def __init__(self, game: Othello, depth: int, weights: Ints, mobility: int) -> None:
        super().__init__(game)
        self.depth, self.mobility = depth, mobility
        occupied = np.arange(256) >> np.arange(game.size)[:, None] & 1
        self.row_weights = np.ascontiguousarray(weights @ occupied, np.int64)  # (row, its byte)
        # Trying heavy squares first prunes more, and changes no value.
        ranks = np.digitize(weights.ravel(), [0, weights.max()])
        self.order = np.array([game.bits[ranks == rank].sum() for rank in (2, 1, 0)], np.uint64)

    def values(self, positions: Positions) -> Floats:
        return self._search(self.game.checked(positions), exact=True)

    def twin(self) -> Player | None:
        return self if self.depth > QUICK_DEPTH else None

    def choose(self, turn: Turn) -> Ints:
        return np.asarray(self._search(turn.positions, exact=False).argmax(axis=1))

    def _search(self, positions: Positions, exact: bool) -> Floats:
        rules = self.game.mask, self.row_weights, self.mobility, self.order
        arguments = positions, self.depth, exact, *rules
        if self.depth <= QUICK_DEPTH:
            return _move_values(*arguments, np.zeros(1, np.bool_))
        return interruptible(_move_values, *arguments)


@kernel("i8(u8, u8, i8, i8, i8, u8, i8[:, ::1], i8, u8[::1], b1[::1])")
def _negamax(
    mover: Bits,
    opponent: Bits,
    depth: int,
    alpha: int,
    beta: int,
    board: Bits,
    weights: Ints,
    mobility: int,
    order: Bitboards,
    stop: Mask,
) -> int:
    moves = legal_moves(mover, opponent, board)
    if not moves:
        if not legal_moves(opponent, mover, board):
            margin = final_margin(mover, opponent, board)
            return margin + WIN * ((margin > 0) - (margin < 0))
        return -_negamax(
            opponent, mover, depth, -beta, -alpha, board, weights, mobility, order, stop
        )
    if depth == 0 or stop[0]:
        estimate = 0
        if mobility:
            estimate = mobility * (count(moves) - count(legal_moves(opponent, mover, board)))
        for row in range(len(weights)):
            estimate += weights[row, np.uint8(mover >> 8 * row)]
            estimate -= weights[row, np.uint8(opponent >> 8 * row)]
        return estimate
    for rank in range(len(order)):
        left = moves & order[rank]
        while left:
            replier, waiter = play(mover, opponent, lowest_bit(left))
            value = -_negamax(
                replier, waiter, depth - 1, -beta, -alpha, board, weights, mobility, order, stop
            )
            alpha = max(alpha, value)
            if alpha >= beta:
                return alpha
            left &= left - ONE
    return alpha


@kernel()
def _move_values(
    positions: Positions,
    depth: int,
    exact: bool,
    board: Bits,
    weights: Ints,
    mobility: int,
    order: Bitboards,
    stop: Mask,
) -> Floats:
    """Unless `exact`, a move that is no better than an earlier one gets only an upper bound."""
    size = len(weights)
    values = np.full((len(positions), size * size), -np.inf, np.float32)
    for index in range(len(positions)):
        mover, opponent = positions[index, 0], positions[index, 1]
        alpha, moves = -INFINITY, legal_moves(mover, opponent, board)
        while moves:
            bit = lowest_bit(moves)
            replier, waiter = play(mover, opponent, bit)
            value = -_negamax(
                replier, waiter, depth - 1, -INFINITY, -alpha, board, weights, mobility, order, stop
            )
            values[index, move_at(bit, size)] = value
            if not exact:
                alpha = max(alpha, value)
            moves &= moves - ONE
    return values
