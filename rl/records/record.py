"""One game, move by move, with undo."""

from collections.abc import Iterable

import numpy as np

from ..arrays import Ints, Positions
from ..errors import FlipqError
from ..games.base import Game
from ..games.boards import BLACK, COLOUR_NAMES, NO_MOVE, OVER, WHITE
from .notation import colours, parse_square, square_name, square_names


class Record:
    """`positions[i]` and `turns[i]` hold before `moves[i]`, and their last entries hold now."""

    def __init__(self, game: Game, moves: Iterable[int] = ()) -> None:
        self.game = game
        self.positions: list[Positions] = [game.start(1)]
        self.turns = [BLACK]
        self.moves: list[int] = []
        for move in moves:
            if move != NO_MOVE:
                self.play(int(move))

    @property
    def turn(self) -> int:
        return self.turns[-1]

    @property
    def passed(self) -> bool:
        """Whether the side that is not to move has just had to pass."""
        return len(self.turns) > 1 and self.turns[-1] == self.turns[-2]

    @property
    def viewer(self) -> int:
        """The colour whose discs come first in the present position."""
        return self.turn or -self.turns[-2]

    def legal(self) -> list[int]:
        return list(np.flatnonzero(self.game.legal(self.positions[-1])).tolist())

    def play(self, move: int) -> None:
        step = self.game.step(self.positions[-1], np.array([move]))
        self.positions.append(step.positions)
        self.turns.append(self.turn * int(step.signs[0]))
        self.moves.append(move)

    def play_named(self, name: str) -> None:
        """Play a move that somebody wrote, or say why it cannot be played."""
        if self.turn == OVER:
            raise FlipqError(f"{name!a} comes after the end of the game")
        move, legal = parse_square(self.game, name), self.legal()
        if move is None or move not in legal:
            raise FlipqError(
                f"{name[:20]!a} is not a legal move for {COLOUR_NAMES[self.turn]} on {self.game}; "
                f"the legal moves are {square_names(self.game, legal)}"
            )
        self.play(move)

    def undo(self) -> None:
        del self.moves[-1], self.positions[-1], self.turns[-1]

    def take_back(self, colour: int) -> bool:
        """Undo this colour's last move and any after it. False if it has made none."""
        if colour not in self.turns[:-1]:
            return False
        self.undo()
        while self.turn != colour:
            self.undo()
        return True

    def cells(self) -> list[int]:
        return colours(self.game, self.positions[-1][0], self.viewer)

    def discs(self) -> tuple[int, int]:
        """(Black's, White's)."""
        cells = self.cells()
        return cells.count(BLACK), cells.count(WHITE)

    def margin(self) -> int:
        """Black's margin in a finished game."""
        return self.viewer * int(self.game.final_margins(self.positions[-1])[0])

    def result(self) -> str:
        (black, white), margin = self.discs(), self.margin()
        verdict = f"{COLOUR_NAMES[BLACK if margin > 0 else WHITE]} wins" if margin else "A draw"
        return f"{verdict}: Black {black}, White {white}."

    def histories(self) -> Ints:
        """The moves that led to each of `positions`, padded as in `Boards.history`."""
        before = np.tri(len(self.positions), len(self.moves), -1, dtype=bool)
        return np.where(before, np.array(self.moves, np.int64), NO_MOVE)

    def transcript(self) -> str:
        return " ".join(square_name(self.game, move) for move in self.moves)
