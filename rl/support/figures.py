"""Figures for a page or a notebook: their style, saving them, and boards drawn in them."""

import io
import math
import textwrap
import zlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from string import ascii_lowercase
from typing import Any, NamedTuple

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure
from matplotlib.patches import Circle

from .atomic import check_output, write_atomically
from .errors import FlipqError

# Without a date, the same runs give the same file.
FORMATS: dict[str, dict[str, None]] = {
    ".png": {},
    ".pdf": {"CreationDate": None},
    ".svg": {"Date": None},
}
STYLE: dict[Any, object] = {
    "font.size": 8,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
    "svg.fonttype": "none",
    "svg.hashsalt": "flipq",
    "text.parse_math": False,  # a $ in a name does not start a formula
    "text.usetex": False,
}
SIGNATURE = b"<!--flipq "  # a saved figure ends in this and its checksum
PAGE_WIDTH = 7.0  # inches
LETTERS_AN_INCH = 15
BOARDS_A_ROW = 4
FILLS = {1: "#111", -1: "#f8f8f8"}  # Black and White
BOARD, GRID, LAST_MOVE = "#1f7a4d", "#0f4429", "#e4572e"


@dataclass(frozen=True)
class Plot:
    """A figure that notebooks display. `figure` is the matplotlib object, which you may change."""

    figure: Figure

    def save(self, file: str | Path, *, overwrite: bool = False) -> None:
        """Write it as PNG, PDF or SVG, whichever the name ends in."""
        check_figure(path := Path(file).expanduser(), overwrite)
        suffix = path.suffix.lower()
        comment = b"%" if suffix == ".pdf" else b""  # this makes the signature a comment there too
        write_atomically(path, _signed(self._rendered(suffix) + comment))

    def html(self) -> str:
        return "<svg" + self._rendered(".svg").decode().partition("<svg")[2]

    def _rendered(self, suffix: str, dpi: int = 200) -> bytes:
        content = io.BytesIO()
        with matplotlib.rc_context(STYLE):
            self.figure.savefig(content, format=suffix[1:], dpi=dpi, metadata=FORMATS[suffix])
        return content.getvalue()

    def _repr_png_(self) -> bytes:
        return self._rendered(".png", dpi=120)


def check_figure(file: Path, overwrite: bool, in_use: Iterable[str | Path | None] = ()) -> None:
    """As `check_output`, but a figure that flipq drew is replaced, unless it has been edited."""
    if file.suffix.lower() not in FORMATS:
        raise FlipqError(f"{file} must end in one of {', '.join(FORMATS)}.")
    content = file.read_bytes() if file.is_file() else b""
    is_ours = content == _signed(content.rpartition(SIGNATURE)[0])
    check_output(file, overwrite or is_ours, in_use)


def _signed(content: bytes) -> bytes:
    return content + SIGNATURE + b"%08x-->\n" % zlib.crc32(content)


def wrapped(text: str, figure: Figure) -> str:
    """Matplotlib's own wrapping would take text between two $ for a formula."""
    width = int(figure.get_figwidth() * LETTERS_AN_INCH)
    return "\n".join(textwrap.fill(line, width) for line in text.split("\n"))


class CaptionedBoard(NamedTuple):
    columns: int
    cells: Sequence[int]  # 1 for a black disc, −1 for a white one and 0 for none
    labels: Mapping[int, str]
    last: int | None  # this square gets a dot
    caption: str


@matplotlib.rc_context(STYLE)
def boards_plot(boards: Sequence[CaptionedBoard], note: str) -> Plot:
    across = min(len(boards), BOARDS_A_ROW)
    size = 3 * across, 3.2 * math.ceil(len(boards) / across) + 0.3
    figure = Figure(figsize=size, layout="constrained")
    figure.supxlabel(wrapped(note, figure), fontsize="medium")
    draw_boards(figure, boards, across)
    return Plot(figure)


def draw_boards(page: Figure | SubFigure, boards: Sequence[CaptionedBoard], across: int) -> None:
    for number, (columns, cells, labels, last, caption) in enumerate(boards, 1):
        axes = page.add_subplot(math.ceil(len(boards) / across), across, number)
        as_board(axes, columns, len(cells) // columns)
        axes.set_facecolor(BOARD)
        axes.set_title(caption, fontsize="medium")
        for square, cell in enumerate(cells):
            y, x = divmod(square, columns)
            if cell:
                axes.add_patch(Circle((x, y), 0.42, color=FILLS[cell], linewidth=0))
            if square == last:
                axes.add_patch(Circle((x, y), 0.09, color=LAST_MOVE))
            if square in labels:
                axes.text(x, y, labels[square], color="white", ha="center", va="center", size=6.5)


def as_board(axes: Axes, columns: int, rows: int) -> None:
    """Give these axes a board's squares and names. Square (x, y) is centred on whole numbers."""
    axes.set(xlim=(-0.5, columns - 0.5), ylim=(rows - 0.5, -0.5), aspect="equal")
    axes.set_xticks(range(columns), list(ascii_lowercase[:columns]))
    axes.set_yticks(range(rows), [str(row + 1) for row in range(rows)])
    axes.set_xticks([x + 0.5 for x in range(columns - 1)], minor=True)
    axes.set_yticks([y + 0.5 for y in range(rows - 1)], minor=True)
    axes.tick_params(which="both", length=0, labelsize=6.5)
    axes.grid(which="minor", color=GRID, linewidth=0.5)
    axes.spines[:].set_visible(False)
