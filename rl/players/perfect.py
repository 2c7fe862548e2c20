"""The exact solver, as a player."""

from collections.abc import Callable

import numpy as np

from ..arrays import Floats, Ints, Positions
from ..compiled import interruptible
from ..errors import FlipqError
from ..games import Game, Othello
from ..values.qfunction import QFunction
from . import endgame
from .base import Turn, ValuePlayer
from .minimax import PlainMinimax

Guide = QFunction | Callable[[], QFunction]  # values to order moves by, or what loads them

MAX_EMPTIES = 24  # up to minutes; each further empty square takes about three times as long


def perfect(game: Game, guide: Guide | None = None) -> ValuePlayer:
    """A player whose values are the final margins under perfect play."""
    return Solver(game, guide) if isinstance(game, Othello) else PlainMinimax(game, game.squares)


def max_empties(game: Game) -> int:
    return MAX_EMPTIES


def require_solvable(game: Game, positions: Positions) -> None:
    empties = int(game.empties(positions).max(initial=0))
    if empties > MAX_EMPTIES:
        raise FlipqError(
            f"the exact solver takes at most {MAX_EMPTIES} empty squares, "
            f"and this {game} position has {empties}."
        )


class Solver(ValuePlayer):
    def __init__(self, game: Othello, guide: Guide | None = None) -> None:
        super().__init__(game)
        self.guide = guide
        self.memory = endgame.new_memory()

    def scores(self, positions: Positions) -> Ints:
        """The mover's final margin, also where the mover must pass or the game is over."""
        require_solvable(self.game, positions)
        return interruptible(endgame.scores, positions, self.game.mask, self.memory)

    def values(self, positions: Positions) -> Floats:
        require_solvable(self.game, positions)
        parents, moves, step = self.game.expand(positions)
        margins = np.where(step.signs, step.signs * self.scores(step.positions), step.margins)
        return self.game.by_move(len(positions), parents, moves, margins)

    def choose(self, turn: Turn) -> Ints:
        require_solvable(self.game, turn.positions)
        bits = interruptible(endgame.best_bits, turn.positions, self.game.mask, self.memory)
        return bits // 8 * self.game.size + bits % 8
