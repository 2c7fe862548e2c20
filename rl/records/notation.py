"""Squares and boards as people read and write them."""

import re
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from ..games import BLACK, WHITE, Game
from ..support import Floats, Positions

COLUMNS = "abcdefgh"
DISCS = {BLACK: "X", WHITE: "O"}


def square_name(game: Game, move: int) -> str:
    row, column = divmod(move, game.columns)
    return f"{COLUMNS[column]}{row + 1}"


def square_names(game: Game, moves: Iterable[int]) -> str:
    return " ".join(square_name(game, move) for move in moves)


def parse_square(game: Game, text: str) -> int | None:
    """The move that a name such as `d3` or `D3` stands for, if it is on this board."""
    if not re.fullmatch("[a-hA-H][1-8]", text):
        return None
    row, column = int(text[1]) - 1, COLUMNS.index(text[0].lower())
    return row * game.columns + column if row < game.rows and column < game.columns else None


def values_by_square(game: Game, values: Floats) -> dict[str, float]:
    """One position's values, for its legal moves."""
    legal = np.flatnonzero(values > -np.inf).tolist()
    return {square_name(game, move): round(float(values[move]), 4) for move in legal}


def colours(game: Game, position: Positions, mover: int) -> list[int]:
    """BLACK, WHITE or 0 for each square of one position, in which `mover` is to play."""
    own, other = game.cells(position).astype(int)
    return list((mover * (own - other)).tolist())


def diagram(
    game: Game,
    cells: list[int],
    labels: dict[int, str],
    last: int | None = None,
    paint: Callable[[int, str], str] = lambda cell, text: text,
) -> str:
    """A board as text, with labels on empty squares and the last move in brackets.

    `paint` is given each square's disc, or 0, and its padded text.
    """
    width = max([3] + [len(label) + 1 for label in labels.values() if len(label) > 1])
    texts = [DISCS.get(cell) or labels.get(square, ".") for square, cell in enumerate(cells)]
    if last is not None:
        texts[last] = f"({texts[last]})"
    squares = [paint(cell, text.center(width)) for cell, text in zip(cells, texts, strict=True)]
    lines = ["  " + "".join(letter.center(width) for letter in COLUMNS[: game.columns])]
    for number, row in enumerate(in_rows(game, squares), 1):
        lines.append(f"{number} {row}")
    return "\n".join(line.rstrip() for line in lines)


def in_rows(game: Game, squares: Sequence[str]) -> list[str]:
    """The text of each square, joined row by row."""
    starts = range(0, game.squares, game.columns)
    return ["".join(squares[start : start + game.columns]) for start in starts]


def board_letters(cells: list[int], black: str = "X", white: str = "O") -> str:
    return "".join({BLACK: black, WHITE: white, 0: "-"}[cell] for cell in cells)


def value_labels(values: Floats) -> dict[int, str]:
    """One position's values as labels for `diagram`; whole numbers stay whole."""
    legal = np.flatnonzero(values > -np.inf)
    whole = (values[legal] % 1 == 0).all()
    return {move: format(values[move], "+.0f" if whole else "+.2f") for move in legal.tolist()}
