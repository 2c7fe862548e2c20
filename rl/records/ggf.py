"""GGF, the format of the GGS server and of NBoard."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime

from ..games import BLACK, COLOUR_NAMES, WHITE, Game, has_compiled_rules
from ..support import FlipqError
from .movetext import DRAW, IN_WORDS, SQUARE, Result, by_margin, is_title, parse_result, skip_title
from .notation import board_letters, in_rows
from .parsed_game import ParsedGame
from .positions import Problem, is_board_line, parse_board_line
from .record import Entry
from .textfile import printable

SIGNATURE = re.compile(r"\(;\s*+[A-Za-z]{1,2}\[")
# A name may hold brackets of its own. Repeated groups are atomic, or Python 3.11.2 would skip text.
PAIR = re.compile(r"([A-Za-z]{1,8}+)\s*+\[((?>[^\[\]]|\[[^\[\]]*+\])*+)\]")
GAME = re.compile(rf"\(;(?P<pairs>(?>\s*+{PAIR.pattern})*+)\s*+(?P<end>;\s*+\))?")
STRAY_PAIR = re.compile(r"\b(?:GM|BO|B|W)\[")
OPENING_NOTE = "opening plies: "
TEXT_TAGS = ("PB", "PW", "PC", "CO", "KB", "KW")
MOVERS = {"B": BLACK, "W": WHITE}
PASSES = ("pa", "pass", "ps", "--", "")
ENDINGS = {"r": "by resignation", "t": "on time", "s": "by agreement"}
NUMBER = r"[+-]?[0-9]{1,3}(?:\.[0-9]*)?"


def find_games(text: str, boards: Sequence[Game]) -> list[ParsedGame]:
    parsed_games, line = [], 1
    for index, part in enumerate(re.split(r"(?=\(\s*+;\s*+[A-Za-z]{1,2}\[)", text)):
        found = GAME.match(re.sub(r"^\(\s+;", "(;", part))
        rest = part[found.end() :] if found else part
        if found and not found["end"]:
            fault = f"it is cut short or damaged at {rest.strip()[:20]!a}: a game ends with ';)'."
            parsed_games.append(ParsedGame(line, fault=fault))
        elif found:
            parsed_games.append(_parse_game(line, PAIR.findall(found["pairs"]), boards))
        if (not index or (found and found["end"])) and re.search(r"[^\W\d]", rest):
            stray = line + part.count("\n", 0, len(part) - len(rest.lstrip()))
            if STRAY_PAIR.search(rest) or not is_title(rest):
                fault = "these moves are outside any '(;' and ';)'."
                parsed_games.append(ParsedGame(stray, fault=fault))
            else:
                skip_title(stray, rest.strip())
        line += part.count("\n")
    return parsed_games


def _parse_game(line: int, pairs: list[tuple[str, str]], boards: Sequence[Game]) -> ParsedGame:
    tags = {name.upper(): value.strip() for name, value in pairs}
    parsed = ParsedGame(line, black=tags.get("PB", ""), white=tags.get("PW", ""))
    parsed.event, parsed.date = tags.get("PC", ""), _date(tags.get("DT", ""))
    names, parsed.movers = [], []
    for tag, value in pairs:
        if tag.upper() in MOVERS:
            name = "".join(value.partition("/")[0].lower().split())
            names.append("pass" if name in PASSES else name)
            if name not in PASSES:
                parsed.movers.append(MOVERS[tag.upper()])
    parsed.moves = [(line, " ".join(names))]
    komi = float(tags["KM"]) if re.fullmatch(NUMBER, tags.get("KM", "")) else 0.0
    parsed.result = _parse_result(tags.get("RE", ""), komi)
    if komi:
        parsed.note = f"The recorded result is Black's margin less a komi of {komi:+g}."
    # flipq notes a given opening in a comment. Its older files have an OP tag.
    given = tags.get("OP") or tags.get("CO", "").partition(OPENING_NOTE)[2]
    parsed.opening = int(given) if re.fullmatch("[0-9]{1,2}", given) else 0
    try:
        _require_known(tags, boards)
        parsed.starts = [_start(line, tags, boards)]
    except FlipqError as error:
        parsed.fault = str(error)
    return parsed


def _require_known(tags: dict[str, str], boards: Sequence[Game]) -> None:
    """Other tags are skipped, but not one that holds a move or a board."""
    for name in tags.keys() - {*MOVERS, "BO", *TEXT_TAGS}:
        value = tags[name].lower()
        if SQUARE.fullmatch(value.partition("/")[0]) or is_board_line(value.lstrip("468 "), boards):
            raise FlipqError(f"its unknown tag {name} holds a move or a board.")


def _date(text: str) -> str:
    """Older games give seconds since 1970, and newer ones a date and a time."""
    if re.fullmatch("[0-9]{9,10}", text):
        return f"{datetime.fromtimestamp(int(text), UTC):%Y.%m.%d}"
    return text.partition("_")[0]


def _parse_result(text: str, komi: float) -> Result | None:
    found = re.fullmatch(rf"({NUMBER})(?::(.))?", text)
    if not found:
        return None if text.startswith("?") else parse_result(text)
    margin = float(found[1])
    won = f"{COLOUR_NAMES[BLACK if margin > 0 else WHITE]} won"
    in_words = f"{won} by {abs(margin):g}" if margin else IN_WORDS[DRAW]
    if not found[2]:
        return by_margin(in_words, round(margin + komi))
    # The game was not played to its end. A resignation's margin means nothing.
    ending = ENDINGS.get(found[2].lower(), "when it was stopped")
    return Result(f"{won} {ending}" if margin and found[2] in "rt" else f"{in_words}, {ending}")


def _start(line: int, tags: dict[str, str], boards: Sequence[Game]) -> Problem:
    name, kind = tags.get("GM", boards[0].name), tags.get("TY", "").lower()
    if name.lower().replace("reversi", "othello") != boards[0].name.lower():
        raise FlipqError(f"it is a game of {name[:40]!a}, not of {boards[0].name}.")
    if "a" in kind:
        raise FlipqError("anti-Othello, in which fewer discs win, is unsupported.")
    board = tags.get("BO", "").lstrip("0123456789")
    size = tags.get("BO", "").removesuffix(board)
    size = size or next(iter(re.findall("[0-9]+", kind)), str(boards[0].size))
    if size == "88" or re.match("[a-z]*88", kind):
        raise FlipqError("the octagonal board is unsupported.")
    game = next((game for game in boards if str(game.size) == size), None)
    if game is None:
        sizes = " or ".join(f"{game.columns}x{game.rows}" for game in boards)
        raise FlipqError(f"its board is {size[:3]}x{size[:3]}, not {sizes}.")
    if not board:
        return Problem(line, game, game.start(1), BLACK)
    try:
        return parse_board_line(line, board, [game])[0]
    except FlipqError as error:
        raise FlipqError(f"in its BO tag, {error}") from None


def game_text(entry: Entry) -> str:
    """One line. Passes are written, even one that the last move has just forced."""
    record, game = entry.record, entry.record.game
    rows = " ".join(in_rows(game, board_letters(record.first_cells(), "*", "O")))
    tags = {
        "GM": "Othello" if has_compiled_rules(game) else game.name,
        "PC": entry.event or "flipq",
        "DT": entry.date,
        "PB": entry.black,
        "PW": entry.white,
        "RE": _result(entry),
        "TY": str(game.size),
        "CO": f"{OPENING_NOTE}{entry.opening}" if entry.opening else "",  # NBoard takes no own tags
    }
    text = "".join(f"{tag}[{_quoted(value)}]" for tag, value in tags.items() if value)
    text += f"BO[{game.size} {rows} {'*' if record.origin.colour == BLACK else 'O'}]"
    for colour, square in record.plies():
        text += f"{'B' if colour == BLACK else 'W'}[{(square or 'pa').upper()}]"
    return f"(;{text};)"


def _quoted(value: str) -> str:
    """GGF has no escapes, so the characters that end a value or a game are replaced."""
    return printable(value).translate(str.maketrans("[];", "(),"))


def _result(entry: Entry) -> str:
    if not entry.record.turn:
        return f"{entry.record.margin():+.3f}"
    recorded = parse_result(entry.result)
    if not recorded or recorded.winner is None:
        return "?"
    if recorded.margin is not None or not recorded.winner:
        return f"{recorded.margin or 0:+.3f}"  # NBoard refuses GGF's `:s`, for an agreed score
    return f"{recorded.winner * entry.record.game.max_margin:+.3f}:r"
