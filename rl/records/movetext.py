"""Parsing lists of moves, and results such as 47-17."""

import re
from collections.abc import Iterable
from contextlib import suppress
from itertools import takewhile
from typing import NamedTuple

import numpy as np

from ..games import BLACK, OVER, WHITE
from ..support import FlipqError, log
from .record import Record
from .textfile import Line

# A square has one digit, so that `f5d62.c3` reads as f5, d6, move number 2, c3.
TOKEN = re.compile(
    r"(?P<square>[a-z][0-9](?![0-9](?![0-9]?[.)])))"
    r"|(?P<skip>pass|pa|ps|--|[\u2013\u2014](?!\w))"
    r"|[0-9]{1,3}[.):]+|(?<!\w)[0-9]{1,2}(?=\s++[a-z-])|#[0-9]++[.):]?"  # move and game numbers
    r"|\{[^{}]*+\}|(?<=[0-9])[!?]{1,2}(?![\w!?])|\$[0-9]+"  # annotations
    r"|\+(?=[a-h][1-8])"  # Logistello puts + before Black's moves, and - before White's
    r"|\s++|[,;.\"'\[\]\u2013\u2026\u3001-]"
    r"|(?P<other>[^\s,;]{1,20})"
)
SQUARE = re.compile("[a-h][1-8]")
WORD = re.compile(r"[^\W\d_]{3,}")
# Two squares in a row, perhaps mistyped, in another alphabet or with the row first.
LIKE_MOVES = re.compile(
    r"[a-h][1-8][\W\d]{0,8}[a-h][1-8](?![0-9]{2})"
    r"|(?<![^\W_])(?:[^\W\d_]\d[\s,.-]{0,3}){2}(?![0-9])|(?<!\w)(?:[1-8][a-h][\s,.-]{0,3}){3}"
)
NUMBERS = re.compile(r"\[?\s*+[0-9]{1,2}(?>[\s,;]++[0-9]{1,2}){2,}+[\s,;]*+\]?")
GAP = re.compile(r"[\s,;:=][\s,;:=\"\u2013-]*+")  # between moves and their name
MOVE_NUMBER = re.compile(r"(?<![a-z0-9])[0-9]{1,2}(?=\s?[.):]|\s+[a-z])")
# Chinese and Japanese keyboards type these wide forms of ASCII.
FULL_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | {0x3000: ord(" ")}
PASS = re.compile(r"(?<![a-z])(pass|pa|ps)(?![a-z])|pass|(pa|ps)(?=[a-h][1-8])")
# Matches a line break inside a square, a pass, a move number or a score.
CUT = re.compile(
    r"(?:(?<![a-z])|(?<=pass)|(?<=p[as]))[a-h]\n(?![0-9]{1,2}\.\s)[1-8]"
    r"|(?<![a-z])(?:p\n[as]|pa\nss|pas\ns)"
    r"|(?<![a-z0-9])[0-9]\n[0-9]\.|(?<![a-z])[0-9]\n\."
    r"|\s(?:[0-9]\n[0-9]-|[0-9]{1,2}(?:\n-|-\n|-[0-9]\n))[0-9]{1,2}$"
)

# Results.
DRAW = 0
POINTS = {BLACK: "1-0", WHITE: "0-1", DRAW: "1/2-1/2"}
IN_WORDS = {BLACK: "Black won", WHITE: "White won", DRAW: "a draw"}
SCORE = r"(?:1/2|½|0\.5|[0-9]{1,2})"
AT_THE_END = re.compile(
    r"(?:(?<=[a-h][1-8])|(?<![^\s,;\"]))"
    rf"[(\[]?(?P<result>{SCORE}\s*[-:\u2013\u2014]\s*{SCORE}|\*|(?<!\S)[+-][0-9]{{1,2}}"
    r"|(?:black |white )?(?:resigns|resigned|resign)|(?:black|white) (?:wins|won)|draw)"
    r"[)\]]?[\s.,;\"]*$",
    re.IGNORECASE,
)
# Black's margin, and a number that says how the game was made.
LOGISTELLO = re.compile(r"(?<=[a-hA-H][1-8]):\s*(?P<result>[+-][0-9]{1,2})(?:\s+[0-9]+)?\s*$")


def _plain(text: str) -> str:
    return text.translate(FULL_WIDTH).lower()


def squares_in(text: str) -> list[str]:
    """The squares that a text names, leaving aside the ends of words such as `game1`."""
    return SQUARE.findall(WORD.sub(" ", PASS.sub(" ", _plain(text))))


def is_only_moves(text: str) -> bool:
    return not any(token["other"] for token in TOKEN.finditer(_plain(text)))


def is_numbers(text: str) -> bool:
    """Whether it may be moves as square numbers. A diagram's column numbers are not."""
    return bool(NUMBERS.fullmatch(text)) and not re.match(r"\D*[01]\D+[12]\D+[23]\b", text[:40])


def is_title(text: str) -> bool:
    """Whether the text is words, and cannot be a list of moves with a typo.

    It may name a square or two, as `F5 openings` does. Whoever skips it then calls `skip_title`.
    """
    plain, squares = PASS.sub(" ", _plain(text)), len(squares_in(text))
    if is_only_moves(text) or is_numbers(text) or LIKE_MOVES.search(plain) or squares > 2:
        return False
    letters = sum(map(len, WORD.findall(plain)))
    starts_with_word = re.match(r"[\W\d]*+[^\W\d]{2}", plain) is not None
    if squares < 2:
        return not squares or starts_with_word or letters > 0
    return starts_with_word and letters > 2 * squares


def skip_title(number: int, text: str) -> None:
    """Say so, if a line that is taken for a title could have been meant as a move."""
    if squares := squares_in(text):
        log.warning(f"line {number}: {text[:40]!a} is taken for a title, not for {squares[0]}.")


def split_name(text: str) -> tuple[str, str]:
    """(the moves, the name that follows them or ""), as in `f5d6c3d3c4  Tiger`."""
    tokens = TOKEN.finditer(_plain(text))
    end = 0  # of the last square before anything that is no move
    for token in takewhile(lambda token: not token["other"], tokens):
        end = token.end() if token["square"] else end
    moves, gap = text[:end], GAP.match(text, end)
    if not gap or len(squares_in(moves)) < 2 or not (name := text[gap.end() :]):
        return text, ""
    # The first word must be no mistyped move, unless a wide gap sets it apart.
    word = name.split()[0]
    is_word = not re.search("[0-9{]", word) and (WORD.search(word) or not word.isascii())
    is_apart = re.search(r"\t|  ", gap[0]) and re.match(r"[^\W\d]{2}", word)
    is_name = (is_word or is_apart) and is_title(name) and not squares_in(name)
    return (moves, name) if is_name else (text, "")


def unwrapped(lines: Iterable[Line]) -> list[Line]:
    """Join the lines that were wrapped in the middle of a move."""
    joined: list[tuple[int, list[str]]] = []
    ending = ""
    for number, text in lines:
        if joined and _was_cut(ending, text):
            joined[-1][1].append(text)
        else:
            joined.append((number, [text]))
            ending = ""
        ending = (ending + text[-40:])[-40:]
    return [(number, "".join(parts)) for number, parts in joined]


def _was_cut(ending: str, second: str) -> bool:
    if not CUT.search(f"{ending[-8:]}\n{second[:8]}".lower()):
        return False
    has_words = WORD.search(PASS.sub(" ", ending.lower()))
    return not (has_words and is_title(ending))


def numbering_goes_on(before: str, line: str) -> bool | None:
    """Whether a line's move number follows those before it. None if the numbers do not say."""
    earlier, own = (list(map(int, MOVE_NUMBER.findall(_plain(text)))) for text in (before, line))
    played, squares = squares_in(before), squares_in(line)
    has_words = WORD.search(PASS.sub(" ", line.lower())) and is_title(line)
    if not (earlier and MOVE_NUMBER.match(line.lower())) or has_words or own[0] == earlier[-1]:
        return None
    # The number of a game in a list has more than two moves after it, or may not begin at 1.
    if len(played) > 2 * len(earlier) or len(squares) > 2 * len(own) or earlier[0] > len(earlier):
        return None
    return own[0] > earlier[-1]


def without_padding(lines: list[Line]) -> list[Line]:
    """Cassio fills out a game that stops early with `--`."""
    lines = list(lines)
    for index, (number, text) in reversed(list(enumerate(lines))):
        end = max((square.end() for square in SQUARE.finditer(text.lower())), default=0)
        lines[index] = number, text[:end] + text[end:].replace("--", " ")
        if end:
            break
    return lines


def play_moves(record: Record, text: str) -> None:
    """Play the moves in the text. Raises at the first one that cannot be played."""
    if is_numbers(text):
        raise FlipqError("it is a list of numbers. Write squares by their names, such as f5.")
    passes = 0  # written since the last move
    for token in TOKEN.finditer(_plain(text)):
        if token.lastgroup is None:
            continue
        if token["skip"] and (record.turn == OVER or (record.passed and not passes)):
            passes += 1
            continue
        try:
            if token[0].startswith("{"):
                raise FlipqError("a comment's { is never closed")
            record.play_named(token[0])
        except FlipqError as error:
            raise FlipqError(f"ply {len(record.moves) + 1}: {error}.") from None
        passes = 0


def legal_length(record: Record, text: str) -> int:
    """Play as much of the text as is legal, and count the moves of the game."""
    with suppress(FlipqError):
        play_moves(record, text)
    return len(record.moves)


class Result(NamedTuple):
    text: str
    winner: int | None = None  # BLACK, WHITE or DRAW, where the file says
    margin: int | None = None  # Black's, where the file says

    def fits(self, record: Record) -> bool:
        """Whether the finished game has this result.

        A margin may count the empty squares for the winner or not, since sites differ.
        """
        if self.margin is not None:
            black, white = record.discs()
            return self.margin in (record.margin(), black - white)
        return self.winner is None or self.winner == np.sign(record.margin())


def by_margin(text: str, margin: int) -> Result:
    return Result(text, int(np.sign(margin)), margin)


def parse_result(text: str) -> Result | None:
    """Parse `47-17`, `1-0`, `+12` or words. Returns None for text that means "no result"."""
    text = text.strip()
    score = re.sub(r" ?[-:\u2013\u2014] ?", "-", re.sub(r"½|0\.5", "1/2", " ".join(text.split())))
    if not text.strip("*?-"):
        return None
    for winner, points in POINTS.items():
        if score == points:
            return Result(points, winner)
    if discs := re.fullmatch("([0-9]{1,3})-([0-9]{1,3})", score):
        return by_margin(score, int(discs[1]) - int(discs[2]))
    if re.fullmatch("[+-][0-9]{1,2}", text):
        return Result(text)  # a margin, but the text does not say whose
    for winner, words in {BLACK: "black w(on|ins)", WHITE: "white w(on|ins)", DRAW: "draw"}.items():
        if re.search(words, text.lower()):
            return Result(text, winner)
    return Result(text)


def split_result(text: str) -> tuple[str, str]:
    """(a line's moves, the result that follows them or "")."""
    last = max(0, len(text) - 60)
    found = LOGISTELLO.search(text, last) or AT_THE_END.search(text, last)
    return (text[: found.start()], found["result"]) if found else (text, "")
