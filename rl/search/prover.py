"""One thread's exact solver: its memory, and the calls into the kernels."""

from typing import TYPE_CHECKING

import numpy as np

from ..arrays import Ints, Positions
from ..games import Game
from ..games.base import swap
from ..games.symmetry import transform
from ..jobs import Job
from ..records.notation import square_name
from ..values.discs import disc_table, in_discs
from . import endgame
from .endgame import Proofs
from .meter import Meter
from .root import INFINITY, SCORE, UNIT, Root
from .transpositions import LARGEST_TABLE, new_table

if TYPE_CHECKING:
    from .thinker import Thinker

NEAR_TABLE = 13  # bits: 256 KB
SYMMETRIC_FROM = 24  # empties; with fewer, hardly a position is its own mirror image


class Prover:
    """What it has proved stays true, so it keeps its tables from one position to the next."""

    def __init__(self, game: Game, meter: Meter) -> None:
        self.game, size = game, game.size
        self.meter = meter  # the kernels have only its address, which would not keep it alive
        self.proofs = Proofs(
            board=game.mask,
            corners=game.bits[[0, size - 1, -size, -1]].sum(),
            table=new_table(NEAR_TABLE),
            near_table=new_table(NEAR_TABLE),
            queues=np.zeros((65, 64), np.int64),
            discs=np.zeros((0, 0)),
            dial=meter.dial,
        )

    def solve_many(self, positions: Positions, with_moves: bool) -> tuple[Ints, Ints]:
        """Each mover's final margin, and if asked for, the first move that keeps it."""
        self._make_room(int(self.game.empties(positions).max(initial=0)))
        scores, bits = np.zeros((2, len(positions)), np.int64)
        endgame.solve(positions, with_moves, self.proofs, scores, bits)
        return scores, bits // 8 * self.game.size + bits % 8

    def solve(self, position: Positions, job: Job) -> tuple[int, int]:
        """The mover's final margin, and the first move in reading order that keeps it."""
        scores, moves = self.solve_many(position[None].copy(), with_moves=True)
        return int(scores[0]), int(moves[0])

    def score_moves(self, root: Root) -> None:
        """Turn a root's scores into final margins."""
        children = _children(root)
        root.score_moves(lambda row, _: -int(self.solve_many(children[[row]], False)[0][0]))

    def _make_room(self, empties: int) -> None:
        bits = min(empties - 3, LARGEST_TABLE)
        if len(self.proofs.table) < 2**bits:
            self.proofs = self.proofs._replace(table=new_table(bits))


class GuidedProver(Prover):
    """Far from the end, the guide's values order the moves."""

    def __init__(self, guide: "Thinker") -> None:
        from .guided import probe

        super().__init__(guide.game, guide.meter)
        self.guide, self._probe = guide, probe
        self.proofs = self.proofs._replace(discs=disc_table(guide.q, np.linspace(-1, 1, 1025)))

    def solve(self, position: Positions, job: Job) -> tuple[int, int]:
        root = Root(self.game, position)
        self.guide.begin(table_bits=root.empties - 8)
        for depth in range(2, root.empties // 3 + 1, 2):
            self.guide.score_all(root, depth)
        root.sort()
        self.score_moves(root, job)
        return int(root.rows[0, SCORE]), root.best

    def score_moves(self, root: Root, job: Job | None = None) -> None:
        self._make_room(root.empties)
        guesses = in_discs(
            self.guide.q, root.position[None], root.rows[None, :, SCORE] / UNIT, root.depth
        )
        root.rows[:, SCORE] = 2 * np.rint(guesses[0] / 2)  # final margins are even
        children, moves = _children(root), root.moves.tolist()
        known: dict[tuple[int, ...], int] = {}  # in a symmetric position, moves come in sets

        def score(row: int, floor: int) -> int:
            image = self._first_image(children[row]) if root.empties >= SYMMETRIC_FROM else (row,)
            if image in known:
                return known[image]
            lower, upper = -self.game.squares, self.game.squares
            bar = floor + 1 if floor > -INFINITY else int(root.rows[row, SCORE])
            while max(lower, floor) < upper:  # each answer is the next question: MTD(f)
                if job:
                    job.note = self._progress(root, row, moves[row], lower, upper)
                bar = min(max(bar, lower + 1), upper)
                found = -self._ask(children[row], 1 - bar)
                lower, upper = (found, upper) if found >= bar else (lower, found)
                bar = found
            if lower == upper:
                known[image] = upper
            return upper

        root.score_moves(score)

    def _ask(self, position: Positions, bar: int) -> int:
        mover, opponent = position
        return self._probe(mover, opponent, bar, self.proofs, self.guide.weights, self.guide.desk)

    def _first_image(self, position: Positions) -> tuple[int, ...]:
        """The same for a position and all its turns and reflections."""
        images = transform(self.game, np.tile(position, (8, 1)), np.arange(8))
        return min(map(tuple, images.tolist()))

    def _progress(self, root: Root, row: int, move: int, lower: int, upper: int) -> str:
        trying = f"move {row + 1} of {len(root.rows)}, {square_name(self.game, move)}"
        if not row:
            return f"{trying}, scores from {lower:+} to {upper:+}"
        return f"{trying}; {square_name(self.game, root.best)} scores {root.rows[0, SCORE]:+}"


def _children(root: Root) -> Positions:
    """The position after each move, from the opponent's view even if the opponent must pass."""
    step = root.after_moves()
    return np.where(step.signs[:, None] > 0, swap(step.positions), step.positions)
