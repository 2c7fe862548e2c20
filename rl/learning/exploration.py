"""How a learner comes to play other moves than its best."""

import numpy as np

from ..games import BLACK, OVER, WHITE, Boards
from ..support import Floats, Ints
from ..support.compiled import kernel
from .settings import Settings


class RandomOpenings:
    """Each game opens with a random number of random moves, so that the games of a round differ."""

    def __init__(self, boards: Boards, settings: Settings, rng: np.random.Generator) -> None:
        plies = rng.integers(settings.opening_plies, size=len(boards.turns), endpoint=True)
        if settings.starts and settings.starts_share < 1:  # the file's games need no opening
            plies *= (boards.positions == boards.game.start(1)).all(axis=1)
        self.boards, self.plies, self.rng = boards, boards.plies + plies, rng

    def replace(self, games: Ints, moves: Ints) -> Ints:
        """These games' moves, but a random one where a game is still in its opening."""
        moves, opening = np.array(moves, np.int64), self.boards.plies[games] < self.plies[games]
        if opening.any():
            positions = self.boards.positions[games[opening]]
            moves[opening] = self.boards.game.random_moves(positions, self.rng)
        return moves


class Greed:
    """In some games, one side chooses its moves with a bonus for each disc that it flips.

    Othello self-play soon learns to keep few discs. It would then never meet a player who takes as
    many as possible, and never learn that it can lose them all.
    """

    def __init__(self, boards: Boards, settings: Settings, rng: np.random.Generator) -> None:
        self.boards, count, share = boards, len(boards.turns), settings.greed_share
        self.plies = settings.greed_plies or boards.history.shape[1]
        self.greedy_side = rng.choice(
            [BLACK, WHITE, OVER], count, p=[share / 2, share / 2, 1 - share]
        )
        self.bonus = settings.greed * rng.random(count, np.float32) ** 3  # mostly small

    def with_bonus(self, games: Ints, q: Floats) -> Floats:
        """A copy of these games' values, with the bonus added where the greedy side is to move."""
        if not self.bonus.any() or not (early := self.boards.plies[games] < self.plies).any():
            return q
        rows = np.flatnonzero(early & (self.boards.turns[games] == self.greedy_side[games]))
        gains = self.boards.game.gains(self.boards.positions.take(games[rows], axis=0))
        if gains is not None:
            q = q.copy()
            q[rows] += self.bonus[games[rows], None] * gains
        return q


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
        total, inverse_temperature = 0.0, np.float32(1 / max(temperatures[index], 1e-30))
        for option in range(options):
            total += np.exp((q[index, legal[option]] - best) * inverse_temperature)
            totals[option] = total
        chosen = 0
        for option in range(options - 1):
            chosen += totals[option] <= draws[index] * total
        moves[index] = legal[chosen]
    return moves
