"""Parsing lists of moves, whether typed by a person or found in a text format."""

import re
from collections.abc import Iterable
from contextlib import suppress

from ..games.boards import OVER
from ..support.errors import FlipqError
from .record import Record
from .textfile import Line

# A square has one digit, so that `f5d62.c3` reads as f5, d6, move number 2, c3.
TOKEN = re.compile(
    r"(?P<square>[a-z][0-9](?![0-9](?![0-9]?[.)])))"
    r"|(?P<skip>pass|pa|ps|--|[\u2013\u2014](?!\w))"
    r"|[0-9]{1,3}[.):]+|(?<!\w)[0-9]{1,2}(?=\s+[a-z-])"  # move numbers
    r"|\{[^{}]*\}|(?<=[0-9])[!?]{1,2}(?![\w!?])|\$[0-9]+"  # annotations
    r"|[\s,;.\"'\u2013\u2026-]"
    r"|(?P<other>[^\s,;]{1,20})"
)
SQUARE = re.compile("[a-h][1-8]")
WORD = re.compile(r"[^\W\d_]{3,}")
PASS = re.compile(r"(?<![a-z])(pass|pa|ps)(?![a-z])|pass|(pa|ps)(?=[a-h][1-8])")
# Matches a line break inside a square, a pass, a move number or a score.
CUT = re.compile(
    r"(?:(?<![a-z])|(?<=pass)|(?<=p[as]))[a-h]\n(?!1\.\s)[1-8]"
    r"|(?<![a-z])(?:p\n[as]|pa\nss|pas\ns)"
    r"|(?<![a-z0-9])[0-9]\n[0-9]\.|(?<![a-z])[0-9]\n\."
    r"|\s(?:[0-9]\n[0-9]-|[0-9]{1,2}(?:\n-|-\n|-[0-9]\n))[0-9]{1,2}$"
)


def squares_in(text: str) -> list[str]:
    """The squares that a text names, leaving aside the ends of words such as `game1`."""
    return SQUARE.findall(WORD.sub(" ", PASS.sub(" ", text.lower())))


def is_only_moves(text: str) -> bool:
    return not any(token["other"] for token in TOKEN.finditer(text.lower()))


def is_title(text: str) -> bool:
    """Whether the text is words, rather than moves with a typo."""
    if is_only_moves(text):
        return False
    plain, squares = PASS.sub(" ", text.lower()), len(squares_in(text))
    letters = sum(map(len, WORD.findall(plain)))
    starts_with_word = re.match(r"[\W\d]*[^\W\d]{2}", plain) is not None
    if squares < 2:
        return not squares or starts_with_word or letters > 0
    return starts_with_word and letters > 2 * squares


def unwrapped(lines: Iterable[Line]) -> list[Line]:
    """Join the lines that were wrapped in the middle of a move."""
    joined: list[Line] = []
    for number, text in lines:
        if joined and _was_cut(joined[-1][1], text):
            joined[-1] = (joined[-1][0], joined[-1][1] + text)
        else:
            joined.append((number, text))
    return joined


def _was_cut(first: str, second: str) -> bool:
    ending = first[-40:]
    if not CUT.search(f"{ending[-8:]}\n{second[:8]}".lower()):
        return False
    has_words = WORD.search(PASS.sub(" ", ending.lower()))
    return not (has_words and is_title(ending))


def play_moves(record: Record, text: str) -> None:
    """Play the moves in the text. Raises at the first one that cannot be played."""
    passes = 0  # written since the last move
    for token in TOKEN.finditer(text.lower()):
        if token.lastgroup is None:
            continue
        if token["skip"] and (record.turn == OVER or (record.passed and not passes)):
            passes += 1
            continue
        try:
            record.play_named(token[0])
        except FlipqError as error:
            raise FlipqError(f"ply {len(record.moves) + 1}: {error}.") from None
        passes = 0


def legal_length(record: Record, text: str) -> int:
    """Play as much of the text as is legal, and count the moves of the game."""
    with suppress(FlipqError):
        play_moves(record, text)
    return len(record.moves)
