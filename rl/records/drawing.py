"""A game as a picture, for notebooks."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from ..games.boards import COLOUR_NAMES
from ..games.drawing import board_svg, captioned

if TYPE_CHECKING:
    from .record import Record


def record_html(record: "Record", labels: Mapping[int, str] | None = None, note: str = "") -> str:
    """The board as it stands, over the moves so far. The legal moves get dots, or `labels`."""
    last = record.moves[-1] if record.moves else None
    board = board_svg(
        record.game, record.cells(), labels or dict.fromkeys(record.legal(), "•"), last
    )
    state = f"{COLOUR_NAMES[record.turn]} to move." if record.turn else record.result()
    return captioned(board, state, note, record.transcript())
