"""A game as a format's reader finds it, before its moves have been played."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import islice

from ..games import COLOUR_NAMES, Game
from ..support import FlipqError
from .movetext import Result, legal_length, play_moves, without_padding
from .positions import Problem
from .record import BadGame, Entry, Record, Start
from .textfile import Line, printable

GAMES_TO_CHOOSE_A_BOARD = 5
XOT_PLIES = 8  # of an opening from the XOT list, which the players are given


@dataclass(slots=True)
class ParsedGame:
    """Parsing is quick and replaying moves is slow, so a large file is listed from these."""

    line: int
    moves: list[Line] = field(default_factory=list)
    # One item for a given position; two, likelier first, if the file does not give the mover.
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

    def starting_records(self, boards: Sequence[Game]) -> list[Record]:
        """A record with no moves for each position that this game could start from."""
        given = [Record(game, start=Start(at, colour)) for _, game, at, colour in self.starts]
        return given or [Record(game) for game in boards]


def likeliest_board(parsed_games: Sequence[ParsedGame], boards: Sequence[Game]) -> Game:
    """For games that give no board: the board on which the first few have the most legal moves."""
    without_board = (parsed.text for parsed in parsed_games if not parsed.starts)
    texts = list(islice(without_board, GAMES_TO_CHOOSE_A_BOARD))
    return max(boards, key=lambda game: sum(legal_length(Record(game), text) for text in texts))


def replay(parsed: ParsedGame, number: int, board: Game) -> Entry | BadGame:
    if parsed.fault:
        return BadGame(number, parsed.line, parsed.fault)
    record, guessed = _starting_record(parsed, board)
    for line, text in without_padding(parsed.moves):
        try:
            play_moves(record, text)
        except FlipqError as error:
            return BadGame(number, line, str(error))
    for ply, (mover, turn) in enumerate(zip(parsed.movers or [], record.turns, strict=False), 1):
        if mover != turn:
            cause = f"it is written as {COLOUR_NAMES[mover]}'s, on {COLOUR_NAMES[turn]}'s turn."
            return BadGame(number, parsed.line, f"ply {ply}: {cause}")
    opening = parsed.opening or XOT_PLIES * ("(xot)" in parsed.event.lower())  # as WTHOR marks it
    notes = [guessed, parsed.note, _result_note(parsed.result, record)]
    return Entry(
        record,
        black=printable(parsed.black),
        white=printable(parsed.white),
        result=printable(parsed.result.text) if parsed.result else "",
        opening=min(opening, len(record.moves)),
        event=printable(parsed.event),
        date=printable(parsed.date),
        title=printable(parsed.title),
        number=number,
        line=parsed.line,
        notes=tuple(filter(None, notes)),
    )


def _starting_record(parsed: ParsedGame, board: Game) -> tuple[Record, str]:
    """The game before its first move, and a note if its mover had to be guessed."""
    records = parsed.starting_records([board])
    if len(records) == 1:
        return records[0], ""
    first, second = (legal_length(record.before(0), parsed.text) for record in records)
    if first != second:
        return records[0 if first > second else 1], ""
    return records[0], (
        f"The diagram does not say who is to move; by the count of discs it is "
        f"{COLOUR_NAMES[records[0].turn]}. If not, add the line "
        f"'{COLOUR_NAMES[records[1].turn]} to move'."
    )


def _result_note(result: Result | None, record: Record) -> str:
    if result is None:
        return ""
    if record.turn:
        return "The moves stop before the end, so the recorded result is not the last board's."
    return "" if result.fits(record) else "The recorded result is not the one that the moves give."
