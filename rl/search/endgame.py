"""The exact solver, compiled. `_search` is the recursion: read it first.

A search asks only whether the mover's final margin is at least `beta`. It returns a lower bound of
`beta` or more if so, and an upper bound below `beta` if not. Learned values may guide the order of
the moves, which changes the time and never the answer.
"""

from typing import NamedTuple

import numpy as np
from numba import boolean, float64, int64, uint64, void

from ..games import Game, swap, transform
from ..games.bitboard import NONE, ONE, count, lowest_bit
from ..games.othello_kernels import INNER_COLUMNS, final_margin
from ..kernels.evaluator import WEIGHTS, Weights
from ..kernels.simd import BORROWING, INLINED, INNER, Reference, placeholder, refer, reference_type
from ..support import Bits, Floats, Ints, Positions
from ..support.compiled import kernel
from .alphabeta import INFINITY, SCORE, UNIT, RootMoves
from .clock import SearchClock, count_node
from .directions import flips, legal_moves, play
from .discs import disc_table, in_discs
from .midgame import SEARCH_STATE, CompiledSearch, SearchState, search
from .tables import (
    LARGEST_TABLE,
    NO_BIT,
    insert_move,
    new_move_lists,
    new_table,
    probe_table,
    store_entry,
)

LAST_SQUARES = 6  # empties; from here on, `search_last_squares` takes over
SMALL_TABLE_EMPTIES = 9  # up to here, positions go in a table that fits the processor's cache

# These only order moves. They were tuned by counting nodes on endings of both boards.
GUIDED_EMPTIES = 13  # with fewer, a learned value costs more than it saves
SORT_DEPTH_FROM, EMPTIES_A_PLY = 14, 3  # the guide searches a ply deeper for every 3 empties more
SAFE_LEAD = 6  # discs above `beta`; a larger lead hardly makes a cutoff more likely
DISC_WEIGHT, SPARE_DISC_WEIGHT, MOBILITY_WEIGHT = 16, 4, 6

ALL = ~NONE
NOT_FIRST_COLUMN, NOT_LAST_COLUMN = np.uint64(0xFEFEFEFEFEFEFEFE), np.uint64(0x7F7F7F7F7F7F7F7F)


def _quadrant(bit: int, half: int) -> int:
    corner = 8 * half * (bit // 8 >= half) + half * (bit % 8 >= half)
    return sum(((1 << half) - 1) << (8 * row + corner) for row in range(half))


# QUADRANTS[size // 2, bit] is the quarter of the board that the bit lies in.
QUADRANTS = np.array([[_quadrant(bit, half) for bit in range(64)] for half in range(5)], np.uint64)


class SolverState(NamedTuple):
    """One thread's working memory."""

    board: Bits
    corners: Bits
    table: Ints  # the transposition table
    small_table: Ints
    move_lists: Ints
    discs: Floats  # (empties, values from -1 to 1): the margin for a guide's value; empty if none
    node_counter: Ints


SOLVER_STATE = reference_type(
    SolverState,
    **dict.fromkeys(["board", "corners"], uint64),
    **dict.fromkeys(["table", "small_table", "move_lists"], int64[:, ::1]),
    discs=float64[:, ::1],
    node_counter=int64[::1],
)


SMALL_TABLE = 13  # bits: 256 KB
SYMMETRIC_FROM = 24  # empties; with fewer, hardly any position is its own mirror image
NO_GUIDE = placeholder(WEIGHTS), placeholder(SEARCH_STATE)


class EndgameSolver:
    """One thread's solver. Exact scores stay true, so it keeps its tables between positions.

    With a `guide`, a search on learned values orders the moves far from the end.
    """

    def __init__(self, game: Game, clock: SearchClock, guide: CompiledSearch | None = None) -> None:
        self.game, self.clock, self.guide = game, clock, guide
        self.state = SolverState(
            board=game.mask,
            corners=game.bits[[0, game.size - 1, -game.size, -1]].sum(),
            table=new_table(SMALL_TABLE),
            small_table=new_table(SMALL_TABLE),
            move_lists=new_move_lists(),
            discs=np.zeros((0, 0)),
            node_counter=clock.node_counter,
        )
        self._discs = disc_table(guide.q, np.linspace(-1, 1, 1025)) if guide else None

    def solve_many(self, positions: Positions, with_moves: bool) -> tuple[Ints, Ints]:
        """Each mover's final margin, and if asked, the first move that keeps it. Uses no guide."""
        self._grow_table(int(self.game.empties(positions).max(initial=0)))
        scores, bits = np.zeros((2, len(positions)), np.int64)
        solve_positions(positions, with_moves, scores, bits, self.state, *NO_GUIDE)
        return scores, bits // 8 * self.game.size + bits % 8

    def solve(self, position: Positions) -> tuple[int, int]:
        """The mover's final margin, and the first move in reading order that keeps it."""
        if self.guide is None:
            scores, moves = self.solve_many(position[None].copy(), with_moves=True)
            return int(scores[0]), int(moves[0])
        root = RootMoves(self.game, position)
        present = len(self.guide.state.table).bit_length() - 1  # a new table takes time to clear
        self.guide.begin(table_bits=max(root.empties - 8, present))
        for depth in range(2, root.empties // 3 + 1, 2):
            self.guide.score_all(root, depth)
        root.sort()
        self.score_moves(root)
        return int(root.rows[0, SCORE]), root.best

    def score_moves(self, root: RootMoves) -> None:
        """Replace the scores of a search with exact final margins."""
        children, guide = _children(root), self.guide
        if guide is None:
            root.score_moves(lambda row, _: -int(self.solve_many(children[[row]], False)[0][0]))
            return
        self._grow_table(root.empties)
        memory = self.state._replace(discs=self._discs), guide.weights, guide.state  # type: ignore[arg-type]
        values = root.rows[None, :, SCORE] / UNIT
        guesses = in_discs(guide.q, root.position[None], values, root.depth)[0]
        root.rows[:, SCORE] = 2 * np.rint(guesses / 2)  # final margins are even
        solved: dict[tuple[int, ...], int] = {}  # moves that lead to mirror images score the same

        def score(row: int, alpha: int) -> int:
            key = self._canonical(children[row]) if root.empties >= SYMMETRIC_FROM else (row,)
            if key in solved:
                return solved[key]
            lower, upper = -self.game.squares, self.game.squares
            guess = alpha + 1 if alpha > -INFINITY else int(root.rows[row, SCORE])
            while max(lower, alpha) < upper:  # MTD(f): each bound is the next guess
                beta = min(max(guess, lower + 1), upper)
                guess = -null_window_search(children[row, 0], children[row, 1], 1 - beta, *memory)
                lower, upper = (guess, upper) if guess >= beta else (lower, guess)
            if lower == upper:
                solved[key] = upper
            return upper

        root.score_moves(score)

    def _grow_table(self, empties: int) -> None:
        bits = min(empties - 3, LARGEST_TABLE)
        if len(self.state.table) < 2**bits:
            self.state = self.state._replace(table=new_table(bits))

    def _canonical(self, position: Positions) -> tuple[int, ...]:
        """The same for a position and all its rotations and reflections."""
        images = transform(self.game, np.tile(position, (8, 1)), np.arange(8))
        return min(map(tuple, images.tolist()))


def _children(root: RootMoves) -> Positions:
    """The position after each move, from the opponent's view even if the opponent must pass."""
    step = root.after_moves()
    return np.where(step.signs[:, None] > 0, swap(step.positions), step.positions)


# Stable discs can never be flipped, so they put a ceiling on the other side's score.


@kernel(**INLINED)
def _lines_through(squares: Bits, shift: int, upward: Bits, downward: Bits) -> Bits:
    """These squares spread both ways along one direction. The masks keep them from wrapping."""
    up = down = squares
    for _ in range(3):  # strides of 1, 2 and 4 cross the board
        up |= upward & (up << shift)
        down |= downward & (down >> shift)
        upward &= upward << shift
        downward &= downward >> shift
        shift *= 2
    return up | down


@kernel(**INNER)
def stable_discs(own: Bits, other: Bits, board: Bits) -> Bits:
    """Those of `own` whose four lines are each full, or held by a wall or a stable neighbour."""
    empty = board & ~(own | other)
    sides = ~(INNER_COLUMNS & (board >> 1))
    ends = ~((board << 8) & (board >> 8))
    row = sides | ~_lines_through(empty, 1, NOT_FIRST_COLUMN, NOT_LAST_COLUMN)
    column = ends | ~_lines_through(empty, 8, ALL, ALL)
    falling = sides | ends | ~_lines_through(empty, 9, NOT_FIRST_COLUMN, NOT_LAST_COLUMN)
    rising = sides | ends | ~_lines_through(empty, 7, NOT_LAST_COLUMN, NOT_FIRST_COLUMN)
    stable = NONE
    while True:
        held = own & (row | stable << 1 | stable >> 1) & (column | stable << 8 | stable >> 8)
        held &= (falling | stable << 9 | stable >> 9) & (rising | stable << 7 | stable >> 7)
        if held == stable:
            return stable
        stable = held


@kernel(**INLINED)
def score_ceiling(mover: Bits, opponent: Bits, board: Bits, beta: int) -> int:
    """A margin that the mover cannot exceed. It is worked out only if it may be below `beta`."""
    squares = count(board)
    if squares - 2 * count(opponent) + 8 >= beta:
        return squares
    return squares - 2 * count(stable_discs(opponent, mover, board))


# In the last few squares, a transposition table and sorting would cost more than they save. Moves
# are ordered only by parity: those in a quadrant with an odd number of empty squares come first.


@kernel(**INLINED)
def _last_square(mover: Bits, opponent: Bits, board: Bits, bit: int, beta: int) -> int:
    margin = 2 * count(mover) - count(board)  # if the opponent gets the square and flips nothing
    flipped = count(flips(mover, opponent, bit))
    if flipped:
        return margin + 2 + 2 * flipped
    unplayed = margin + 2 if margin >= 0 else margin
    if unplayed < beta:
        return unplayed
    flipped = count(flips(opponent, mover, bit))
    return margin - 2 * flipped if flipped else unplayed


@kernel(**INLINED)
def _last_two(mover: Bits, opponent: Bits, board: Bits, beta: int) -> int:
    empty = board & ~(mover | opponent)
    here, there, sign = lowest_bit(empty), lowest_bit(empty & (empty - ONE)), 1
    for _ in range(2):  # the mover, and after a pass the opponent
        best = -INFINITY
        for _ in range(2):
            flipped = flips(mover, opponent, here)
            if flipped:
                played = mover | flipped | (ONE << here)
                best = max(best, -_last_square(opponent ^ flipped, played, board, there, 1 - beta))
                if best >= beta:
                    break
            here, there = there, here
        if best > -INFINITY:
            return sign * best
        mover, opponent, beta, sign = opponent, mover, 1 - beta, -sign
    return final_margin(mover, opponent, board)


@kernel(int64(uint64, uint64, uint64, uint64, int64), **INNER)
def search_last_squares(mover: Bits, opponent: Bits, board: Bits, odd: Bits, beta: int) -> int:
    """`odd` is `odd_quadrants`: there, the mover may hope to get the last move."""
    moves = legal_moves(mover, opponent, board)
    if not moves:
        if legal_moves(opponent, mover, board):
            return -search_last_squares(opponent, mover, board, odd, 1 - beta)
        return final_margin(mover, opponent, board)
    empties, half = count(board & ~(mover | opponent)), np.uint64(count(board & np.uint64(0x55)))
    best = -INFINITY
    while moves and best < beta:
        bit = lowest_bit(moves & odd if moves & odd else moves)
        child = play(mover, opponent, bit)
        if empties == 3:
            score = -_last_two(child[0], child[1], board, 1 - beta)
        else:
            score = -search_last_squares(
                child[0], child[1], board, odd ^ QUADRANTS[half, bit & 63], 1 - beta
            )
        best = max(best, score)
        moves ^= ONE << bit
    return best


@kernel(**INLINED)
def odd_quadrants(empty: Bits, board: Bits) -> Bits:
    """The quarters of the board that have an odd number of empty squares."""
    half, odd = np.uint64(count(board & np.uint64(0x55))), NONE
    for corner in (0, 7, 56, 63):
        odd |= QUADRANTS[half, corner] * np.uint64(count(empty & QUADRANTS[half, corner]) & 1)
    return odd


# The rest is the search itself, and how it orders its moves.


@kernel(**INLINED)
def _mobility(mover: Bits, opponent: Bits, board: Bits, corners: Bits) -> int:
    """The mover's mobility and potential mobility, with more weight on the corners."""
    moves = legal_moves(mover, opponent, board)
    inner = opponent & INNER_COLUMNS
    wide = opponent | (inner << 1) | (inner >> 1)
    frontier = (wide | (wide << 8) | (wide >> 8)) & board & ~(mover | opponent)
    at_corners = 4 * count(moves & corners) - 3 * count(opponent & corners)
    return 4 * count(moves) + at_corners + count(frontier)


@kernel(**INNER)
def _guides_rank(
    child: tuple[Bits, Bits],
    empties: int,
    beta: int,
    discs: Floats,
    weights: Reference[Weights],
    guide: Reference[SearchState],
) -> int:
    """Lower for a move that a shallow search expects to reach `beta` more surely."""
    depth = max(0, (empties - SORT_DEPTH_FROM) // EMPTIES_A_PLY)
    score = -search(child[0], child[1], depth, -INFINITY, INFINITY, weights, guide)
    spare = discs[empties, (UNIT + score) * (discs.shape[1] - 1) // (2 * UNIT)] - beta - SAFE_LEAD
    return -int(spare * (SPARE_DISC_WEIGHT if spare > 0 else DISC_WEIGHT))


@kernel(int64(uint64, uint64, int64, SOLVER_STATE, WEIGHTS, SEARCH_STATE), **INNER)
def _search(
    mover: Bits,
    opponent: Bits,
    beta: int,
    state: Reference[SolverState],
    weights: Reference[Weights],
    guide: Reference[SearchState],
) -> int:
    board, corners, table, small_table, move_lists, discs, node_counter = state[0]
    count_node(node_counter)

    # 1. Stability cutoff: the opponent's stable discs may already put `beta` out of reach.
    ceiling = score_ceiling(mover, opponent, board, beta)
    if ceiling < beta:
        return ceiling

    # 2. The last few squares, a pass, or the end of the game.
    empty = board & ~(mover | opponent)
    empties, odd = count(empty), odd_quadrants(empty, board)
    if empties <= LAST_SQUARES:
        return search_last_squares(mover, opponent, board, odd, beta)
    moves = legal_moves(mover, opponent, board)
    if not moves:
        if legal_moves(opponent, mover, board):
            return -_search(opponent, mover, 1 - beta, state, weights, guide)
        return final_margin(mover, opponent, board)

    # 3. Transposition table: an earlier search may have the answer, or a move to try first.
    table = small_table if empties <= SMALL_TABLE_EMPTIES else table
    lower, upper, first_bit = probe_table(table, mover, opponent, empties, 0)
    if lower >= beta:
        return lower
    if upper < beta:
        return upper

    # 4. Enhanced transposition cutoff: the table may show that some move is good enough.
    guided = empties >= GUIDED_EMPTIES and len(discs) > 0
    rest = moves if guided else NONE
    while rest:
        child = play(mover, opponent, lowest_bit(rest))
        assured = -probe_table(table, child[0], child[1], empties - 1, 0)[1]
        if assured >= beta:
            return assured
        rest &= rest - ONE

    # 5. Try the table's move. If it is no cutoff, sort the others fastest first: those that leave
    # the opponent least mobility, and that the guide or the parity favours.
    best, move_lists[empties, 0] = -INFINITY, first_bit
    for index in range(count(moves)):
        if index == (0 if first_bit == NO_BIT else 1):
            rest = moves ^ (ONE << first_bit) if index else moves
            move_lists[empties, 0] = -INFINITY * 64  # so that nothing sorts before a tried move
            for length in range(index, count(moves)):
                bit = lowest_bit(rest)
                rest &= rest - ONE
                child = play(mover, opponent, bit)
                rank = _mobility(child[0], child[1], board, corners)
                if guided:
                    rank *= MOBILITY_WEIGHT
                    rank += _guides_rank(child, empties, beta, discs, weights, guide)
                elif odd >> bit & ONE:
                    rank -= 2
                insert_move(move_lists, empties, length, rank, bit)
        bit = move_lists[empties, index] & 63
        child = play(mover, opponent, bit)
        score = -_search(child[0], child[1], 1 - beta, state, weights, guide)
        if score >= beta:
            store_entry(table, mover, opponent, empties, score, upper, bit)
            return score
        best = max(best, score)
    store_entry(table, mover, opponent, empties, lower, best, first_bit)
    return best


MEMORY = SOLVER_STATE.dtype, WEIGHTS.dtype, SEARCH_STATE.dtype


@kernel(int64(uint64, uint64, int64, *MEMORY), **BORROWING)
def null_window_search(
    mover: Bits, opponent: Bits, beta: int, state: SolverState, weights: Weights, guide: SearchState
) -> int:
    """The way in from Python. Without `state.discs`, `weights` and `guide` are not read."""
    return _search(mover, opponent, beta, refer(state), refer(weights), refer(guide))


@kernel(void(uint64[:, ::1], boolean, int64[::1], int64[::1], *MEMORY), **BORROWING)
def solve_positions(
    positions: Positions,
    with_moves: bool,
    scores: Ints,
    bits: Ints,
    own_state: SolverState,
    own_weights: Weights,
    own_guide: SearchState,
) -> None:
    """Fill in each mover's final margin, and the first move in reading order that keeps it."""
    state, weights, guide = refer(own_state), refer(own_weights), refer(own_guide)
    for index in range(len(positions)):
        mover, opponent = positions[index, 0], positions[index, 1]
        lower, upper, score = -INFINITY, INFINITY, 0
        while lower < upper:  # MTD(f)
            beta = max(score, lower + 1)
            score = _search(mover, opponent, beta, state, weights, guide)
            lower, upper = (score, upper) if score >= beta else (lower, score)
        scores[index] = score
        moves = legal_moves(mover, opponent, own_state.board) if with_moves else NONE
        while moves:
            bits[index] = lowest_bit(moves)
            moves &= moves - ONE
            child = play(mover, opponent, bits[index])
            if moves and -_search(child[0], child[1], 1 - score, state, weights, guide) >= score:
                break
