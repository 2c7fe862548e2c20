"""Boards as pictures, for notebooks."""

from collections.abc import Mapping, Sequence
from html import escape
from string import ascii_lowercase
from typing import TYPE_CHECKING

from ..arrays import Positions

if TYPE_CHECKING:
    from .base import Game

SQUARE, MARGIN = 36, 18  # pixels
FILLS = {1: "#111", -1: "#f8f8f8"}  # Black and White
MOST_BOARDS = 8


def board_svg(
    game: "Game", cells: Sequence[int], labels: Mapping[int, str], last: int | None = None
) -> str:
    """`cells` is 1 for a black disc, −1 for a white one and 0 for none. `last` gets a dot."""
    shapes = [
        _text(_centre(column), MARGIN // 2, ascii_lowercase[column], "#888")
        for column in range(game.columns)
    ]
    shapes += [_text(MARGIN // 2, _centre(row), str(row + 1), "#888") for row in range(game.rows)]
    for square, cell in enumerate(cells):
        y, x = map(_centre, divmod(square, game.columns))
        shapes.append(
            f'<rect x="{x - SQUARE // 2}" y="{y - SQUARE // 2}" width="{SQUARE}" '
            f'height="{SQUARE}" fill="#1f7a4d" stroke="#0f4429"/>'
        )
        if cell:
            shapes.append(f'<circle cx="{x}" cy="{y}" r="15" fill="{FILLS[cell]}"/>')
        if square == last:
            shapes.append(f'<circle cx="{x}" cy="{y}" r="3" fill="#e4572e"/>')
        if square in labels:
            shapes.append(_text(x, y, labels[square], "#fff"))
    width, height = (MARGIN + count * SQUARE + 1 for count in (game.columns, game.rows))
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" role="img" '
        f'font-family="sans-serif" font-size="11" text-anchor="middle">{"".join(shapes)}</svg>'
    )


def positions_html(game: "Game", positions: Positions) -> str:
    """The first few of a batch. A position has no colours, so the mover is drawn in black."""
    shown = positions[:MOST_BOARDS]
    own, other = game.cells(shown).astype(int).transpose(1, 0, 2)
    boards = [
        board_svg(game, cells.tolist(), dict.fromkeys(legal.nonzero()[0].tolist(), "•"))
        for cells, legal in zip(own - other, game.legal(shown), strict=True)
    ]
    more = f"; the first {len(shown)} of {len(positions):,}" if len(shown) < len(positions) else ""
    return captioned(" ".join(boards), f"{game}, with the mover in black{more}")


def captioned(picture: str, *lines: str) -> str:
    return f"<div>{picture}<p>{'<br>'.join(map(escape, filter(None, lines)))}</p></div>"


def _centre(index: int) -> int:
    return MARGIN + index * SQUARE + SQUARE // 2


def _text(x: int, y: int, text: str, colour: str) -> str:
    return f'<text x="{x}" y="{y + 4}" fill="{colour}">{escape(text)}</text>'
