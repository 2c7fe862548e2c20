"""Many games in progress, played in lockstep."""

from collections.abc import Callable

import numpy as np

from ..support import Ints, Positions
from .base import Game

BLACK, WHITE, OVER = 1, -1, 0
COLOUR_NAMES = {BLACK: "Black", WHITE: "White"}
NO_MOVE = -1  # pads a history
RESIGN = -2  # in place of a move: loses by the largest margin

Chooser = Callable[[Positions, Ints, int], Ints]  # (positions, their games' numbers, ply) to moves


class Boards:
    """Adds to the stateless `Game` what people see: colours, results and the moves so far."""

    def __init__(self, game: Game, count: int) -> None:
        self.game = game
        self.positions = game.start(count)
        self.turns = np.full(count, BLACK, np.int8)
        self.margins = np.zeros(count, np.int64)  # Black's, once the game is over
        self.plies = np.zeros(count, np.int64)
        self.history = np.full((count, game.squares), NO_MOVE, np.int8)
        self.has_history = True  # false if some game began from a position, and not from the start

    @classmethod
    def after(cls, game: Game, history: Ints) -> "Boards":
        """The games that these rows of moves lead to."""
        boards = cls(game, len(history))
        boards.positions[:] = game.first_position()
        boards.replay(history)
        return boards

    def replay(self, history: Ints) -> None:
        """Make each game's row of moves."""
        for moves in history.T.astype(np.int64):
            if len(games := np.flatnonzero(moves != NO_MOVE)):
                self.play(games, moves[games])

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
        turns, plies = self.turns[games], self.plies[games]
        for side in range(2):  # a column at a time is three times as fast
            self.positions[:, side][games] = step.positions[:, side]
        self.history[games, plies], self.plies[games] = moves, plies + 1
        self.margins[games], self.turns[games] = step.margins * turns, step.signs * turns


def random_games(game: Game, count: int, plies: int, rng: np.random.Generator) -> Boards:
    """Games after `plies` random moves; some may have ended sooner."""
    boards = Boards(game, count)
    for _ in range(plies):
        games = boards.unfinished()
        boards.play(games, game.random_moves(boards.positions[games], rng))
    return boards


def self_play(game: Game, games: int, choose: Chooser) -> tuple[Positions, Ints]:
    """Play whole games. Returns the position of every move, and its mover's final margin."""
    boards, plies = Boards(game, games), list[tuple[Positions, Ints, Ints]]()
    while len(going := boards.unfinished()):
        positions = boards.positions[going]
        plies.append((positions, going, boards.turns[going]))
        boards.play(going, choose(positions, going, len(plies) - 1))
    positions, numbers, movers = map(np.concatenate, zip(*plies, strict=True))
    return positions, movers * boards.margins[numbers]


def random_positions(game: Game, games: int) -> Positions:
    """Every position of a few random games, the same each time: something to check a kernel on."""
    rng = np.random.default_rng(0)
    return self_play(game, games, lambda positions, *_: game.random_moves(positions, rng))[0]
