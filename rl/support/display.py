"""Results as text and as HTML. HTML escapes all text, as a name may hold anything."""

import unicodedata
from collections.abc import Iterable, Sequence
from html import escape

SEARCH_NOTE = "This result uses search on top of learned values."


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


def html_table(header: Sequence[object], rows: Iterable[Sequence[object]], *notes: str) -> str:
    def line(tag: str, cells: Sequence[object]) -> str:
        return "<tr>" + "".join(f"<{tag}>{escape(str(cell))}</{tag}>" for cell in cells) + "</tr>"

    table = f"<table>{line('th', header)}{''.join(line('td', row) for row in rows)}</table>"
    return f"<div>{table}<p>{'<br>'.join(map(escape, filter(None, notes)))}</p></div>"
