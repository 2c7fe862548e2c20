"""Tic-tac-toe: a second game, in plain NumPy, so that the contract is not just Othello's."""

from typing import Any

import numpy as np

from ..support import Bitboards, Ints, Mask, Positions
from .base import Game, Step, Symmetry, as_batch

ROWS = [7, 7 << 8, 7 << 16]
COLUMNS = [0x010101, 0x020202, 0x040404]
DIAGONALS = [0x040201, 0x010204]
LINES = np.array(ROWS + COLUMNS + DIAGONALS, np.uint64)


def _has_line(discs: Bitboards) -> Mask:
    return np.asarray(((discs[:, None] & LINES) == LINES).any(axis=1))


class TicTacToe(Game):
    name = "tictactoe"
    sizes = (3,)
    symmetries = tuple(Symmetry)

    def defaults(self) -> dict[str, Any]:
        return {"games": 200_000}

    def start(self, count: int) -> Positions:
        return np.zeros((count, 2), np.uint64)

    def legal_bits(self, positions: Positions) -> Bitboards:
        empty = self.mask & ~(positions[:, 0] | positions[:, 1])
        return np.where(self.final_margins(positions) == 0, empty, np.uint64(0))

    def step(self, positions: Positions, moves: Ints) -> Step:
        positions, moves = as_batch(positions), np.atleast_1d(moves)
        if (moves < 0).any() or not (self.legal_bits(positions) & self.bits[moves]).all():
            raise ValueError("a move is illegal")
        after = np.column_stack([positions[:, 1], positions[:, 0] | self.bits[moves]])
        signs = np.where(self.legal_bits(after) == 0, 0, -1).astype(np.int8)
        return Step(after, signs, -self.final_margins(after))

    def final_margins(self, positions: Positions) -> Ints:
        return _has_line(positions[:, 0]).astype(np.int8) - _has_line(positions[:, 1])
