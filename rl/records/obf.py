"""OBF: one Othello position a line."""

import re
from typing import NamedTuple

import numpy as np

from ..arrays import Positions
from ..errors import FlipqError
from ..games.base import Game
from ..games.boards import BLACK, WHITE
from .textfile import content_lines

CELLS = dict.fromkeys("xb*", BLACK) | dict.fromkeys("ow", WHITE) | dict.fromkeys("-.", 0)


class Problem(NamedTuple):
    line: int
    game: Game
    position: Positions  # (1, 2), from the view of `colour`
    colour: int  # the side to move, which may have to pass


def parse_problems(games: list[Game], text: str) -> list[Problem]:
    """Every position in a file. Each line's length picks its board from `games`."""
    by_squares = {game.squares: game for game in games}
    lines = content_lines(text)
    if len(lines) > 1 and _is_title(lines[0][1]):
        del lines[0]
    if not lines:
        raise FlipqError("there is no position in it.")
    return [_parse_line(by_squares, number, line) for number, line in lines]


def _is_title(line: str) -> bool:
    """Mostly other letters than discs: a heading, not a position with a typo."""
    letters = "".join(line.lower().split(";")[0].split())
    return 2 * sum(letter in CELLS for letter in letters) < len(letters)


def _parse_line(by_squares: dict[int, Game], number: int, line: str) -> Problem:
    text = re.sub(r'[\s,"]', "", line.lower().split(";")[0])
    text = re.sub("black$", "b", re.sub("white$", "w", text))
    if strange := [letter for letter in text if letter not in CELLS]:
        raise FlipqError(f"line {number}: {strange[0]!a} is not a disc. Use X, O or -.")
    last_word = re.split(r"[\s,]+", line.split(";")[0].strip())[-1]
    if len(text) in by_squares and len(last_word) > 1:
        raise FlipqError(f"line {number}: the side to move, X or O, is missing after the board.")
    if len(text) - 1 not in by_squares:
        sizes = " or ".join(map(str, by_squares))
        raise FlipqError(
            f"line {number}: the board has {max(len(text) - 1, 0)} squares, not {sizes}."
        )
    game, colour = by_squares[len(text) - 1], CELLS[text[-1]]
    if not colour:
        raise FlipqError(f"line {number}: the side to move must be X or O, not {text[-1]!a}.")
    cells = np.array([CELLS[letter] for letter in text[:-1]])
    discs = [game.bits[cells == side].sum() for side in (colour, -colour)]
    return Problem(number, game, np.array([discs], np.uint64), colour)
