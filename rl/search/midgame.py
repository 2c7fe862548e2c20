"""Principal variation search on the pattern network, compiled. `search` is the recursion.

A score is a value times UNIT, from the mover's view, discounted back to the root.
"""

from typing import NamedTuple

import numpy as np
from numba import float64, int64, uint64, void

from ..games.bitboard import ONE, count, lowest_bit, scramble
from ..games.othello_kernels import final_margin
from ..kernels.evaluator import SCRATCH, WEIGHTS, Scratch, Weights, logit, new_scratch
from ..kernels.simd import BORROWING, INLINED, INNER, Reference, refer, reference_type
from ..support import Bits, Floats, Ints, Positions
from ..support.compiled import kernel
from ..values.qfunction import QFunction
from . import tables
from .alphabeta import BIT, EVERY_MOVE, INFINITY, SCORE, TIE_BREAK, UNIT, RootMoves
from .clock import SearchClock, count_node
from .directions import legal_moves, play

STAGES = 65  # 0 to 64 empty squares, and as many depths
SMALLEST_TABLE = 12  # bits: 128 KB, which stays in the processor's cache
EVAL_CACHE_BITS = 15
NEAR_LEAVES = 3  # plies
ORDERING_MARGIN = UNIT // 32  # it only orders moves, so no score depends on it
HISTORY_RANGE = UNIT // 8  # a move's history ignores how far past this it was from a cutoff
REPLY_COST = UNIT // 10  # in ordering moves, what each reply that a move leaves counts against it
LATE_MOVE, REDUCE_FROM, REDUCTION = 2, 6, 2  # a place in the order, a depth, and plies
LEADS = 8  # ProbCut's margin depends on how large a lead one side has, in this many steps
# For each depth, the depth of ProbCut's shallow search: about half, with the same side last.
SHALLOW_DEPTHS = np.array([0 if d < 4 else d // 4 * 2 + d % 2 for d in range(STAGES)])


class ProbCutMargins(NamedTuple):
    """A score that is `deviation × threshold` outside the window is not searched further."""

    deviations: Floats  # (empties, LEADS): how far a deeper search tends to move a score
    thresholds: Floats  # (2, depth): for the static score, and for the shallow search; 0 is off


class SearchState(NamedTuple):
    """One thread's working memory."""

    board: Bits
    rewards: Ints  # by final margin; a negative margin counts from the end
    discounts: Floats  # by empties
    deviations: Floats  # this and the next are those of `ProbCutMargins`
    thresholds: Floats
    table: Ints  # the transposition table
    base_draft: Ints  # (1,): the draft of depth 0. Raising it makes every entry out of date.
    eval_cache: Ints  # (2 ** EVAL_CACHE_BITS, 3): positions just evaluated, and their scores
    history: Ints  # (empties, bit): the history heuristic, a running mean of each move's lead
    costs: Ints  # (bit,): what the replies to each move count against it, in `_one_ply`
    move_lists: Ints
    node_counter: Ints
    scratch: Scratch  # the evaluator's, with a slot for each number of empty squares


SEARCH_STATE = reference_type(
    SearchState,
    board=uint64,
    scratch=SCRATCH,
    discounts=float64[::1],
    **dict.fromkeys(["deviations", "thresholds"], float64[:, ::1]),
    **dict.fromkeys(["rewards", "base_draft", "costs", "node_counter"], int64[::1]),
    **dict.fromkeys(["table", "eval_cache", "history", "move_lists"], int64[:, ::1]),
)


class CompiledSearch:
    """One thread's search. It owns the memory, and calls the kernels below."""

    def __init__(self, q: QFunction, weights: Weights) -> None:
        self.q, self.game, self.clock = q, q.game, SearchClock()
        self.weights = weights
        margins = np.arange(-q.game.max_margin, q.game.max_margin + 1)
        self.state = SearchState(
            board=q.game.mask,
            rewards=(np.roll(q.rewards(margins), margins[0]) * UNIT).astype(np.int64),
            discounts=np.ones(STAGES),
            deviations=np.zeros((STAGES, LEADS)),
            thresholds=np.zeros((2, STAGES)),
            table=tables.new_table(SMALLEST_TABLE),
            base_draft=np.ones(1, np.int64),
            eval_cache=np.zeros((1 << EVAL_CACHE_BITS, 3), np.int64),
            history=np.zeros((STAGES, 64), np.int64),
            costs=np.zeros(64, np.int64),
            move_lists=tables.new_move_lists(),
            node_counter=self.clock.node_counter,
            scratch=new_scratch(STAGES, len(weights.offsets), weights.table.shape[1]),
        )

    def begin(
        self,
        empties: int = 0,
        probcut: ProbCutMargins | None = None,
        table_bits: int = 0,
        remember: bool = False,
    ) -> None:
        """Start on a root with this many empties. Earlier searches cannot change the result.

        With `remember` they can: their entries stay, each counting as one ply shallower than it
        was, so that old ones make way in time. Discounted scores hold for one root alone.
        """
        table_bits = min(max(table_bits, SMALLEST_TABLE), tables.LARGEST_TABLE)
        if len(self.state.table) != 1 << table_bits:
            self.state = self.state._replace(table=tables.new_table(table_bits))
        state = self.state
        state.history[:] = 0
        if self.q.gamma < 1:
            state.discounts[:] = self.q.gamma ** (empties - 1 - np.arange(STAGES)).clip(0)
        if probcut is not None:
            state.deviations[:] = probcut.deviations * state.discounts[:, None]
        state.thresholds[:] = 0 if probcut is None else probcut.thresholds
        state.base_draft[0] += 1 if remember and self.q.gamma == 1 else STAGES

    def widen_margins(self, factor: float) -> None:
        """Prune less from now on, and forget what was found with the narrower margins."""
        self.state.thresholds[:] *= factor
        self.state.base_draft[0] += STAGES

    def score_all(self, root: RootMoves, depth: int) -> None:
        self.deepen(root, depth, EVERY_MOVE)

    def deepen(self, root: RootMoves, depth: int, also: int = 0) -> None:
        root.depth, exact = depth, np.uint64(root.multi_pv | also)
        _search_root(root.mover, root.opponent, depth, exact, root.rows, self.weights, self.state)

    def state_values(self, positions: Positions, depth: int = 0) -> Floats:
        """The value of each of these positions to its mover, looking this far ahead."""
        scores = np.zeros(len(positions), np.int64)
        _search_positions(positions.copy(), depth, scores, self.weights, self.state)
        return scores / UNIT


@kernel(**INLINED)
def tanh(x: float) -> float:
    """A Padé approximant: right to 0.00001, and much faster than the library's."""
    x = max(-6.29, min(x, 6.29))  # from there on it would pass 1
    square = x * x
    above = 34459425 + square * (4729725 + square * (135135 + square * (990 + square)))
    below = 34459425 + square * (16216200 + square * (945945 + square * (13860 + square * 45)))
    return x * above / below


@kernel(**INNER)
def evaluate(
    mover: Bits, opponent: Bits, weights: Reference[Weights], state: Reference[SearchState]
) -> int:
    """The static score, without looking ahead. As in training, a forced pass is made first."""
    board, cache = state[0].board, state[0].eval_cache
    empties = count(board & ~(mover | opponent))
    slot = scramble(mover, opponent) >> (64 - EVAL_CACHE_BITS)
    if cache[slot, 0] != np.int64(mover) or cache[slot, 1] != np.int64(opponent):
        count_node(state[0].node_counter)
        moves, replies = legal_moves(mover, opponent, board), legal_moves(opponent, mover, board)
        if not moves | replies:
            reward = state[0].rewards[final_margin(mover, opponent, board)]
            return int(state[0].discounts[empties] * reward)
        planes = (mover, opponent, moves, replies) if moves else (opponent, mover, replies, moves)
        value = tanh(logit(weights, planes, state[0].scratch, empties))
        cache[slot, 0], cache[slot, 1] = np.int64(mover), np.int64(opponent)
        cache[slot, 2] = int(value * (UNIT if moves else -UNIT))
    return int(state[0].discounts[empties] * cache[slot, 2])


@kernel(**INLINED)
def _one_ply(
    mover: Bits,
    opponent: Bits,
    moves: Bits,
    beta: int,
    fastest_first: bool,
    weights: Reference[Weights],
    state: Reference[SearchState],
) -> tuple[int, int]:
    """(score, bit) of the best move at depth 1, or of the first one that reaches `beta`.

    Moves are tried in the order of their history. `fastest_first` also prefers those that leave few
    replies, because a deeper search of such a move has less to look at.
    """
    board, history, costs = state[0].board, state[0].history, state[0].costs
    empties, rest = count(board & ~(mover | opponent)), moves
    while fastest_first and rest:
        child = play(mover, opponent, lowest_bit(rest))
        costs[lowest_bit(rest)] = REPLY_COST * count(legal_moves(child[0], child[1], board))
        rest &= rest - ONE

    best, best_bit = -INFINITY, 0
    while moves and best < beta:
        likeliest, rest = -1 << 62, moves
        while rest:
            bit, rest = lowest_bit(rest), rest & (rest - ONE)
            promise = history[empties, bit] - fastest_first * costs[bit]
            likeliest = max(likeliest, promise * 64 + bit)
        bit = likeliest & 63
        moves ^= ONE << bit
        child = play(mover, opponent, bit)
        score = -evaluate(child[0], child[1], weights, state)
        lead = max(-HISTORY_RANGE, min(score - beta, HISTORY_RANGE)) if beta < UNIT else score
        history[empties, bit] += (lead - history[empties, bit]) >> 2
        if score > best:
            best, best_bit = score, bit
    return best, best_bit


@kernel(**INLINED)
def _order_moves(
    mover: Bits,
    opponent: Bits,
    first_bit: int,
    by_score: bool,
    weights: Reference[Weights],
    state: Reference[SearchState],
) -> None:
    """Fill this position's move list: `first_bit`, then the rest, by static score if asked."""
    board = state[0].board
    moves, empties = legal_moves(mover, opponent, board), count(board & ~(mover | opponent))
    for index in range(count(moves)):
        bit, rank = lowest_bit(moves), 0
        moves &= moves - ONE
        if bit == first_bit:
            rank = -INFINITY
        elif by_score:
            child = play(mover, opponent, bit)
            rank = evaluate(child[0], child[1], weights, state)
        tables.insert_move(state[0].move_lists, empties, index, rank, bit)


@kernel(int64(uint64, uint64, int64, int64, int64, WEIGHTS, SEARCH_STATE), **INNER)
def search(
    mover: Bits,
    opponent: Bits,
    depth: int,
    alpha: int,
    beta: int,
    weights: Reference[Weights],
    state: Reference[SearchState],
) -> int:
    """The score if it lies between `alpha` and `beta`, else a bound on it."""
    # 1. A leaf, a pass (which uses no depth), or the end of the game.
    if depth == 0:
        return evaluate(mover, opponent, weights, state)
    board, table, thresholds = state[0].board, state[0].table, state[0].thresholds
    moves, empties = legal_moves(mover, opponent, board), count(board & ~(mover | opponent))
    if not moves:
        if legal_moves(opponent, mover, board):
            return -search(opponent, mover, depth, -beta, -alpha, weights, state)
        return evaluate(mover, opponent, weights, state)

    # 2. Futility pruning: stop if the static score is far outside a null window.
    selective, null_window = thresholds[0, depth] > 0, beta == alpha + 1
    deviation, static = 0.0, 0
    if selective and null_window:
        static = evaluate(mover, opponent, weights, state)
        # Scores move most near 0, so the lead is the smallest between the static score and `beta`.
        lead = min(abs(static), abs(beta)) if (static > 0) == (beta > 0) else 0
        deviation = state[0].deviations[empties, min(lead * LEADS // UNIT, LEADS - 1)]
        margin = int(deviation * thresholds[0, depth])
        if static - margin >= beta:
            return static - margin
        if static + margin <= alpha:
            return static + margin
    if depth == 1:
        return _one_ply(mover, opponent, moves, beta, False, weights, state)[0]

    # 3. Transposition table: an earlier search may have the answer, or a move to try first.
    base_draft = state[0].base_draft[0]
    lower, upper, first_bit = tables.probe_table(
        table, mover, opponent, base_draft + depth, base_draft
    )
    if lower >= beta or lower == upper:
        return lower
    if upper <= alpha:
        return upper

    # 4. ProbCut: stop if a shallow search is far outside the window too, on the same side.
    if selective and null_window and SHALLOW_DEPTHS[depth]:
        margin = int(deviation * thresholds[1, depth])
        bound = beta + margin if static >= beta else beta - margin
        shallow = search(mover, opponent, SHALLOW_DEPTHS[depth], bound - 1, bound, weights, state)
        if (shallow >= bound) == (static >= beta):
            return beta if static >= beta else alpha

    # 5. Near the leaves, sorting the moves is most of the work. Skip it if all are likely to fail
    # low. Otherwise start with the first move that looks good enough for a cutoff.
    sort = True
    if null_window and depth <= NEAR_LEAVES and first_bit == tables.NO_BIT:
        sort = evaluate(mover, opponent, weights, state) + ORDERING_MARGIN >= beta
        if sort:
            enough = beta + ORDERING_MARGIN
            first_bit = _one_ply(mover, opponent, moves, enough, True, weights, state)[1]

    # 6. Search the first move with the whole window, and the others with a null window. A move
    # that proves better is searched again. The others are sorted only if the first is no cutoff.
    # A selective search first tries a late move at less depth (late move reductions).
    reduce = selective and REDUCE_FROM <= depth < empties
    best, best_bit, move_lists = -INFINITY, first_bit, state[0].move_lists
    move_lists[empties, 0] = first_bit
    for index in range(count(moves)):
        if index == (0 if first_bit == tables.NO_BIT else 1):
            _order_moves(mover, opponent, first_bit, sort, weights, state)
        bit, low = move_lists[empties, index] & 63, max(alpha, best)
        child, high = play(mover, opponent, bit), low + 1 if index else beta
        score = INFINITY
        if reduce and index >= LATE_MOVE:
            score = -search(child[0], child[1], depth - 1 - REDUCTION, -high, -low, weights, state)
        if score > low:
            score = -search(child[0], child[1], depth - 1, -high, -low, weights, state)
        if high <= score < beta:
            score = -search(child[0], child[1], depth - 1, -beta, -low, weights, state)
        best, best_bit = max(best, score), bit if score > low else best_bit
        if best >= beta:
            break

    # 7. Store the bounds and the best move.
    lower, upper = (best if best > alpha else -INFINITY), (best if best < beta else INFINITY)
    tables.store_entry(table, mover, opponent, base_draft + depth, lower, upper, best_bit)
    return best


@kernel(
    void(uint64, uint64, int64, uint64, int64[:, ::1], WEIGHTS.dtype, SEARCH_STATE.dtype),
    **BORROWING,
)
def _search_root(
    mover: Bits,
    opponent: Bits,
    depth: int,
    multi_pv: Bits,
    rows: Ints,
    own_weights: Weights,
    own_state: SearchState,
) -> None:
    """What `RootMoves.score_moves` does, without a return to Python for each move."""
    weights, state = refer(own_weights), refer(own_state)
    for row in range(len(rows)):
        bit, tie_break = rows[row, BIT], rows[row, TIE_BREAK]
        child = play(mover, opponent, bit)
        to_beat = rows[0, SCORE] - (tie_break < rows[0, TIE_BREAK]) if row else -INFINITY
        alpha, score = -INFINITY if multi_pv >> bit & ONE else to_beat, INFINITY
        if alpha > -INFINITY:
            score = -search(child[0], child[1], depth - 1, -alpha - 1, -alpha, weights, state)
        if score > alpha:
            score = -search(child[0], child[1], depth - 1, -INFINITY, -alpha, weights, state)
        rows[row, SCORE] = score
        if score > to_beat:
            for later in range(row, 0, -1):
                for column in range(3):
                    rows[later, column] = rows[later - 1, column]
            rows[0, BIT], rows[0, TIE_BREAK], rows[0, SCORE] = bit, tie_break, score


@kernel(void(uint64[:, ::1], int64, int64[::1], WEIGHTS.dtype, SEARCH_STATE.dtype), **BORROWING)
def _search_positions(
    positions: Positions, depth: int, scores: Ints, own_weights: Weights, own_state: SearchState
) -> None:
    """Fill in each position's score."""
    weights, state = refer(own_weights), refer(own_state)
    for index in range(len(positions)):
        mover, opponent = positions[index, 0], positions[index, 1]
        scores[index] = search(mover, opponent, depth, -INFINITY, INFINITY, weights, state)
