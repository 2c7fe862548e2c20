"""PGN, as tournaments, PlayOK, FlyOrDie and Edax write it."""

import re
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass, field

from ..games import BLACK, Game, Othello, has_compiled_rules
from ..support import FlipqError
from . import movetext
from .notation import board_letters, in_rows
from .parsed_game import XOT_PLIES, ParsedGame
from .positions import Problem, parse_board_line
from .record import Entry, Record
from .textfile import Line, printable

SIGNATURE = re.compile(r'^[ \t]*+\[[ \t]*+\w++[ \t]*+["“]', re.MULTILINE)
# Nothing here reads past the next tag, or tries a run of spaces twice: either would be quadratic.
TOKEN = re.compile(
    r'\[\s*+(?P<tag>\w++)[ \t]*+(?:"(?P<value>(?:\\.|(?!\[\w++ ?")[^\\\n]){0,999}?)"'
    r"|(?P<bare>[^\[\]\n]{0,999}+))\s*+\]"
    r'|\{(?>(?!\n\[\w++ ")[^{}])*+\}|(?:[;%]|#(?![0-9])).*'  # comments
    r"|(?P<bracket>[()])"
    r"|(?P<text>.[^\[{;%#()\n]*)"
)
FEN = re.compile("[pP0-9]++(?>/[pP0-9]++)++")
BROKEN_TAG = re.compile(r'^\[|"\s*+\]')
CHESS = re.compile(r"\b[NRQK][a-h]?x?[a-h][1-8]\b|\bO-O\b")
REVERSED_RULES = re.compile("anti|reverse|mis[eè]re")


@dataclass
class _Section:
    """One game's part of the file."""

    line: int
    tags: dict[str, str] = field(default_factory=dict)
    moves: list[Line] = field(default_factory=list)
    depth: int = 0  # how many variations are open
    ended: bool = False  # whether a result has been read
    fault: str = ""

    def takes_tag(self, name: str) -> bool:
        # Edax writes its Date twice in a row. Any other repeat begins the next game.
        repeated = name in self.tags and name != next(reversed(self.tags))
        return not (self.moves or repeated)


def find_games(text: str, boards: Sequence[Game]) -> list[ParsedGame]:
    return [_parse_game(section, boards) for section in _sections(text)]


def _sections(text: str) -> list[_Section]:
    sections: list[_Section] = []
    line, counted = 1, 0
    for token in TOKEN.finditer(text):
        line += text.count("\n", counted, token.start())
        counted = token.start()
        last = sections[-1] if sections else None
        if token["tag"]:
            name = token["tag"].lower()
            if not (last and last.takes_tag(name)):
                sections.append(_Section(line))
            value = token["value"] or (token["bare"] or "").strip("\"'“” ")
            sections[-1].tags[name] = re.sub(r'\\(["\\])', r"\1", value).strip()
        elif token["bracket"] and last and not last.ended:
            last.depth = max(0, last.depth + (1 if token[0] == "(" else -1))
        elif (words := (token["text"] or "").strip()) and not (last and last.depth):
            _add_words(sections, line, words)
    return sections


def _add_words(sections: list[_Section], line: int, words: str) -> None:
    moves, result = movetext.split_result(words)
    going = bool(sections and sections[-1].moves and not sections[-1].ended)
    if BROKEN_TAG.search(words) and FEN.search(words[:200]):
        if going or not sections or sections[-1].ended:
            sections.append(_Section(line))
        sections[-1].fault = f"line {line}, which holds its start, is no whole tag."
        return
    is_open_comment = words.startswith("{") and sections and not sections[-1].ended
    is_words = len(moves) > 2 and movetext.is_title(moves) and not CHESS.search(moves)
    if is_words and not is_open_comment and not (going and movetext.squares_in(moves)):
        movetext.skip_title(line, words)
        return
    if not sections or sections[-1].ended:
        if not movetext.squares_in(moves) and (len(moves) <= 2 or movetext.is_only_moves(moves)):
            return
        sections.append(_Section(line))
    if sections[-1].moves or result or re.search(r"[\w{]", moves):
        sections[-1].moves.append((line, words))
        sections[-1].ended = bool(result)


def _parse_game(section: _Section, boards: Sequence[Game]) -> ParsedGame:
    tags = {name: value for name, value in section.tags.items() if value.strip("?.-")}
    parsed = ParsedGame(section.line, movetext.unwrapped(section.moves))
    parsed.black, parsed.white = tags.get("black", ""), tags.get("white", "")
    parsed.event = tags.get("event") or tags.get("site", "")
    parsed.date = tags.get("date", "").replace(".??", "")
    parsed.result = movetext.parse_result(tags.get("result", ""))
    if parsed.moves:
        line, words = parsed.moves[-1]
        moves, result = movetext.split_result(words)
        parsed.moves[-1] = line, moves
        parsed.result = parsed.result or movetext.parse_result(result)
    variant = tags.get("variant", "").lower()
    if re.fullmatch("[0-9]{1,2}", tags.get("openingplies", "")):
        parsed.opening = int(tags["openingplies"])
    elif "xot" in variant:
        parsed.opening = XOT_PLIES
    try:
        _require_playable(parsed, section, variant, boards)
        if "fen" in tags:
            parsed.starts = [_parse_fen(section.line, tags["fen"], boards)]
    except FlipqError as error:
        parsed.fault = str(error)
    return parsed


def _require_playable(
    parsed: ParsedGame, section: _Section, variant: str, boards: Sequence[Game]
) -> None:
    if section.fault:
        raise FlipqError(section.fault)
    for name, value in section.tags.items():
        if "fen" not in section.tags and FEN.fullmatch(value.partition(" ")[0]) and "p" in value:
            raise FlipqError(f"its tag {name[:20]!a} holds a board, which belongs in a FEN tag.")
    if CHESS.search(parsed.text):
        raise FlipqError("it is a game of chess.")
    if REVERSED_RULES.search(variant) and variant != boards[0].name.lower():
        raise FlipqError(f"the variant {variant[:40]!a}, in which fewer discs win, is unsupported.")
    if section.depth:
        raise FlipqError("a variation's bracket is never closed.")


def _parse_fen(line: int, fen: str, boards: Sequence[Game]) -> Problem:
    """Edax lists the rows from the bottom up, with `p` for Black. Others write a board line."""
    rows, _, rest = fen.partition(" ")
    if FEN.fullmatch(rows):
        squares = "".join(reversed(rows.split("/"))).replace("p", "X").replace("P", "O")
        fen = re.sub("[0-9]", lambda gap: "-" * int(gap[0]), squares) + f" {rest.strip()[:1]}"
    try:
        return parse_board_line(line, fen, boards)[0]
    except FlipqError as error:
        raise FlipqError(f"in its FEN tag, {error}") from None


def game_text(entry: Entry) -> str:
    record, result = entry.record, _result(entry)
    tags = {
        "Event": entry.event or "?",
        "Site": "?",
        "Date": entry.date or "????.??.??",
        "Round": "?",
        "Black": entry.black or "?",
        "White": entry.white or "?",
        "Result": result,
    }
    if not has_compiled_rules(record.game):
        tags["Variant"] = record.game.name
    if record.start or record.game != Othello(8):
        tags["FEN"] = _fen(record)
    if entry.opening:
        tags["OpeningPlies"] = str(entry.opening)
    head = "".join(f'[{name} "{_quoted(value)}"]\n' for name, value in tags.items())
    return f"{head}\n{textwrap.fill(f'{_numbered(record)}{result}', 79, break_on_hyphens=False)}\n"


def _quoted(value: str) -> str:
    return re.sub(r'(["\\])', r"\\\1", printable(value))


def _numbered(record: Record) -> str:
    text = ""
    for index, (_, square) in enumerate(record.plies()):
        if index % 2 == 0:
            text += f"{index // 2 + 1}. "
        text += f"{square or '--'} "
    return text


def _result(entry: Entry) -> str:
    """Discs as tournaments count them, with the empty squares going to the winner."""
    record = entry.record
    if record.turn:
        recorded = movetext.parse_result(entry.result)
        if not recorded or recorded.winner is None:
            return "*"
        return movetext.POINTS[recorded.winner] if recorded.margin is None else recorded.text
    margin, squares = record.margin(), record.game.squares
    if has_compiled_rules(record.game):
        return f"{(squares + margin) // 2}-{(squares - margin) // 2}"
    return movetext.POINTS[(margin > 0) - (margin < 0)]


def _fen(record: Record) -> str:
    rows = in_rows(record.game, board_letters(record.first_cells(), "p", "P"))
    squares = re.sub("-+", lambda gap: str(len(gap[0])), "/".join(reversed(rows)))
    return f"{squares} {'b' if record.origin.colour == BLACK else 'w'} - - 0 1"
