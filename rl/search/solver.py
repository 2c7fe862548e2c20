"""One thread's exact solver. It owns the memory, and calls the kernels in `endgame.py`."""

import numpy as np

from ..games import Game
from ..games.base import swap
from ..games.symmetry import transform
from ..kernels.evaluator import WEIGHTS
from ..kernels.simd import placeholder
from ..records.notation import square_name
from ..support.arrays import Ints, Positions
from ..support.progress import Job
from .alphabeta import INFINITY, SCORE, UNIT, RootMoves
from .clock import SearchClock
from .discs import disc_table, in_discs
from .endgame import SolverState, null_window_search, solve_positions
from .midgame import SEARCH_STATE, CompiledSearch
from .tables import LARGEST_TABLE, new_move_lists, new_table

SMALL_TABLE = 13  # bits: 256 KB
SYMMETRIC_FROM = 24  # empties; with fewer, hardly any position is its own mirror image
NO_GUIDE = placeholder(WEIGHTS), placeholder(SEARCH_STATE)


class EndgameSolver:
    """Exact scores stay true, so it keeps its tables from one position to the next.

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

    def solve(self, position: Positions, job: Job) -> tuple[int, int]:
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
        self.score_moves(root, job)
        return int(root.rows[0, SCORE]), root.best

    def score_moves(self, root: RootMoves, job: Job | None = None) -> None:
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
        moves = root.moves.tolist()
        solved: dict[tuple[int, ...], int] = {}  # moves that lead to mirror images score the same

        def score(row: int, alpha: int) -> int:
            key = self._canonical(children[row]) if root.empties >= SYMMETRIC_FROM else (row,)
            if key in solved:
                return solved[key]
            lower, upper = -self.game.squares, self.game.squares
            guess = alpha + 1 if alpha > -INFINITY else int(root.rows[row, SCORE])
            while max(lower, alpha) < upper:  # MTD(f): each bound is the next guess
                if job:
                    job.note = self._progress(root, row, moves[row], lower, upper)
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

    def _progress(self, root: RootMoves, row: int, move: int, lower: int, upper: int) -> str:
        trying = f"move {row + 1} of {len(root.rows)}, {square_name(self.game, move)}"
        if not row:
            return f"{trying}, scores from {lower:+} to {upper:+}"
        return f"{trying}; {square_name(self.game, root.best)} scores {root.rows[0, SCORE]:+}"


def _children(root: RootMoves) -> Positions:
    """The position after each move, from the opponent's view even if the opponent must pass."""
    step = root.after_moves()
    return np.where(step.signs[:, None] > 0, swap(step.positions), step.positions)
