"""Connect Four on 7x6: a game of your own, on a board that is not square.

    flipq train --game examples/connect4.py:ConnectFour --minutes 2

A position is two bitboards, the mover's and the opponent's. A square's bit is 8 * row + column,
from the top left. The eighth column is always empty, so no line wraps round the edge.
"""

import numpy as np

from flipq.rl.games import Game, Step, Symmetry

BOTTOM_ROW = np.uint64(0b1111111 << 8 * 5)
DIRECTIONS = (1, 8, 7, 9)  # in bits: along a row, down a column, and down the two diagonals


def has_four(discs):
    found = np.zeros(len(discs), bool)
    for step in DIRECTIONS:
        pairs = discs & (discs >> step)
        found |= (pairs & (pairs >> 2 * step)) != 0
    return found


class ConnectFour(Game):
    name = "connect4"
    sizes = (7,)  # columns
    height = 6
    symmetries = (Symmetry.LEFT_RIGHT,)  # discs fall, so the board cannot be turned

    def start(self, count):
        return np.zeros((count, 2), np.uint64)

    def legal_bits(self, positions):
        """The lowest empty square of each column, until somebody has won."""
        discs = positions[:, 0] | positions[:, 1]
        supported = (discs >> 8) | BOTTOM_ROW
        return np.where(self.final_margins(positions) == 0, supported & ~discs, np.uint64(0))

    def step(self, positions, moves):
        mover, opponent = positions.T
        after = np.column_stack([opponent, mover | self.bits[moves]])  # as the opponent sees it
        signs = np.where(self.legal_bits(after) == 0, 0, -1).astype(np.int8)
        return Step(after, signs, margins=-self.final_margins(after))

    def final_margins(self, positions):
        return has_four(positions[:, 0]).astype(np.int8) - has_four(positions[:, 1])
