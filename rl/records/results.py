"""Results as files record them. Black always comes first."""

import re
from typing import NamedTuple

import numpy as np

from ..games.boards import BLACK, WHITE
from .record import Record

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


def by_winner(winner: int) -> Result:
    return Result(IN_WORDS[winner], winner)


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
