"""The solver far from the end, where the learned values choose which move to try first."""

from numba import int64, uint64

from ..arrays import Bits
from ..compiled import kernel
from ..games.bitboard import ONE, count, lowest_bit
from ..games.othello import final_margin
from ..values.fixed_point import WEIGHTS, Weights
from ..values.references import BORROWING, INLINED, INNER, Reference, refer
from .directions import legal_moves, play
from .endgame import PROOFS, Proofs, freedom, unguided
from .midgame import DESK, Desk, search
from .root import INFINITY, UNIT
from .stability import score_ceiling
from .transpositions import NO_MOVE, enqueue, recall, remember

# These only order moves. They were tuned by counting steps on endings of both boards.
GUIDED = 13  # empties; with fewer, a value costs more than it saves
LOOKING_FROM, EMPTIES_A_PLY = 14, 3  # how deep the search is that judges each move
AMPLE = 6  # discs past the bar; beyond this a better move is hardly more likely to reach it
A_DISC, A_SPARE_DISC, A_FREEDOM = 16, 4, 6  # what each is worth in a move's rank


@kernel(**INLINED)
def _queue_moves(
    mover: Bits,
    opponent: Bits,
    first_bit: int,
    bar: int,
    proofs: Reference[Proofs],
    weights: Reference[Weights],
    desk: Reference[Desk],
) -> None:
    """List the moves after `first_bit`: those lead that should reach the bar, and cheaply."""
    board, corners, discs = proofs[0].board, proofs[0].corners, proofs[0].discs
    moves, empties = legal_moves(mover, opponent, board), count(board & ~(mover | opponent))
    depth = max(0, (empties - LOOKING_FROM) // EMPTIES_A_PLY)
    for index in range(count(moves)):
        bit, rank = lowest_bit(moves), -INFINITY
        moves &= moves - ONE
        if bit != first_bit:
            replier, waiter = play(mover, opponent, bit)
            score = -search(replier, waiter, depth, -INFINITY, INFINITY, weights, desk)
            spare = (
                discs[empties, (UNIT + score) * (discs.shape[1] - 1) // (2 * UNIT)] - bar - AMPLE
            )
            rank = A_FREEDOM * freedom(replier, waiter, board, corners)
            rank -= int(spare * (A_SPARE_DISC if spare > 0 else A_DISC))
        enqueue(proofs[0].queues, empties, index, rank, bit)


@kernel(int64(uint64, uint64, int64, PROOFS, WEIGHTS, DESK), **INNER)
def _guided(
    mover: Bits,
    opponent: Bits,
    bar: int,
    proofs: Reference[Proofs],
    weights: Reference[Weights],
    desk: Reference[Desk],
) -> int:
    board, table, queues = proofs[0].board, proofs[0].table, proofs[0].queues
    moves, empties = legal_moves(mover, opponent, board), count(board & ~(mover | opponent))
    if empties < GUIDED:
        return unguided(mover, opponent, bar, proofs)
    if not moves:
        if legal_moves(opponent, mover, board):
            return -_guided(opponent, mover, 1 - bar, proofs, weights, desk)
        return final_margin(mover, opponent, board)
    ceiling = score_ceiling(mover, opponent, board, bar)
    if ceiling < bar:
        return ceiling

    lower, upper, first_bit = recall(table, mover, opponent, empties, 0)
    if lower >= bar:
        return lower
    if upper < bar:
        return upper
    rest = moves
    while rest:  # a move may lead to a position that is already known to be good enough
        replier, waiter = play(mover, opponent, lowest_bit(rest))
        assured = -recall(table, replier, waiter, empties - 1, 0)[1]
        if assured >= bar:
            return assured
        rest &= rest - ONE

    best = -INFINITY
    queues[empties, 0] = first_bit
    for index in range(count(moves)):
        if index == (0 if first_bit == NO_MOVE else 1):
            _queue_moves(mover, opponent, first_bit, bar, proofs, weights, desk)
        bit = queues[empties, index] & 63
        replier, waiter = play(mover, opponent, bit)
        score = -_guided(replier, waiter, 1 - bar, proofs, weights, desk)
        if score >= bar:
            remember(table, mover, opponent, empties, score, upper, bit)
            return score
        best = max(best, score)
    remember(table, mover, opponent, empties, lower, best, first_bit)
    return best


@kernel(int64(uint64, uint64, int64, PROOFS.dtype, WEIGHTS.dtype, DESK.dtype), **BORROWING)
def probe(
    mover: Bits, opponent: Bits, bar: int, proofs: Proofs, weights: Weights, desk: Desk
) -> int:
    """A lower bound on the mover's final margin if that is `bar` or more, else an upper bound."""
    return _guided(mover, opponent, bar, refer(proofs), refer(weights), refer(desk))
