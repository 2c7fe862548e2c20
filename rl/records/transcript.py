"""Transcripts: games as people type or paste them, with their titles and starting positions."""

import re
from collections.abc import Sequence
from itertools import pairwise

from ..games import Game
from ..support import FlipqError
from . import movetext, positions
from .parsed_game import ParsedGame, likeliest_board
from .positions import is_board_line, parse_board_line, stated_mover
from .record import Record, Start
from .spreadsheet import HEADINGS, columns_named, describe
from .textfile import Line, content_lines

LABEL = re.compile(r"(.{1,200}?):(?![0-9]{2})\s*(.*)")
DETAILS = [name for name in HEADINGS if name not in ("moves", "start")]
PLAIN_LABELS = ("transcript", "moves")
MOST_LINES, MOST_LETTERS = 100, 20_000  # of a game that one more line may continue


def parse_game(game: Game, text: str) -> Record:
    """The game on one line, as `Record.text` writes it. It need not be finished."""
    record = Record(game)
    if is_board_line(text, [game]):
        problem, text = parse_board_line(1, text, [game])
        record = Record(game, start=Start(problem.position, problem.colour))
    movetext.play_moves(record, movetext.split_result(text)[0])
    return record


def find_games(text: str, boards: Sequence[Game]) -> list[ParsedGame]:
    lines = content_lines(text.translate(movetext.FULL_WIDTH))
    if "Transcript:" in text and "Black (X)" in text:  # the whole output of `flipq play`
        lines = [line for line in lines if line[1].startswith("Transcript:")]
    lines = movetext.unwrapped(line for line in lines if not positions.is_frame(line[1]))
    return _Reader(lines, boards).read()


class _Reader:
    """Sorts lines into titles, positions, new games and continuations of wrapped games."""

    def __init__(self, lines: list[Line], boards: Sequence[Game]) -> None:
        self.lines, self.boards = lines, boards
        self.taken = 0
        self.parsed_games: list[ParsedGame] = []
        self.titles: list[list[Line]] = [[]]  # above each game, and since the last
        self.open: ParsedGame | None = None  # the game that the next line may continue

    def read(self) -> list[ParsedGame]:
        while self.taken < len(self.lines):
            if rows := positions.count_rows(self.lines, self.taken, self.boards):
                self._diagram(self._take(rows))
            else:
                self._line(*self._take(1)[0])
        if self.parsed_games:
            _give_labels_back(self.parsed_games, self.titles)
        for parsed, titles in zip(self.parsed_games, self.titles, strict=False):
            _describe(parsed, titles, self.boards[0])
        return self.parsed_games

    def _take(self, count: int) -> list[Line]:
        self.taken += count
        return self.lines[self.taken - count : self.taken]

    def _ahead(self) -> str:
        return self.lines[self.taken][1] if self.taken < len(self.lines) else ""

    def _begin(self, number: int) -> ParsedGame:
        self.open = ParsedGame(number)
        self.parsed_games.append(self.open)
        self.titles.append([])
        return self.open

    def _title(self, text: str) -> None:
        self.titles[-1].append((self.lines[self.taken - 1][0], text))
        if self.open and self.open.moves and re.search(r"[^\W\d]", text):
            self.open = None

    def _line(self, number: int, text: str) -> None:
        text = self._without_label(text)
        if is_board_line(text, self.boards):
            self._board_line(number, text)
            return
        moves, result = movetext.split_result(text)
        named, name = movetext.split_name(moves)
        numbered = self._follows_by_number(moves)
        if numbered:
            self._add(self.parsed_games[-1], number, text)
        elif name and _length_alone(named, self.boards):
            self._title(name)
            self._add(self._begin(number), number, f"{named} {result}")
            self.open = None
        elif movetext.is_title(moves):
            movetext.skip_title(number, text)
            self._title(text)
        elif re.search("[a-z][0-9]", moves.lower()) or not movetext.is_only_moves(moves):
            parsed = self.open if numbered is None else None
            if not (parsed and self._continues(parsed, moves)):
                parsed = self._begin(number)
            self._add(parsed, number, text)
        elif result and self.open:
            self._add(self.open, number, text)

    def _follows_by_number(self, moves: str) -> bool | None:
        """Whether move numbers say that this line is more of the last game. None if they do not."""
        games = self.parsed_games
        if not (games and moves[:1].isdigit() and _has_room(last := games[-1])):
            return None
        squares, played = movetext.squares_in(moves), movetext.squares_in(last.text)
        begins_again = len(last.moves) == 1 and squares[:1] == played[:1]
        if begins_again and _length_alone(moves, self.boards) == len(squares):
            return None  # a numbered list of short openings
        return movetext.numbering_goes_on(last.text, moves)

    def _without_label(self, text: str) -> str:
        """What follows `Transcript:` or `Game 3:`, if that is moves or a board."""
        found = LABEL.fullmatch(text)
        if not found or not movetext.is_title(found[1]) or is_board_line(found[1], self.boards):
            return text
        label, rest = found.groups()
        if label.lower() in PLAIN_LABELS:
            self.open = None if self.open and self.open.moves else self.open
            return rest
        if (len(movetext.squares_in(rest)) > 1 and not movetext.is_title(rest)) or is_board_line(
            rest, self.boards
        ):
            self._title(label)
            return rest
        return text

    def _add(self, parsed: ParsedGame, number: int, text: str) -> None:
        moves, result = movetext.split_result(text)
        parsed.moves.append((number, moves))
        if result:
            parsed.result, self.open = movetext.parse_result(result), None

    def _board_line(self, number: int, text: str) -> None:
        parsed = self._begin(number)
        try:
            start, rest = parse_board_line(number, text, self.boards)
        except FlipqError as error:
            parsed.fault = str(error)
            return
        parsed.starts = [start]
        # OBF keeps scores and remarks behind a semicolon, and Edax a saved game's moves.
        moves, _, remark = rest.partition(";")
        if moves := moves.strip() or _saved_by_edax(remark):
            self._add(parsed, number, moves)
        elif movetext.squares_in(rest) and movetext.is_only_moves(movetext.split_result(rest)[0]):
            parsed.note = "What follows the semicolon is a comment. Remove it to play those moves."

    def _diagram(self, rows: list[Line]) -> None:
        texts = [text for _, text in rows + self.titles[-1][::-1]]
        mover = next(filter(None, map(stated_mover, texts)), None)
        parsed = self._begin(rows[0][0])
        if re.match(r"Black \(X\) [0-9]", self._ahead()):  # the disc counts from `flipq play`
            self._take(1)
        if not mover and (mover := stated_mover(self._ahead())):
            self._take(1)
        try:
            parsed.starts = positions.parse_diagram(rows, mover, self.boards)
        except FlipqError as error:
            parsed.fault = str(error)

    def _continues(self, parsed: ParsedGame, moves: str) -> bool:
        """Whether a line continues this game, rather than starting the next one."""
        if not _has_room(parsed):
            return False
        played, squares = movetext.squares_in(parsed.text), movetext.squares_in(moves)
        # No square is played twice, so most lines can be decided without playing a move.
        taken = set(played)
        repeated = [square in taken for square in squares]
        if repeated[:1] == [True] or 2 * sum(repeated) > len(squares):
            return False
        if len(parsed.moves) > 1 and not _length_alone(moves, self.boards):
            return True
        # The boards that the next game may use. Games from the usual start all share one.
        boards = self.boards if parsed.starts else [likeliest_board([parsed], self.boards)]
        alone = _length_alone(moves, boards)
        if parsed.fault or self._legal_length(parsed, "") < len(played):
            return not alone  # the rest of a game that is bad already
        further = self._legal_length(parsed, moves) - len(played)
        if squares and alone == len(squares):  # it is a game by itself
            wrapped = len(parsed.moves) != 1 or _is_fragment(self._ahead(), boards)
            return further == alone and wrapped
        if len(parsed.moves) == 1:
            return further > alone
        return further >= alone

    def _legal_length(self, parsed: ParsedGame, more: str) -> int:
        text = f"{parsed.text} {more}"
        return max(
            movetext.legal_length(record, text) for record in parsed.starting_records(self.boards)
        )


def _has_room(parsed: ParsedGame) -> bool:
    return len(parsed.moves) < MOST_LINES and len(parsed.text) <= MOST_LETTERS and not parsed.result


def _saved_by_edax(remark: str) -> str:
    """The moves, if they follow a board's semicolon at once, or run together as in `c3c4e3`."""
    first = remark.partition(";")[0]
    squares = len(movetext.squares_in(first))
    if ":" in first or movetext.is_title(first) or not squares:
        return ""
    if squares == 1:
        return first if remark[:1].strip() and ";" not in remark else ""
    return first.strip() if remark[:1].strip() or len(first.split()) == 1 else ""


def _length_alone(moves: str, boards: Sequence[Game]) -> int:
    return max(movetext.legal_length(Record(game), moves) for game in boards)


def _is_fragment(text: str, boards: Sequence[Game]) -> bool:
    """Whether these are moves that cannot begin a game."""
    if movetext.is_title(text) or not movetext.squares_in(text) or is_board_line(text, boards):
        return False
    return _length_alone(text, boards) == 0


def _give_labels_back(parsed_games: list[ParsedGame], titles: list[list[Line]]) -> None:
    """Move a line such as `Black: Ann` to the game before it, where that is whose it is.

    `titles` has the lines above each game, and then those below the last. A label follows its game
    if the file ends with it and does not begin with it, or if a blank line parts it from the next.
    """
    labels = [{_label(text) for _, text in lines} for lines in titles]
    sensei = [own for own in labels if "black disks" in own]  # its labels always follow the game
    trailing = labels[-1].union(*sensei) - labels[0]
    for index, (before, after) in enumerate(pairwise(parsed_games), 1):
        numbers = [max([before.line, *dict(before.moves)]), *dict(titles[index]), after.line]
        blank = next((above for above, below in pairwise(numbers) if below > above + 1), 0)
        given: set[str] = set()
        for number, text in list(titles[index]):
            label = _label(text)
            if label and label not in given and (label in trailing or number <= blank):
                given.add(label)
                titles[index].remove((number, text))
                titles[index - 1].append((number, text))
    titles[-2] += titles[-1]


def _label(title: str) -> str:
    return title.partition(":")[0].strip().lower() if ":" in title else ""


def _describe(parsed: ParsedGame, titles: list[Line], game: Game) -> None:
    """A line such as `Black: Ann` is read as a table's cell is. The rest become the title."""
    row, others = dict[str, str](), []
    for _, title in titles:
        name = next((name for name in DETAILS if columns_named(name, [_label(title)])), None)
        if name and name not in row:
            row[name] = title.partition(":")[2].strip()
        elif re.search(r"\w", title) and not stated_mover(title) and title.lower() != "notes:":
            others.append(title.strip('",; \t'))
    describe(parsed, row, game)
    parsed.title = " / ".join(others)
