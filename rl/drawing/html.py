"""Tables and captions. All text is escaped, as a player's name may hold anything."""

from collections.abc import Iterable, Sequence
from html import escape


def captioned(picture: str, *lines: str) -> str:
    return f"<div>{picture}<p>{'<br>'.join(map(escape, filter(None, lines)))}</p></div>"


def table(header: Sequence[object], rows: Iterable[Sequence[object]]) -> str:
    def line(tag: str, cells: Sequence[object]) -> str:
        return "<tr>" + "".join(f"<{tag}>{escape(str(cell))}</{tag}>" for cell in cells) + "</tr>"

    return f"<table>{line('th', header)}{''.join(line('td', row) for row in rows)}</table>"
