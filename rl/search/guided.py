"""The solver far from the end, where the learned values choose which move to try first."""

import numpy as np
from numba.core import types

from ..arrays import Bits, Ints, Positions
from ..compiled import kernel
from ..games.bitboard import ONE, count, lowest_bit
from ..games.othello import final_margin
from ..values.fixed_point import WEIGHTS, Weights
from ..values.references import BORROWING, INLINED, INNER, Reference, refer
from .directions import legal_moves, play
from .endgame import PROOFS, PROVED, Proofs, freedom, unguided
from .midgame import DESK, VALUE_STEPS, Desk, search
from .stability import score_ceiling
from .root import INFINITY, UNIT
from .transpositions import NO_MOVE, enqueue, recall, remember


@kernel(**INLINED)
def _sort(
    mover: Bits,
    opponent: Bits,
    first_bit: int,
    bar: int,
    proofs: Reference[Proofs],
    weights: Reference[Weights],
    desk: Reference[Desk],
) -> None:
    """Queue the moves, after the one that is to go first: good ones that leave few replies lead."""
    board, corners = proofs[0].board, proofs[0].corners
    moves, empties = legal_moves(mover, opponent, board), count(board & ~(mover | opponent))
    T = desk[0].rewards
    depth = max(0, (empties - T[201]) // T[202])
    for index in range(count(moves)):
        bit, rank = lowest_bit(moves), -INFINITY
        moves &= moves - ONE
        if bit != first_bit:
            replier, waiter = play(mover, opponent, bit)
            reply = search(replier, waiter, depth, -INFINITY, INFINITY, weights, desk)
            spare = desk[0].discs[empties, (UNIT - reply) * VALUE_STEPS // (2 * UNIT)] - bar - T[205]
            rank = int(-16 * (spare if spare < 0 else spare * T[206] / 100))
            rank += (T[203] + T[204] * (empties - 12) // 4) * freedom(replier, waiter, board, corners)
            rank += int(T[207] * np.log2(1 + count(legal_moves(replier, waiter, board))))
        enqueue(proofs[0].queues, empties, index, rank, bit)


@kernel(types.int64(*[types.uint64] * 2, *[types.int64] * 2, PROOFS, WEIGHTS, DESK), **INNER)
def _guided(
    mover: Bits,
    opponent: Bits,
    bar: int,
    certainty: int,
    proofs: Reference[Proofs],
    weights: Reference[Weights],
    desk: Reference[Desk],
) -> int:
    board, table, queues = proofs[0].board, proofs[0].table, proofs[0].queues
    moves, empties = legal_moves(mover, opponent, board), count(board & ~(mover | opponent))
    if empties < desk[0].rewards[200]:
        return unguided(mover, opponent, bar, proofs)
    if not moves:
        if legal_moves(opponent, mover, board):
            return -_guided(opponent, mover, 1 - bar, certainty, proofs, weights, desk)
        return final_margin(mover, opponent, board)
    ceiling = score_ceiling(mover, opponent, board, bar)
    if ceiling < bar:
        return ceiling

    draft = 4 * empties + certainty
    lower, upper, first_bit = recall(table, mover, opponent, draft, 0)
    if lower >= bar:
        return lower
    if upper < bar:
        return upper
    rest = moves
    while rest:  # a move may lead to a position that is already known to be good enough
        replier, waiter = play(mover, opponent, lowest_bit(rest))
        assured = -recall(table, replier, waiter, draft - 4, 0)[1]
        if assured >= bar:
            return assured
        rest &= rest - ONE

    best, unsorted = -INFINITY, 0 if first_bit == NO_MOVE else 1
    queues[empties, 0] = first_bit
    for index in range(count(moves)):
        if index == unsorted:
            _sort(mover, opponent, first_bit, bar, proofs, weights, desk)
        bit = queues[empties, index] & 63
        replier, waiter = play(mover, opponent, bit)
        score = -_guided(replier, waiter, 1 - bar, certainty, proofs, weights, desk)
        if score >= bar:
            remember(table, mover, opponent, draft, score, upper, bit)
            return score
        best = max(best, score)
    remember(table, mover, opponent, draft, lower, best, first_bit)
    return best


@kernel(**BORROWING)
def probe(
    position: Positions, bar: int, certainty: int, proofs: Proofs, weights: Weights, desk: Desk
) -> int:
    """A lower bound on the mover's final margin if that is `bar` or more, else an upper bound."""
    references = refer(proofs), refer(weights), refer(desk)
    return _guided(position[0], position[1], bar, certainty, *references)
