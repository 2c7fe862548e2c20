"""Reading the file that `--starts` or `--from-games` names."""

import logging
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from ..games import Game
from ..learning.recorded import RecordedGames
from ..records.entry import BadGame
from ..records.reading import load_games
from ..settings import Settings
from ..support.errors import FlipqError
from ..support.jobs import working

MOST_NAMED = 10  # bad games
log = logging.getLogger(__name__)


def read_recorded(settings: Settings, game: Game) -> tuple[RecordedGames, int]:
    """The games that can be used, and how many bad ones were left out."""
    path, bad, unfinished = Path(settings.game_file), list[BadGame](), 0
    entries, kept = load_games(path, [game]), []
    with working(f"Reading {path.name}", len(entries)) as job:
        for entry in entries:
            job.done += 1
            if isinstance(entry, BadGame):
                bad.append(entry)
            elif settings.starts and not entry.record.turn:
                why = "it is a finished game. To learn from whole games, use --from-games."
                bad.append(BadGame(entry.number, entry.line, why))
            elif settings.from_games and (entry.record.turn or not entry.record.moves):
                unfinished += 1
            else:
                kept.append(RecordedGames.of(game, [entry.record]))
    if not kept:
        why = "no game in it is played to the end. For openings and positions, use --starts."
        raise FlipqError(f"{path}: {why if unfinished else bad[0]}")
    for line in _left_out(path, bad, unfinished, len(entries)):
        log.warning(line)
    return RecordedGames._make(map(np.concatenate, zip(*kept, strict=True))), len(bad)


def _left_out(path: Path, bad: list[BadGame], unfinished: int, games: int) -> Iterator[str]:
    for fault in bad[:MOST_NAMED]:
        yield f"Left out {path}, {fault}"
    if len(bad) > MOST_NAMED:
        yield f"Left out {len(bad):,} bad games in all. `flipq review --fast` names each one."
    if unfinished:
        yield f"Left out {unfinished:,} of the {games:,} games in {path}: they stop before the end."
