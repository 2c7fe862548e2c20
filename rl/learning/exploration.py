"""How a learner strays from its best move."""

import numpy as np

from ..arrays import Floats, Ints
from ..compiled import kernel
from ..games import Othello
from ..games.boards import BLACK, OVER, WHITE, Boards
from ..settings import Settings


class Explorer:
    """The exploration of one round of games: random openings, ε, softmax and greed.

    Self-play soon learns to keep few discs, so it never meets a player who grabs them, and never
    learns that it can be wiped out. Greed supplies that style from the learner's own values.
    """

    def __init__(
        self, settings: Settings, epsilon: float, count: int, rng: np.random.Generator
    ) -> None:
        self.settings, self.epsilon, self.rng = settings, epsilon, rng
        self.openings = rng.integers(settings.opening_plies, size=count, endpoint=True)
        self.greedy_side = rng.choice([BLACK, WHITE, OVER], count, p=[0.25, 0.25, 0.5])
        self.greed = settings.greed * rng.random(count, np.float32) ** 3  # mostly mild

    def moves(self, boards: Boards, games: Ints, q: Floats) -> Ints:
        """A legal move in each of these games, whose values are `q`."""
        if self.settings.greed and isinstance(boards.game, Othello):
            rows = np.flatnonzero(boards.turns[games] == self.greedy_side[games])
            flipped = boards.game.flip_counts(boards.positions.take(games[rows], axis=0))
            q = q.copy()
            q[rows] += self.greed[games[rows], None] * flipped
        chances, draws = self.rng.random((2, len(games)))
        at_random = (chances < self.epsilon) | (boards.plies[games] < self.openings[games])
        return sample_moves(q, np.where(at_random, np.inf, self.settings.temperature), draws)


@kernel()
def sample_moves(q: Floats, temperatures: Floats, draws: Floats) -> Ints:
    """Softmax over each row's legal moves: uniform at infinity, and among the best at 0."""
    moves = np.empty(len(q), np.int64)
    legal, totals = np.empty(q.shape[1] + 1, np.int64), np.empty(q.shape[1], np.float64)
    for index in range(len(q)):
        options, best = 0, np.float32(-np.inf)
        for move in range(q.shape[1]):
            legal[options] = move
            options += q[index, move] != -np.inf
        for option in range(options):
            best = max(best, q[index, legal[option]])
        total, coldness = 0.0, np.float32(1 / max(temperatures[index], 1e-30))
        for option in range(options):
            total += np.exp((q[index, legal[option]] - best) * coldness)
            totals[option] = total
        chosen = 0
        for option in range(options - 1):
            chosen += totals[option] <= draws[index] * total
        moves[index] = legal[chosen]
    return moves
