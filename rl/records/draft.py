"""A game as a format's reader finds it, before its moves have been played."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from ..games.base import Game
from ..games.boards import COLOUR_NAMES
from ..support.errors import FlipqError
from .entry import BadGame, Entry
from .movetext import legal_length, play_moves
from .obf import Problem
from .record import Record, Start
from .results import Result
from .textfile import Line, printable

GAMES_TO_CHOOSE_A_BOARD = 5


@dataclass(slots=True)
class Draft:
    """Finding drafts is quick and playing them is not, so a large file can be listed at once."""

    line: int
    moves: list[Line] = field(default_factory=list)
    # One for a given position; two, the likelier first, where it does not say who is to move.
    starts: list[Problem] = field(default_factory=list)
    movers: list[int] | None = None  # each move's colour, where the format gives it
    black: str = ""
    white: str = ""
    result: Result | None = None
    opening: int = 0
    title: str = ""
    event: str = ""
    date: str = ""
    note: str = ""
    fault: str = ""  # why it cannot be played, if that is known already

    @property
    def text(self) -> str:
        return " ".join(text for _, text in self.moves)

    def beginnings(self, boards: Sequence[Game]) -> list[Record]:
        """Each way in which this game could begin."""
        given = [
            Record(start.game, start=Start(start.position, start.colour)) for start in self.starts
        ]
        return given or [Record(game) for game in boards]


def likeliest_board(drafts: Sequence[Draft], boards: Sequence[Game]) -> Game:
    """For games that do not say: the board on which most of the first few is legal."""
    unsaid = [draft for draft in drafts if not draft.starts][:GAMES_TO_CHOOSE_A_BOARD]
    return max(boards, key=lambda game: sum(legal_length(Record(game), d.text) for d in unsaid))


def replay(draft: Draft, number: int, board: Game) -> Entry | BadGame:
    if draft.fault:
        return BadGame(number, draft.line, draft.fault)
    record, guessed = _beginning(draft, board)
    for line, text in draft.moves:
        try:
            play_moves(record, text)
        except FlipqError as error:
            return BadGame(number, line, str(error))
    for ply, (mover, turn) in enumerate(zip(draft.movers or [], record.turns, strict=False), 1):
        if mover != turn:
            cause = f"it is written as {COLOUR_NAMES[mover]}'s, on {COLOUR_NAMES[turn]}'s turn."
            return BadGame(number, draft.line, f"ply {ply}: {cause}")
    notes = [guessed, draft.note, _about_result(draft.result, record)]
    return Entry(
        record,
        black=printable(draft.black),
        white=printable(draft.white),
        result=printable(draft.result.text) if draft.result else "",
        opening=min(draft.opening, len(record.moves)),
        event=printable(draft.event),
        date=printable(draft.date),
        title=printable(draft.title),
        number=number,
        line=draft.line,
        notes=tuple(filter(None, notes)),
    )


def _beginning(draft: Draft, board: Game) -> tuple[Record, str]:
    """The game before its first move, and a note if its mover had to be guessed."""
    records = draft.beginnings([board])
    if len(records) == 1:
        return records[0], ""
    first, second = (legal_length(record, draft.text) for record in draft.beginnings([board]))
    if first != second:
        return records[0 if first > second else 1], ""
    return records[0], (
        f"The diagram does not say who is to move; by the count of discs it is "
        f"{COLOUR_NAMES[records[0].turn]}. If not, add the line "
        f"'{COLOUR_NAMES[records[1].turn]} to move'."
    )


def _about_result(result: Result | None, record: Record) -> str:
    if result is None:
        return ""
    if record.turn:
        return "The moves stop before the end, so the recorded result is not the last board's."
    return "" if result.fits(record) else "The recorded result is not the one that the moves give."
