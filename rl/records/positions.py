"""Positions as text: on one line (OBF), or drawn row by row."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..games import BLACK, WHITE, Game
from ..support import FlipqError, Positions
from .textfile import Line

CELLS = dict.fromkeys("xb*●⚫", BLACK) | dict.fromkeys("ow○⚪", WHITE) | dict.fromkeys("-._·", 0)

# On one line.
AFTER_BOARD = re.compile(
    r";|(?:[0-9]{1,2}[.):]++\s*+)?(?:[a-h][1-8]|(?<=\s)(?:pa|ps|--\s++[a-h][1-8]))"
    r"|(?<=[\s,])(?P<score>\(?[+-]?[0-9]{1,2}(?:[.:-][0-9]{1,2})?\)?\s*+)(?=;|$)"
)
SHORTEST = 10  # a line of fewer letters may be a row of a diagram

# In a diagram.
SIDE = r"(?<![^\s(;:,])(black|white|[xobw*●○⚫⚪])"
TO_MOVE = re.compile(
    rf"{SIDE}(?: \(.\))?(?:'s| is)? (?:to move|to play|turn|move$|moves$)"
    rf"|(?:to move|to play|turn|side|next)\s*[:=]\s*{SIDE}(?!\w)|^{SIDE}$"
)
# The lookahead skips a letter that begins a word, and the star in a note such as `*: discs`.
CELL = r"(?:[xobw*](?![ac-npqs-vyz:r])|[-._·●○⚫⚪])"
ROW = re.compile(rf"(?:[1-8]:?)?[\s|]*((?:{CELL}[\s|,]*)+)")
LABEL = re.compile(r"(?<=\s)([+-][0-9]+(\.[0-9]+)?|[?!])(?=\s|$)")  # flipq's labels on moves
FRAME = re.compile(r"[\s|]*a[\s|]*b[\s|]*c(\b|[\s|]*d).*|[-=\s]*\+[-+=\s]*")
FEWEST_ROWS, MOST_ROWS = 3, 12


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


def is_frame(text: str) -> bool:
    """Whether this is a line of column letters, or a rule between rows."""
    return FRAME.fullmatch(text.lower()) is not None and not re.search("[a-h][1-8]", text.lower())


def stated_mover(text: str) -> int | None:
    """The colour named in a phrase such as `White to move`, or None."""
    found = TO_MOVE.search(text.lower())
    return CELLS[next(filter(None, found.groups()))[0]] if found else None


def count_rows(lines: Sequence[Line], first: int, boards: Sequence[Game]) -> int:
    """How many lines from `first` on are the rows of one diagram; 0 if it starts none."""
    rows: list[str] = []
    for index in range(first, min(first + MOST_ROWS, len(lines))):
        text = lines[index][1]
        if len(row := _row(text)) < FEWEST_ROWS or is_board_line(text, boards):
            break
        rows.append(row)
        # Two diagrams may follow each other directly. Extra rows that are too few for a second
        # diagram are counted as part of this one.
        full = any((game.rows, game.columns) == (len(rows), len(rows[0])) for game in boards)
        if full and _rows_ahead(lines, index + 1) in (0, FEWEST_ROWS):
            break
    has_discs = any(CELLS[letter] for letter in "".join(rows))
    return len(rows) if len(rows) >= FEWEST_ROWS and has_discs else 0


def _rows_ahead(lines: Sequence[Line], first: int) -> int:
    """The number of consecutive rows from `first` on, up to `FEWEST_ROWS`."""
    for ahead, (number, text) in enumerate(lines[first : first + FEWEST_ROWS]):
        if len(_row(text)) < FEWEST_ROWS or number > lines[first + ahead - 1][0] + 1:
            return ahead
    return min(len(lines) - first, FEWEST_ROWS)


def parse_diagram(rows: Sequence[Line], mover: int | None, boards: Sequence[Game]) -> list[Problem]:
    """The diagram's position. If the mover is not given, each possible one, likeliest first."""
    letters = [_row(text) for _, text in rows]
    width = len(letters[0])
    if len(letters[-1]) == width + 1 and re.search(r"\s[xobw*]$", rows[-1][1].lower()):
        letters[-1], mover = letters[-1][:-1], CELLS[letters[-1][-1]]
    game = _board_of(letters, boards)
    squares = "".join(letters)
    if "x" in squares:  # then a star marks a legal move, as `flipq play` draws it
        squares = squares.replace("*", "-")
    cells = [CELLS[letter] for letter in squares]
    if mover:
        return [from_cells(rows[0][0], game, cells, mover)]
    plies = int(game.empties(game.start(1))[0]) - cells.count(0)
    sides = (WHITE, BLACK) if plies % 2 else (BLACK, WHITE)
    both = [from_cells(rows[0][0], game, cells, side) for side in sides]
    return [start for start in both if game.legal_bits(start.position)[0]] or both[:1]


def _board_of(letters: list[str], boards: Sequence[Game]) -> Game:
    widths = [len(row) for row in letters]
    usual = max(widths, key=widths.count)
    for row, width in enumerate(widths, 1):
        if width != usual:
            raise FlipqError(f"row {row} of the diagram has {width} squares, not {usual}.")
    for game in boards:
        if (game.rows, game.columns) == (len(letters), usual):
            return game
    sizes = " or ".join(f"{game.rows} of {game.columns}" for game in boards)
    raise FlipqError(f"the diagram has {len(letters)} rows of {usual} squares, not {sizes}.")


def _row(text: str) -> str:
    """A row's squares, without its number and the notes beside it."""
    text = TO_MOVE.sub("", LABEL.sub(".", text.lower()))
    text = re.sub(r"\|\s+(?=\|)", "|.", re.sub(r'[()\[\]"]', " ", text))
    found = ROW.match(text)
    return re.sub(r"[\s|,]", "", found[1]) if found else ""
