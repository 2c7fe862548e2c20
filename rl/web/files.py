"""Reading the game files that the page uploads, and writing those that it downloads."""

from collections.abc import Iterator

from ..games import Game
from ..records.entry import BadGame, Entry
from ..records.reading import GameFile, read_games
from ..records.record import Record
from ..records.writing import games_text
from .questions import Saving
from .views import Json

GAMES_A_BATCH = 200


def games_in(content: bytes, game: Game) -> Iterator[Json]:
    """A file's games in batches, so that one can be chosen before all have been played through."""
    games = read_games(content, [game])
    return (_batch(games, first) for first in range(0, len(games), GAMES_A_BATCH))


def saved(record: Record, asked: Saving) -> Json:
    details = asked.model_dump(exclude={"transcript", "ending"})
    return {"text": games_text([Entry(record, **details)], asked.ending)}


def _batch(games: GameFile, first: int) -> Json:
    indices = range(len(games))[first : first + GAMES_A_BATCH]
    return {"total": len(games), "games": [_describe(games[i], len(games) > 1) for i in indices]}


def _describe(entry: Entry | BadGame, numbered: bool) -> Json:
    if isinstance(entry, BadGame):
        return {"number": entry.number, "error": str(entry) if numbered else entry.fault}
    record = entry.record
    on_board = "" if record.turn else "{}-{}".format(*record.discs())
    return {
        "number": entry.number,
        "start": record.before(0).text(),  # nothing, for the usual start
        "moves": record.transcript().split(),
        "opening": entry.opening,
        "black": entry.black,
        "white": entry.white,
        "result": entry.result or on_board,
        "event": entry.event or entry.title,
        "date": entry.date,
        "notes": entry.notes,
    }
