"""The Python API for reading game files."""

import logging
from pathlib import Path

from ..games import GameName
from ..records.entry import BadGame, Entry
from ..records.reading import load_games
from ..roster.lookup import playable_games
from ..support.errors import FlipqError

log = logging.getLogger(__name__)


def read_games(
    file: str | Path,
    *,
    game: GameName | None = None,
    board: int | None = None,
    skip_bad: bool = False,
) -> list[Entry]:
    """The games or positions in a file of any format that flipq reads.

    A game that cannot be played through raises, or with `skip_bad` is left out with a warning.
    """
    boards, path = playable_games(None, game, board), Path(file).expanduser()
    if not path.is_file():
        raise FlipqError(f"There is no file {file}.")
    entries = []
    for entry in load_games(path, boards):
        if not isinstance(entry, BadGame):
            entries.append(entry)
        elif skip_bad:
            log.warning(f"Left out {file}, {entry}")
        else:
            raise FlipqError(f"{file}, {entry}")
    return entries
