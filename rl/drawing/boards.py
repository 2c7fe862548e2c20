"""A board as an SVG picture."""

from collections.abc import Mapping, Sequence
from html import escape
from string import ascii_lowercase

SQUARE, MARGIN = 36, 18  # pixels
FILLS = {1: "#111", -1: "#f8f8f8"}  # Black and White
BOARD, GRID, LAST_MOVE = "#1f7a4d", "#0f4429", "#e4572e"


def board_svg(
    columns: int, cells: Sequence[int], labels: Mapping[int, str], last: int | None = None
) -> str:
    """`cells` is 1 for a black disc, −1 for a white one and 0 for none. `last` gets a dot."""
    rows = len(cells) // columns
    shapes = [
        _text(_centre(column), MARGIN // 2, ascii_lowercase[column], "#888")
        for column in range(columns)
    ]
    shapes += [_text(MARGIN // 2, _centre(row), str(row + 1), "#888") for row in range(rows)]
    for square, cell in enumerate(cells):
        y, x = map(_centre, divmod(square, columns))
        shapes.append(
            f'<rect x="{x - SQUARE // 2}" y="{y - SQUARE // 2}" width="{SQUARE}" '
            f'height="{SQUARE}" fill="{BOARD}" stroke="{GRID}"/>'
        )
        if cell:
            shapes.append(f'<circle cx="{x}" cy="{y}" r="15" fill="{FILLS[cell]}"/>')
        if square == last:
            shapes.append(f'<circle cx="{x}" cy="{y}" r="3" fill="{LAST_MOVE}"/>')
        if square in labels:
            shapes.append(_text(x, y, labels[square], "#fff"))
    width, height = (MARGIN + count * SQUARE + 1 for count in (columns, rows))
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" role="img" '
        f'font-family="sans-serif" font-size="11" text-anchor="middle">{"".join(shapes)}</svg>'
    )


def _centre(index: int) -> int:
    return MARGIN + index * SQUARE + SQUARE // 2


def _text(x: int, y: int, text: str, colour: str) -> str:
    return f'<text x="{x}" y="{y + 4}" fill="{colour}">{escape(text)}</text>'
