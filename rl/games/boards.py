"""Many games in progress, played in lockstep."""

import numpy as np

from ..arrays import Ints
from .base import Game

BLACK, WHITE, OVER = 1, -1, 0
COLOUR_NAMES = {BLACK: "Black", WHITE: "White"}
NO_MOVE = -1  # pads a history
RESIGN = -2  # in place of a move: loses by the largest margin


class Boards:
    """Adds to the stateless `Game` what people see: colours, results and the moves so far."""

    def __init__(self, game: Game, count: int) -> None:
        self.game = game
        self.positions = game.start(count)
        self.turns = np.full(count, BLACK, np.int8)
        self.margins = np.zeros(count, np.int64)  # Black's, once the game is over
        self.plies = np.zeros(count, np.int64)
        self.history = np.full((count, game.squares), NO_MOVE, np.int8)

    @classmethod
    def after(cls, game: Game, history: Ints) -> "Boards":
        """The games that these rows of moves lead to."""
        boards = cls(game, len(history))
        for moves in history.T.astype(np.int64):
            games = np.flatnonzero(moves != NO_MOVE)
            boards.play(games, moves[games])
        return boards

    def unfinished(self) -> Ints:
        return np.flatnonzero(self.turns)

    def play(self, games: Ints, moves: Ints) -> None:
        """Make one move in each of these games."""
        resigned = moves == RESIGN
        if resigned.any():
            self.margins[games[resigned]] = -self.turns[games[resigned]] * self.game.max_margin
            self.turns[games[resigned]] = OVER
            games, moves = games[~resigned], moves[~resigned]
        step = self.game.step(self.positions.take(games, axis=0), moves)
        self.positions[games] = step.positions
        self.margins[games] = step.margins * self.turns[games]
        self.turns[games] *= step.signs
        self.history[games, self.plies[games]] = moves
        self.plies[games] += 1


def random_games(game: Game, count: int, plies: int, rng: np.random.Generator) -> Boards:
    """Games after `plies` random moves; some may have ended sooner."""
    boards = Boards(game, count)
    for _ in range(plies):
        games = boards.unfinished()
        boards.play(games, game.random_moves(boards.positions[games], rng))
    return boards
