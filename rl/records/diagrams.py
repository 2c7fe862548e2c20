"""Boards drawn row by row: by Edax, by flipq itself, or by hand."""

import re
from collections.abc import Sequence

from ..games.base import Game
from ..games.boards import BLACK, WHITE
from ..support.errors import FlipqError
from .obf import CELLS, Problem, from_cells, is_board_line
from .textfile import Line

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
