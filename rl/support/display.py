"""Results as text, HTML and SVG. HTML and SVG escape all text, as a name may hold anything."""

import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from html import escape
from string import ascii_lowercase

SEARCH_NOTE = "This result uses search on top of learned values."

# A board as a picture
SQUARE, MARGIN = 36, 18  # pixels
FILLS = {1: "#111", -1: "#f8f8f8"}  # Black and White
BOARD, GRID, LAST_MOVE = "#1f7a4d", "#0f4429", "#e4572e"


def visible(text: str) -> str:
    """The text with its control characters spelt out, so that a terminal does not obey them."""
    return "".join(
        ascii(letter)[1:-1] if unicodedata.category(letter) in ("Cc", "Cf", "Cs") else letter
        for letter in text
    )


def text_table(rows: Sequence[Sequence[object]], markdown: bool = False) -> str:
    """Columns padded to line up: the first to the left, and the others to the right.

    In Markdown, all are to the left, and the first row is the header.
    """
    cells = [[str(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    if markdown:
        cells.insert(1, ["-" * width for width in widths])
        return "\n".join(f"| {' | '.join(map(str.ljust, row, widths))} |" for row in cells)
    return "\n".join(
        "  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]).rstrip()
        for row in cells
    )


def captioned(picture: str, *lines: str) -> str:
    return f"<div>{picture}<p>{'<br>'.join(map(escape, filter(None, lines)))}</p></div>"


def html_table(header: Sequence[object], rows: Iterable[Sequence[object]]) -> str:
    def line(tag: str, cells: Sequence[object]) -> str:
        return "<tr>" + "".join(f"<{tag}>{escape(str(cell))}</{tag}>" for cell in cells) + "</tr>"

    return f"<table>{line('th', header)}{''.join(line('td', row) for row in rows)}</table>"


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
