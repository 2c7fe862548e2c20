"""How a learner strays from its best move."""

import numpy as np

from ..arrays import Floats, Ints
from ..compiled import kernel
from ..games.boards import BLACK, OVER, WHITE, Boards


class Variety:
    """What keeps the games of a round apart, whatever the agent does: random openings, and greed.

    Othello self-play soon learns to keep few discs, so it never meets a player who grabs them, and
    never learns that it can be wiped out. Greed supplies that style from the learner's own values.
    """

    def __init__(
        self, boards: Boards, opening_plies: int, greed: float, rng: np.random.Generator
    ) -> None:
        self.boards, self.rng, count = boards, rng, len(boards.turns)
        self.openings = rng.integers(opening_plies, size=count, endpoint=True)
        self.greedy_side = rng.choice([BLACK, WHITE, OVER], count, p=[0.25, 0.25, 0.5])
        self.greed = greed * rng.random(count, np.float32) ** 3  # mostly mild

    def with_greed(self, games: Ints, q: Floats) -> Floats:
        """The values of these games' moves, as each mover sees them."""
        if not self.greed.any():
            return q
        rows = np.flatnonzero(self.boards.turns[games] == self.greedy_side[games])
        gains = self.boards.game.gains(self.boards.positions.take(games[rows], axis=0))
        if gains is not None:
            q = q.copy()
            q[rows] += self.greed[games[rows], None] * gains
        return q

    def with_openings(self, games: Ints, moves: Ints) -> Ints:
        """These games' moves, but a random one where a game is still in its opening."""
        moves, opening = np.array(moves, np.int64), self.boards.plies[games] < self.openings[games]
        if opening.any():
            positions = self.boards.positions[games[opening]]
            moves[opening] = self.boards.game.random_moves(positions, self.rng)
        return moves


def sample(q: Floats, epsilon: float, temperature: float, rng: np.random.Generator) -> Ints:
    """A move for each row of `q`, drawn with the `chances` below."""
    coins, draws = rng.random((2, len(q)))
    return sample_moves(q, np.where(coins < epsilon, np.inf, temperature), draws)


def chances(q: Floats, epsilon: float, temperature: float) -> Floats:
    """(batch, squares): a share ε spread over the legal moves, and the rest by a softmax."""
    legal, behind = q > -np.inf, q.astype(np.float64) - q.max(axis=1, keepdims=True)
    weights = np.exp(behind / temperature) if temperature else behind == 0
    softmax: Floats = weights / weights.sum(axis=1, keepdims=True)
    uniform: Floats = legal / legal.sum(axis=1, keepdims=True)
    return epsilon * uniform + (1 - epsilon) * softmax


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
