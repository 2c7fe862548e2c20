"""CSV with a column of moves, such as Kaggle's games from eOthello."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import dropwhile, islice
from typing import NamedTuple

from ..games import BLACK, WHITE, Game
from ..support import FlipqError
from . import movetext
from .movetext import DRAW, Result, is_only_moves, is_title, split_result, squares_in
from .parsed_game import ParsedGame
from .positions import is_board_line, parse_board_line
from .textfile import MAX_BYTES

Row = tuple[int, list[str]]  # the line on which it begins, and its cells

DELIMITERS = ",;\t|"
SAMPLE_ROWS = 50
MOST_LINES = 100  # of one row
# Patterns for each column's heading, matched after it is reduced to lower-case letters.
HEADINGS = {
    "moves": ".*(moves|movelist|transcript|sequence|kifu|record).*|game|line|opening",
    "black": "(player)?black(player)?(name)?",
    "white": "(player)?white(player)?(name)?",
    "winner": "winner",
    "result": "result|score",
    "black discs": "black(score|dis[ck]s)",
    "white discs": "white(score|dis[ck]s)",
    "event": "event|tournament(name)?",
    "date": "date|year",
    "start": "start|(start|starting|initial)?(board|position)",
}
WINNERS = {
    **dict.fromkeys(["1", "+1", "black", "b"], BLACK),
    **dict.fromkeys(["-1", "white", "w"], WHITE),
    **dict.fromkeys(["0", "draw", "tie"], DRAW),
}


class SheetLayout(NamedTuple):
    delimiter: str
    header: Row  # (0, []) where there is none
    columns: dict[str, int]  # keyed as HEADINGS is


def find_layout(text: str, boards: Sequence[Game]) -> SheetLayout | None:
    """The table's layout, or None for other text, such as a transcript with commas."""
    for delimiter in DELIMITERS:
        rows = [row[:2] for row in islice(_rows(text, delimiter), SAMPLE_ROWS)]
        if layout := _with_header(rows, delimiter) or _without_header(rows, delimiter, boards):
            return layout
    return None


def _rows(text: str, delimiter: str) -> Iterator[tuple[int, list[str], bool]]:
    """Each row that holds anything, and whether it has a quotation mark that is never closed.

    Such a mark would swallow the rows after it, so reading goes on from the next line.
    """
    csv.field_size_limit(max(csv.field_size_limit(), MAX_BYTES))
    read = partial(csv.reader, delimiter=delimiter, skipinitialspace=True)
    lines, first = [f"{line}\n" for line in text.split("\n")], 0
    while first < len(lines):
        cells, length = next(read([lines[first]])), 1
        if unclosed := bool(cells) and cells[-1].endswith("\n"):
            with suppress(csv.Error):
                reader = read(lines[first : first + MOST_LINES], strict=True)
                cells, length, unclosed = next(reader), reader.line_num, False
        if re.search(r"\w", "".join(cells)):
            yield first + 1, [cell.strip() for cell in cells], unclosed
        first += length


def _moves(cell: str) -> str:
    """Some tables hold a list as Python prints it."""
    return " ".join(cell.strip("[]").split())


def _holds_moves(cell: str) -> bool:
    return len(squares_in(cell)) > 1 and is_only_moves(split_result(_moves(cell))[0])


def _with_header(rows: list[Row], delimiter: str) -> SheetLayout | None:
    for index, (line, cells) in enumerate(rows):
        if any(map(_holds_moves, cells)):
            return None
        is_comment = cells[0][:1] in ("#", "%") and " " in cells[0]
        if is_comment or sum(map(bool, cells)) < 2 or not (named := columns_named("moves", cells)):
            continue
        # Several headings may match, such as `opening`, `moves` and `number of moves`. The column
        # with the longest lists of moves holds the game.
        lengths = Counter[int]()
        for _, row in rows[index + 1 :]:
            if sum(map(bool, row)) > 1 and all(map(squares_in, filter(None, row))):
                continue  # not a table: moves separated by commas, under a title with a comma
            for column in named:
                if column < len(row) and _holds_moves(row[column]):
                    lengths[column] += len(row[column])
        if lengths:
            found = {name: columns_named(name, cells) for name in HEADINGS}
            columns = {name: places[0] for name, places in found.items() if places}
            return SheetLayout(
                delimiter, (line, cells), columns | {"moves": lengths.most_common(1)[0][0]}
            )
    return None


def columns_named(name: str, headings: list[str]) -> list[int]:
    plain = (re.sub("[^a-z]", "", heading.lower()) for heading in headings)
    return [column for column, text in enumerate(plain) if re.fullmatch(HEADINGS[name], text)]


def _without_header(rows: list[Row], delimiter: str, boards: Sequence[Game]) -> SheetLayout | None:
    """Most rows must have moves in one column alone, beside something that is not moves."""
    votes, games = Counter[int](), 0
    for _, cells in rows:
        whole = re.split("[%#](?![0-9])", delimiter.join(cells))[0]
        games += len(squares_in(whole)) > 1
        columns = [column for column, cell in enumerate(cells) if squares_in(cell)]
        columns = [column for column in columns if is_only_moves(split_result(cells[column])[0])]
        if len(columns) != 1 or not _holds_moves(cells[columns[0]]) or is_board_line(whole, boards):
            continue
        if not is_only_moves(split_result(whole)[0]) and not _spills(cells, columns[0]):
            votes[columns[0]] += 1
    if not votes or 2 * max(votes.values()) <= games:
        return None
    return SheetLayout(delimiter, (0, []), {"moves": votes.most_common(1)[0][0]})


def _spills(cells: list[str], column: int) -> bool:
    """Whether the moves go on in another cell, as they do after a stray delimiter."""
    others = cells[:column] + cells[column + 1 :]
    return any(re.match(r"[a-h][1-8](?![0-9a-z])|([a-h][1-8]){2}", cell.lower()) for cell in others)


def find_games(text: str, layout: SheetLayout, boards: Sequence[Game]) -> list[ParsedGame]:
    parsed_games: list[ParsedGame] = []
    (header_line, header), column = layout.header, layout.columns["moves"]
    for line, cells, unclosed in _rows(text, layout.delimiter):
        row = {name: cells[at] if at < len(cells) else "" for name, at in layout.columns.items()}
        has_moves = any(map(_holds_moves, cells)) or squares_in(row["moves"]) or unclosed
        is_comment = cells[0].startswith(("#", "%")) and not has_moves
        is_first = not header and not parsed_games
        unknown_header = is_first and all(map(is_title, filter(squares_in, cells)))
        if line <= header_line or cells == header or is_comment or unknown_header:
            continue
        parsed_games.append(parsed := _parse_game(line, row, boards))
        too_long = any(cells[len(header) :]) and squares_in(" ".join(cells[column + 1 :]))
        if unclosed:
            parsed.fault = "a quotation mark in it is never closed."
        elif too_long if header else _spills(cells, column):
            parsed.fault = f"it has moves in another column. Is a {layout.delimiter!a} stray?"
    return parsed_games


def headings_of_a_table(text: str) -> list[str]:
    """The first row, if the text is a table of words over rows that have as many cells."""
    for delimiter in DELIMITERS:
        rows = [cells for _, cells, _ in islice(_rows(text, delimiter), SAMPLE_ROWS)]
        rows = list(dropwhile(lambda cells: sum(map(bool, cells)) < 2, rows))
        is_table = len(rows) > 1 and len({*map(len, rows)}) == 1
        if is_table and all(map(is_title, filter(None, rows[0]))):
            return rows[0]
    return []


def _parse_game(line: int, row: dict[str, str], boards: Sequence[Game]) -> ParsedGame:
    moves, result = split_result(_moves(row["moves"]))
    parsed = ParsedGame(line, [(line, moves)], result=movetext.parse_result(result))
    describe(parsed, row, boards[0])
    try:
        if is_board_line(start := row.get("start", ""), boards):
            parsed.starts = [parse_board_line(line, start, boards)[0]]
        elif not moves:
            raise FlipqError("its column of moves is empty.")
    except FlipqError as error:
        parsed.fault = str(error)
    return parsed


def describe(parsed: ParsedGame, row: dict[str, str], game: Game) -> None:
    """Give the game its names and result. `row` is keyed as `HEADINGS` is."""
    parsed.black, parsed.white = row.get("black", ""), row.get("white", "")
    parsed.event, parsed.date = row.get("event", ""), row.get("date", "")
    parsed.result = _result(row, game) or parsed.result


def _result(row: dict[str, str], game: Game) -> Result | None:
    black, white = row.get("black discs", ""), row.get("white discs", "")
    if re.fullmatch("[0-9]{1,2}", black):
        white = white if re.fullmatch("[0-9]{1,2}", white) else str(game.squares - int(black))
        return movetext.by_margin(f"{black}-{white}", int(black) - int(white))
    if result := movetext.parse_result(row.get("result", "")):
        return result
    winner = re.sub(r"[.,]0+$", "", row.get("winner", "").lower().replace("−", "-"))
    if winner in WINNERS:
        return Result(movetext.IN_WORDS[WINNERS[winner]], WINNERS[winner])
    return Result(f"winner {row['winner']}") if winner else None
