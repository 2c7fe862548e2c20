"""Principal variation search on the pattern network, with or without selective cuts.

A score is a value in units of 1 / UNIT, from the mover's view, discounted back to the root.
"""

import math
from typing import NamedTuple

import numpy as np
from numba import float64, int64, uint64, void

from ..arrays import Bits, Floats, Ints, Positions
from ..compiled import kernel
from ..games.bitboard import ONE, count, lowest_bit, scramble
from ..games.othello import final_margin
from ..values.fixed_point import WEIGHTS, Weights, logit
from ..values.references import BORROWING, INLINED, INNER, Reference, refer, reference_type
from .directions import legal_moves, play
from .meter import take_step
from .root import BIT, INFINITY, PRECEDENCE, SCORE, UNIT
from .transpositions import NO_MOVE, enqueue, recall, remember

RECENT_BITS = 14
NEAR_LEAVES = 3  # plies
SLACK = UNIT // 32  # it only orders moves, so no score depends on it
LEVELS = 8  # a cut's margin depends on how far from even the game is, in so many steps
# For each depth, that of the search which predicts it: about half, with the same side last.
PROBES = np.array([0 if depth < 4 else depth // 4 * 2 + depth % 2 for depth in range(65)])


class Desk(NamedTuple):
    """What one thread's search works with."""

    board: Bits
    rewards: Ints  # by final margin, of which the negative count from the end
    discounts: Floats  # by empties
    spreads: Floats  # (empties, LEVELS): how far a deeper search tends to move a score
    widths: Floats  # (2, depth): the spreads past which a value, or a probe, cuts; 0 for never
    table: Ints
    oldest: Ints  # (1,): the draft of depth 0. Raising it forgets all that is in the table.
    recent: Ints  # (2 ** RECENT_BITS, 3): positions just valued, and their values
    history: Ints  # (empties, bit): a running mean of each move's estimates
    queues: Ints  # (empties, moves): the moves of each position on the path, in order
    dial: Ints


DESK = reference_type(
    Desk,
    board=uint64,
    discounts=float64[::1],
    **dict.fromkeys(["spreads", "widths"], float64[:, ::1]),
    **dict.fromkeys(["rewards", "oldest", "dial"], int64[::1]),
    **dict.fromkeys(["table", "recent", "history", "queues"], int64[:, ::1]),
)


@kernel(**INNER, fastmath=True)
def estimate(
    mover: Bits, opponent: Bits, weights: Reference[Weights], desk: Reference[Desk]
) -> int:
    """The score without looking ahead. As in training, a forced pass is made first."""
    board, recent = desk[0].board, desk[0].recent
    empties = count(board & ~(mover | opponent))
    slot = scramble(mover, opponent) >> (64 - RECENT_BITS)
    if recent[slot, 0] != np.int64(mover) or recent[slot, 1] != np.int64(opponent):
        take_step(desk[0].dial)
        moves, replies = legal_moves(mover, opponent, board), legal_moves(opponent, mover, board)
        if not moves | replies:
            reward = desk[0].rewards[final_margin(mover, opponent, board)]
            return int(desk[0].discounts[empties] * reward)
        planes = (mover, opponent, moves, replies) if moves else (opponent, mover, replies, moves)
        tanh = 1 - 2 / (math.exp(2 * min(logit(weights, planes), 20.0)) + 1)
        recent[slot, 0], recent[slot, 1] = np.int64(mover), np.int64(opponent)
        recent[slot, 2] = int(tanh * (UNIT if moves else -UNIT))
    return int(desk[0].discounts[empties] * recent[slot, 2])


@kernel(**INNER)
def _one_ply(
    mover: Bits,
    opponent: Bits,
    moves: Bits,
    enough: int,
    weights: Reference[Weights],
    desk: Reference[Desk],
) -> tuple[int, int]:
    """(score, bit) of the move with the best estimate, or of the first found to be good enough."""
    history, empties = desk[0].history, count(desk[0].board & ~(mover | opponent))
    best, best_bit = -INFINITY, 0
    while moves and best < enough:
        likeliest, rest = -1 << 62, moves
        while rest:
            likeliest = max(likeliest, history[empties, lowest_bit(rest)] * 64 + lowest_bit(rest))
            rest &= rest - ONE
        bit = likeliest & 63
        moves ^= ONE << bit
        replier, waiter = play(mover, opponent, bit)
        score = -estimate(replier, waiter, weights, desk)
        history[empties, bit] += (score - history[empties, bit]) >> 2
        if score > best:
            best, best_bit = score, bit
    return best, best_bit


@kernel(**INLINED)
def _queue_moves(
    mover: Bits,
    opponent: Bits,
    first_bit: int,
    by_value: bool,
    weights: Reference[Weights],
    desk: Reference[Desk],
) -> None:
    """List the moves in the order to try them, starting with `first_bit`."""
    board = desk[0].board
    moves, empties = legal_moves(mover, opponent, board), count(board & ~(mover | opponent))
    for index in range(count(moves)):
        bit, rank = lowest_bit(moves), 0
        moves &= moves - ONE
        if bit == first_bit:
            rank = -INFINITY
        elif by_value:
            replier, waiter = play(mover, opponent, bit)
            rank = estimate(replier, waiter, weights, desk)
        enqueue(desk[0].queues, empties, index, rank, bit)


@kernel(int64(uint64, uint64, int64, int64, int64, WEIGHTS, DESK), **INNER)
def search(
    mover: Bits,
    opponent: Bits,
    depth: int,
    alpha: int,
    beta: int,
    weights: Reference[Weights],
    desk: Reference[Desk],
) -> int:
    """The score if it lies between `alpha` and `beta`, else a bound on it. A pass uses no depth."""
    if depth == 0:
        return estimate(mover, opponent, weights, desk)
    board, table, queues, widths = desk[0].board, desk[0].table, desk[0].queues, desk[0].widths
    moves, empties = legal_moves(mover, opponent, board), count(board & ~(mover | opponent))
    if not moves:
        if legal_moves(opponent, mover, board):
            return -search(opponent, mover, depth, -beta, -alpha, weights, desk)
        return estimate(mover, opponent, weights, desk)

    # ProbCut, part one: leave a position whose own value is far outside a null window.
    null_window = beta == alpha + 1
    selective, spread, guess = null_window and widths[0, depth] > 0, 0.0, 0
    if selective:
        spread = desk[0].spreads[empties, min(abs(beta) * LEVELS // UNIT, LEVELS - 1)]
        guess, margin = estimate(mover, opponent, weights, desk), int(spread * widths[0, depth])
        if guess - margin >= beta:
            return guess - margin
        if guess + margin <= alpha:
            return guess + margin
    if depth == 1:
        return _one_ply(mover, opponent, moves, beta, weights, desk)[0]

    oldest = desk[0].oldest[0]
    lower, upper, first_bit = recall(table, mover, opponent, oldest + depth, oldest)
    if lower >= beta or lower == upper:
        return lower
    if upper <= alpha:
        return upper

    # Part two: the same for a search of about half the depth, on the side that the value is on.
    if selective and PROBES[depth]:
        margin = int(spread * widths[1, depth])
        bar = beta + margin if guess >= beta else beta - margin
        probe = search(mover, opponent, PROBES[depth], bar - 1, bar, weights, desk)
        if (probe >= bar) == (guess >= beta):
            return beta if guess >= beta else alpha

    # Near the leaves, sorting is most of the work. It is wasted where every move will fail, and
    # elsewhere any move that looks good enough will do to start with.
    hopeful = True
    if null_window and depth <= NEAR_LEAVES and first_bit == NO_MOVE:
        hopeful = estimate(mover, opponent, weights, desk) + SLACK >= beta
        if hopeful:
            first_bit = _one_ply(mover, opponent, moves, beta + SLACK, weights, desk)[1]

    best, best_bit = -INFINITY, first_bit
    queues[empties, 0] = first_bit
    for index in range(count(moves)):
        if index == (0 if first_bit == NO_MOVE else 1):
            _queue_moves(mover, opponent, first_bit, hopeful, weights, desk)
        bit, floor = queues[empties, index] & 63, max(alpha, best)
        replier, waiter = play(mover, opponent, bit)
        ceiling = floor + 1 if index else beta  # a later move is expected to be no better
        score = -search(replier, waiter, depth - 1, -ceiling, -floor, weights, desk)
        if ceiling <= score < beta:
            score = -search(replier, waiter, depth - 1, -beta, -floor, weights, desk)
        best, best_bit = max(best, score), bit if score > floor else best_bit
        if best >= beta:
            break
    lower, upper = (best if best > alpha else -INFINITY), (best if best < beta else INFINITY)
    remember(table, mover, opponent, oldest + depth, lower, upper, best_bit)
    return best


@kernel(void(uint64, uint64, int64, uint64, int64[:, ::1], WEIGHTS.dtype, DESK.dtype), **BORROWING)
def search_moves(
    mover: Bits, opponent: Bits, depth: int, wanted: Bits, rows: Ints, weights: Weights, desk: Desk
) -> None:
    """`Root.score_moves`, on a root's rows, without a return to Python for each move."""
    network, own_desk = refer(weights), refer(desk)
    for row in range(len(rows)):
        bit, precedence = rows[row, BIT], rows[row, PRECEDENCE]
        replier, waiter = play(mover, opponent, bit)
        to_beat = rows[0, SCORE] - (precedence < rows[0, PRECEDENCE]) if row else -INFINITY
        floor, score = -INFINITY if wanted >> bit & ONE else to_beat, INFINITY
        if floor > -INFINITY:
            score = -search(replier, waiter, depth - 1, -floor - 1, -floor, network, own_desk)
        if score > floor:
            score = -search(replier, waiter, depth - 1, -INFINITY, -floor, network, own_desk)
        rows[row, SCORE] = score
        if score > to_beat:
            for later in range(row, 0, -1):
                for column in range(3):
                    rows[later, column] = rows[later - 1, column]
            rows[0, BIT], rows[0, PRECEDENCE], rows[0, SCORE] = bit, precedence, score


@kernel(void(uint64[:, ::1], int64, int64[::1], WEIGHTS.dtype, DESK.dtype), **BORROWING)
def score_positions(
    positions: Positions, depth: int, scores: Ints, weights: Weights, desk: Desk
) -> None:
    """Fill in each position's score."""
    network, own_desk = refer(weights), refer(desk)
    for index in range(len(positions)):
        mover, opponent = positions[index, 0], positions[index, 1]
        scores[index] = search(mover, opponent, depth, -INFINITY, INFINITY, network, own_desk)
