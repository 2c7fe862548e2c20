"""One game, move by move, with undo; and a game in a file, with its details or its fault."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..games import BLACK, COLOUR_NAMES, NO_MOVE, OVER, WHITE, Game, swap
from ..support import FlipqError, Ints, Positions
from .notation import DISCS, board_letters, colours, parse_square, square_name, square_names


class Start(NamedTuple):
    """The position that a game starts from."""

    position: Positions  # (1, 2), from the view of `colour`
    colour: int  # the side to move, which may have to pass


class Record:
    """`positions[i]` and `turns[i]` are the state before `moves[i]`; the last ones are current."""

    def __init__(self, game: Game, moves: Iterable[int] = (), start: Start | None = None) -> None:
        usual = Start(game.first_position(), BLACK)
        if start and start.colour == BLACK and np.array_equal(start.position, usual.position):
            start = None
        self.game = game
        self.start = start  # None for the game's usual starting position
        self.origin = start or usual
        position, turn = _after_any_pass(game, start) if start else usual
        self.positions: list[Positions] = [position]
        self.turns = [turn]
        self.moves: list[int] = []
        for move in moves:
            if move != NO_MOVE:
                self.play(int(move))

    @property
    def turn(self) -> int:
        return self.turns[-1]

    @property
    def last_move(self) -> int | None:
        return self.moves[-1] if self.moves else None

    @property
    def passed(self) -> bool:
        """Whether the side that is not to move has just had to pass."""
        return self.passed_before(len(self.moves))

    def passed_before(self, index: int) -> bool:
        """Whether a pass led to `positions[index]`."""
        return self.turns[index] == (self.turns[index - 1] if index else -self.origin.colour)

    @property
    def viewer(self) -> int:
        """The colour from whose view the current position is stored: its discs come first."""
        return self.turn or (-self.turns[-2] if self.moves else self.origin.colour)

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
        move = parse_square(self.game, name)
        if move is None or not self.game.legal_bits(self.positions[-1])[0] & self.game.bits[move]:
            raise FlipqError(
                f"{name[:20]!a} is not a legal move for {COLOUR_NAMES[self.turn]} on {self.game}; "
                f"the legal moves are {square_names(self.game, self.legal())}"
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

    def before(self, index: int) -> "Record":
        """The game up to `moves[index]`."""
        return Record(self.game, self.moves[:index], self.start)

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

    def scored_result(self) -> str:
        """`result`, and the score too if the empty squares change it."""
        (black, white), margin, squares = self.discs(), self.margin(), self.game.squares
        empties, lead = squares - black - white, black - white
        if not empties or not lead or margin != lead + np.sign(lead) * empties:
            return self.result()
        score = f"{(squares + margin) // 2}-{(squares - margin) // 2}"
        return f"{self.result()} Empty squares count for the winner: {score}."

    def histories(self) -> Ints:
        """The moves that led to each of `positions`, padded as in `Boards.history`."""
        before = np.tri(len(self.positions), len(self.moves), -1, dtype=bool)
        return np.where(before, np.array(self.moves, np.int64), NO_MOVE)

    def history(self) -> Ints | None:
        """The moves so far, as a `Turn` takes them. None if the game began from a position."""
        return None if self.start else self.histories()[-1:]

    def transcript(self) -> str:
        return square_names(self.game, self.moves)

    def first_cells(self) -> list[int]:
        return colours(self.game, self.origin.position[0], self.origin.colour)

    def text(self) -> str:
        """The whole game on one line: its board, unless that is the usual start, and its moves."""
        if not self.start:
            return self.transcript()
        return f"{self.before(0).board_line()} {self.transcript()}".rstrip()

    def board_line(self) -> str:
        """The current board on one line, and the side to move."""
        mover = self.viewer if self.moves else self.origin.colour
        return f"{board_letters(self.cells())} {DISCS[mover]}"

    def plies(self) -> list[tuple[int, str | None]]:
        """(colour, square) for each move, and (colour, None) for each pass, even one just made."""
        plies: list[tuple[int, str | None]] = []
        for index, turn in enumerate(self.turns):
            if self.passed_before(index):
                plies.append((-turn, None))
            if index < len(self.moves):
                plies.append((turn, square_name(self.game, self.moves[index])))
        return plies


def _after_any_pass(game: Game, start: Start) -> tuple[Positions, int]:
    if game.legal_bits(start.position)[0]:
        return start
    if game.legal_bits(swap(start.position))[0]:
        return swap(start.position), -start.colour
    return start.position, OVER


@dataclass(frozen=True)
class Entry:
    """A game, and what its file says about it."""

    record: Record
    black: str = ""  # the players' names
    white: str = ""
    result: str = ""  # as recorded, such as "47-17"
    opening: int = 0  # the plies that were given to the players, and not chosen by them
    event: str = ""
    date: str = ""
    title: str = ""  # the lines of words above a transcript
    number: int = 1  # the game's number in the file, from 1
    line: int = 0  # where it begins, or 0 in a file without lines
    notes: tuple[str, ...] = ()  # messages to show with the game


class BadGame(NamedTuple):
    """A game in a file that cannot be played through."""

    number: int
    line: int
    cause: str

    @property
    def fault(self) -> str:
        """The line and the cause."""
        joint = ", " if self.cause.startswith("ply ") else ": "
        return f"line {self.line}{joint}{self.cause}" if self.line else self.cause

    def __str__(self) -> str:
        return f"game {self.number}{', ' if self.line else ': '}{self.fault}"
