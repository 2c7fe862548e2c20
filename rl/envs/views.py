"""One game as an agent sees it, the same in both environments."""

from typing import Any

import numpy as np
from gymnasium.spaces import Box
from numpy.typing import NDArray

from ..games import Game, swap
from ..records import Record, diagram
from ..support import FlipqError, Floats

GYMNASIUM_ID = "flipq/Game-v0"
METADATA: dict[str, Any] = {"render_modes": ["ansi", "human", "rgb_array"], "render_fps": 1}
_ROWS, _COLUMNS = np.mgrid[:48, :48]  # the pixels of one square
DISC, GRID = np.hypot(_ROWS - 24, _COLUMNS - 24) < 20, _ROWS * _COLUMNS == 0
# An empty square, Black (1), the grid (2), and White (-1).
RGB = np.array([(31, 122, 77), (17, 17, 17), (15, 68, 41), (248, 248, 248)], np.uint8)


def planes_space(game: Game) -> Box:
    return Box(0.0, 1.0, game.planes(game.start(1)).shape[1:], np.float32)


def planes(record: Record, colour: int) -> Floats:
    """The input planes that flipq's own networks get, from this colour's view."""
    position = record.positions[-1]
    return np.array(record.game.planes(position if colour == record.viewer else swap(position))[0])


def action_mask(record: Record, colour: int) -> NDArray[np.int8]:
    """1 for each legal move; all 0 when it is not this colour's turn."""
    legal = record.game.legal(record.positions[-1])[0] & (record.turn == colour)
    return np.asarray(legal, np.int8)


def checked_render_mode(mode: str | None) -> str | None:
    if mode not in (None, *METADATA["render_modes"]):
        raise FlipqError(f"render_mode must be 'ansi', 'human', 'rgb_array' or None, not {mode!r}.")
    return mode


def rendered(record: Record, mode: str | None) -> Any:
    """The board as a picture, or as text: returned for `ansi`, and printed for `human`."""
    if mode == "rgb_array":
        cells = np.reshape(record.cells(), (record.game.rows, record.game.columns))
        return RGB[np.kron(cells, DISC) + 2 * np.tile(GRID, cells.shape)]
    text = diagram(record.game, record.cells(), {}, record.last_move)
    if mode == "human":
        print(text, end="\n\n")
    return text if mode == "ansi" else None
