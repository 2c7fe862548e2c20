"""One thread's exact solver: its memory, and the calls into the kernels."""

from typing import TYPE_CHECKING

import numpy as np

from ..arrays import Ints, Positions
from ..games import Game
from ..games.othello import play
from ..games.symmetry import transform
from ..jobs import Job
from . import endgame
from .endgame import PROVED, Proofs
from .meter import Meter
from .root import BIT, INFINITY, SCORE, Root
from .transpositions import new_table

if TYPE_CHECKING:
    from .thinker import Thinker

NEAR_TABLE = 13  # bits: 256 KB
SYMMETRIC_FROM = 24
LARGEST_TABLE = 22  # 128 MB


class Prover:
    def __init__(self, game: Game, meter: Meter) -> None:
        self.game, size = game, game.size
        self.proofs = Proofs(
            board=game.mask,
            corners=game.bits[[0, size - 1, -size, -1]].sum(),
            table=new_table(NEAR_TABLE),
            near_table=new_table(NEAR_TABLE),
            queues=np.zeros((65, 64), np.int64),
            dial=meter.dial,
        )

    def make_room(self, empties: int) -> None:
        bits = min(empties - 3, LARGEST_TABLE)
        if len(self.proofs.table) < 2**bits:
            self.proofs = self.proofs._replace(table=new_table(bits))

    def unguided(self, positions: Positions, with_moves: bool) -> tuple[Ints, Ints]:
        """Each mover's final margin, and if asked for, the first move that keeps it."""
        self.make_room(int(self.game.empties(positions).max(initial=0)))
        scores, bits = np.zeros((2, len(positions)), np.int64)
        endgame.solve(positions, with_moves, self.proofs, scores, bits)
        return scores, bits // 8 * self.game.size + bits % 8

    def score_moves(
        self, root: Root, guide: "Thinker | None", certainty: int = PROVED, job: Job | None = None
    ) -> None:
        """Turn the root's scores, which are guesses in discs, into final margins."""
        self.make_room(root.empties)
        children = [play(*root.position, bit) for bit in root.rows[:, BIT]]
        known: dict[tuple[int, int], int] = {}  # in a symmetric position, moves come in sets

        def score(row: int, floor: int) -> int:
            child = np.array(children[row], np.uint64)
            if guide is None:
                return -int(self.unguided(child[None], with_moves=False)[0][0])
            image = _first_image(self.game, child) if root.empties >= SYMMETRIC_FROM else None
            if image in known:
                return known[image]
            found = self._close_in(child, int(root.rows[row, SCORE]), floor, guide, certainty)
            if image and found > floor:
                known[image] = found
            return found

        root.score_moves(score)

    def _close_in(
        self, child: Positions, guess: int, floor: int, guide: "Thinker", certainty: int
    ) -> int:
        """The score of the move that led here, or an upper bound if that is at most `floor`."""
        from .guided import probe

        lower, upper = -self.game.squares, self.game.squares
        bar = floor + 1 if floor > -INFINITY else guess
        while max(lower, floor) < upper:
            bar = min(max(bar, lower + 1), upper)
            found = -probe(child, 1 - bar, certainty, self.proofs, guide.weights, guide.desk)
            lower, upper = (
                (min(found, upper), upper) if found >= bar else (lower, max(found, lower))
            )
            bar = found
        return upper


def _first_image(game: Game, position: Positions) -> tuple[int, int]:
    """The same for a position and all its turns and reflections."""
    images = transform(game, np.tile(position, (8, 1)), np.arange(8))
    return min(map(tuple, images.tolist()))
