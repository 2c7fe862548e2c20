"""The fixed opponents: three that do not look ahead, and minimax with simple evaluations."""

from collections.abc import Callable
from typing import NamedTuple, TypeGuard

import numpy as np
from numba import int64, uint64

from ..games import Game, Negamax, Othello, check_rules, has_compiled_rules, swap
from ..games.bitboard import BITS_OF_BYTE, ONE, count, lowest_bit, move_at
from ..games.othello_kernels import final_margin, legal_moves, play
from ..kernels.simd import INNER, Reference, refer, reference_type
from ..search.clock import SearchClock, count_node
from ..support import Bitboards, Bits, FlipqError, Floats, Ints, Positions
from ..support.compiled import kernel
from .base import Player, Turn, ValuePlayer

MAX_DEPTH = 12
QUICK_DEPTH = 4  # up to here a search is too quick to gain from more threads
WIN = 10_000  # a finished game outranks every evaluation
INFINITY = 2 * WIN
QUARTER = np.array([[100, -25, 10, 5], [-25, -25, 1, 1], [10, 1, 5, 2], [5, 1, 2, 1]])


class Random(Player):
    """Uniform over the legal moves."""

    def choose(self, turn: Turn) -> Ints:
        return turn.game.random_moves(turn.positions, turn.rng)


class Naive(Player):
    """The first legal move in reading order."""

    deterministic = True

    def choose(self, turn: Turn) -> Ints:
        return np.asarray(turn.legal.argmax(axis=1))


class Greedy(ValuePlayer):
    """The move that flips the most discs."""

    def __init__(self, game: Game) -> None:
        super().__init__(game)
        if not isinstance(game, Othello):  # a variant's moves flip discs too
            raise FlipqError(f"greedy is particular to Othello, and cannot play {game.name}.")
        self.othello = game

    def values(self, positions: Positions) -> Floats:
        positions = self.game.checked(positions)
        return np.where(self.game.legal(positions), self.othello.flip_counts(positions), -np.inf)


def minimax(game: Game, depth: int = 3) -> Player:
    """Counts discs, a corner as two. Where discs do not decide, it sees only wins and losses."""
    if not _discs_decide(game):
        return PlainMinimax(game, depth)
    weights = np.ones((game.rows, game.columns), np.int64)
    weights[:: game.rows - 1, :: game.columns - 1] = 2
    return _with_evaluation(game, depth, weights, mobility=0)


def positional(game: Game, depth: int = 3) -> Player:
    """Counts weighted squares and legal moves."""
    if not _discs_decide(game):
        raise FlipqError(f"positional is particular to Othello, and cannot play {game.name}.")
    rows, columns = (
        np.minimum(np.arange(n), np.arange(n)[::-1]) for n in (game.rows, game.columns)
    )
    return _with_evaluation(game, depth, QUARTER[np.ix_(rows, columns)], mobility=8)


def _discs_decide(game: Game) -> TypeGuard[Othello]:
    return isinstance(game, Othello) and check_rules(game).disc_sign != 0


def _with_evaluation(game: Othello, depth: int, weights: Ints, mobility: int) -> Player:
    """A variant gets the same search uncompiled. If fewer discs win, the weights are negated."""
    if has_compiled_rules(game):
        return AlphaBeta(game, depth, weights, mobility)
    signed = check_rules(game).disc_sign * weights.ravel()

    def evaluate(positions: Positions) -> Ints:
        own, other = (game.cells(positions) @ signed).T
        moves, replies = (game.legal(side).sum(axis=1) for side in (positions, swap(positions)))
        return np.asarray(own - other + mobility * (moves - replies))

    return PlainMinimax(game, depth, evaluate)


class PlainMinimax(ValuePlayer):
    """Any game, through its contract alone. Without `evaluate`, an unfinished game scores 0."""

    def __init__(
        self, game: Game, depth: int, evaluate: Callable[[Positions], Ints] | None = None
    ) -> None:
        super().__init__(game)
        self.depth, self.evaluate = depth, evaluate
        self.values_are_exact = depth >= game.squares and not evaluate

    def values(self, positions: Positions) -> Floats:
        evaluate = self.evaluate or (lambda leaves: np.zeros(len(leaves), np.int64))
        search = Negamax(self.game, self._rewards, evaluate)
        return search.values(self.game.checked(positions), self.depth)

    def _rewards(self, margins: Ints) -> Floats:
        values = margins.astype(np.float32)
        return values + WIN * np.sign(values) if self.evaluate else values


class AlphaBetaState(NamedTuple):
    """What stays the same throughout a compiled search."""

    board: Bits
    weights: Ints  # (row, its discs as a byte): the sum of their squares' weights
    mobility: int  # the weight of a legal move
    order: Bitboards  # sets of squares, in the order in which their moves are tried
    node_counter: Ints


ALPHA_BETA_STATE = reference_type(
    AlphaBetaState,
    board=uint64,
    weights=int64[:, ::1],
    mobility=int64,
    order=uint64[::1],
    node_counter=int64[::1],
)


class AlphaBeta(ValuePlayer):
    """Othello, compiled. It evaluates own minus opponent's square weights and legal moves."""

    def __init__(self, game: Othello, depth: int, weights: Ints, mobility: int) -> None:
        super().__init__(game)
        self.depth, self.mobility = depth, mobility
        occupied = BITS_OF_BYTE.T[: game.size]
        self.row_weights = np.ascontiguousarray(weights @ occupied, np.int64)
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
        clock = SearchClock()  # through which Ctrl-C stops the kernel
        state = AlphaBetaState(*rules, clock.node_counter)
        return _move_values(positions, self.depth, exact, state)


@kernel(int64(uint64, uint64, int64, int64, int64, ALPHA_BETA_STATE), **INNER)
def _alpha_beta(
    mover: Bits, opponent: Bits, depth: int, alpha: int, beta: int, state: Reference[AlphaBetaState]
) -> int:
    board, weights, mobility, order, node_counter = state[0]
    moves = legal_moves(mover, opponent, board)
    if not moves:
        if not legal_moves(opponent, mover, board):
            margin = final_margin(mover, opponent, board)
            return margin + WIN * ((margin > 0) - (margin < 0))
        return -_alpha_beta(opponent, mover, depth, -beta, -alpha, state)
    if depth == 0:
        score = 0
        if mobility:
            score = mobility * (count(moves) - count(legal_moves(opponent, mover, board)))
        for row in range(len(weights)):
            score += weights[row, np.uint8(mover >> 8 * row)]
            score -= weights[row, np.uint8(opponent >> 8 * row)]
        return score
    count_node(node_counter)
    for rank in range(len(order)):
        left = moves & order[rank]
        while left:
            child = play(mover, opponent, lowest_bit(left))
            value = -_alpha_beta(child[0], child[1], depth - 1, -beta, -alpha, state)
            alpha = max(alpha, value)
            if alpha >= beta:
                return alpha
            left &= left - ONE
    return alpha


@kernel()
def _move_values(positions: Positions, depth: int, exact: bool, own: AlphaBetaState) -> Floats:
    """Unless `exact`, a move that is no better than an earlier one gets only an upper bound."""
    size, board, state = len(own.weights), own.board, refer(own)
    values = np.full((len(positions), size * size), -np.inf, np.float32)
    for index in range(len(positions)):
        mover, opponent = positions[index, 0], positions[index, 1]
        alpha, moves = -INFINITY, legal_moves(mover, opponent, board)
        while moves:
            bit = lowest_bit(moves)
            child = play(mover, opponent, bit)
            value = -_alpha_beta(child[0], child[1], depth - 1, -INFINITY, -alpha, state)
            values[index, move_at(bit, size)] = value
            if not exact:
                alpha = max(alpha, value)
            moves &= moves - ONE
    return values
