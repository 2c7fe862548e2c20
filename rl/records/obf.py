"""Board lines, as in OBF: every square in reading order, then the side to move."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..games.base import Game
from ..games.boards import BLACK, WHITE
from ..support.arrays import Positions
from ..support.errors import FlipqError

CELLS = dict.fromkeys("xb*●⚫", BLACK) | dict.fromkeys("ow○⚪", WHITE) | dict.fromkeys("-._·", 0)
AFTER_BOARD = re.compile(
    r";|(?:[0-9]{1,2}[.):]++\s*+)?(?:[a-h][1-8]|(?<=\s)(?:pa|ps|--\s++[a-h][1-8]))"
    r"|(?<=[\s,])(?P<score>\(?[+-]?[0-9]{1,2}(?:[.:-][0-9]{1,2})?\)?\s*+)(?=;|$)"
)
SHORTEST = 10  # a line of fewer letters may be a row of a diagram


class Problem(NamedTuple):
    line: int
    game: Game
    position: Positions  # (1, 2), from the view of `colour`
    colour: int  # the side to move, which may have to pass


def from_cells(line: int, game: Game, cells: Sequence[int], colour: int) -> Problem:
    """`cells` holds BLACK, WHITE or 0 for each square."""
    discs = [game.bits[np.array(cells) == side].sum() for side in (colour, -colour)]
    position = np.array([discs], np.uint64)
    game.admit(position)
    return Problem(line, game, position, colour)


def is_board_line(text: str, boards: Sequence[Game]) -> bool:
    """Whether this starts with a board, perhaps mistyped, rather than with moves or a title."""
    letters = _letters(_split(text)[0])
    cells = [letter for letter in letters if letter in CELLS]
    if len(cells) == len(letters) and any(game.squares + 1 == len(cells) for game in boards):
        return set(text) != {"*"} and set(text) != {"-"}  # those underline a title
    discs = sum(letter in "xobw●○" for letter in cells)
    return len(letters) >= SHORTEST and len(cells) >= 0.8 * len(letters) and discs >= 2


def parse_board_line(number: int, text: str, boards: Sequence[Game]) -> tuple[Problem, str]:
    """The position, and the rest of the line. The number of squares decides the board size."""
    board, rest = _split(text)
    letters = _letters(board)
    by_squares = {game.squares: game for game in reversed(boards)}
    if strange := [letter for letter in letters if letter not in CELLS]:
        raise FlipqError(f"{strange[0]!a} is not a disc. Use X, O or -.")
    if len(letters) in by_squares and len(re.split(r"[\s,]+", board.strip())[-1]) > 1:
        raise FlipqError("the side to move, X or O, is missing after the board.")
    if len(letters) - 1 not in by_squares:
        sizes = " or ".join(map(str, reversed(by_squares)))
        raise FlipqError(f"the board has {max(len(letters) - 1, 0)} squares, not {sizes}.")
    *cells, colour = (CELLS[letter] for letter in letters)
    if not colour:
        raise FlipqError(f"the side to move must be X or O, not {letters[-1]!a}.")
    return from_cells(number, by_squares[len(cells)], cells, colour), rest


def _split(text: str) -> tuple[str, str]:
    text = text.lower()
    found = AFTER_BOARD.search(text)
    if not found:
        return text, ""
    return text[: found.start()], text[found.end() if found["score"] else found.start() :]


def _letters(board: str) -> str:
    letters = re.sub(r'[\s,"/|]', "", board).removesuffix("tomove").removesuffix("toplay")
    return re.sub("black$", "b", re.sub("white$", "w", letters))
