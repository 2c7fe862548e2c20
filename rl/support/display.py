"""Text that people read or type: results, tables and commands."""

import os
import re
import shlex
import unicodedata
from collections.abc import Callable, Sequence
from html import escape

SEARCH_NOTE = "This result uses search on top of learned values."


def visible(text: str) -> str:
    """The text with its control characters spelt out, so that a terminal does not obey them."""
    return "".join(
        ascii(letter)[1:-1] if unicodedata.category(letter) in ("Cc", "Cf", "Cs") else letter
        for letter in text
    )


def split_words(command: str) -> list[str]:
    """As a shell splits it, but the backslashes of a Windows path are kept."""
    lexer = shlex.shlex(command, posix=True)
    escapes = os.name != "nt" and re.search(r"""\\[ "']""", command)
    lexer.whitespace_split, lexer.commenters, lexer.escape = True, "", "\\" if escapes else ""
    return list(lexer)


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


class ShownAsText:
    """A result that a notebook shows as the command prints it."""

    text: Callable[..., str]

    def _repr_html_(self) -> str:
        return f"<pre>{escape(self.text())}</pre>"
