"""Transcripts: one game a line, as people type or paste them."""

import re
from collections.abc import Sequence
from contextlib import suppress

from ..errors import FlipqError
from ..games.base import Game
from ..games.boards import OVER
from .record import Record
from .textfile import content_lines

# A square has one digit, so that `f5d62.c3` reads as f5, d6, move number 2, c3.
TOKEN = re.compile(
    r"(?P<square>[a-z][0-9](?![0-9](?![0-9]?[.)])))"
    r"|(?P<skip>pass|pa|ps|--|[\u2013\u2014](?!\w))"
    r"|[0-9]{1,3}[.):]+|(?<!\w)[0-9]{1,2}(?=\s+[a-z-])|[\s,;.\"'\u2013-]"
    r"|(?P<other>[^\s,;]{1,20})"
)


def parse_game(game: Game, line: str) -> Record:
    """The game on one line. It need not be finished."""
    record = Record(game)
    _play_line(record, line)
    return record


def _play_line(record: Record, line: str) -> None:
    passes = 0  # written since the last move
    for token in TOKEN.finditer(line.lower()):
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


def parse_games(games: Sequence[Game], text: str) -> list[Record]:
    """Every game in a file, on whichever of these boards its first game fits best."""
    lines = content_lines(text)
    if len(lines) > 1 and _is_title(lines[0][1]):
        del lines[0]
    if not lines:
        raise FlipqError("there is no game in it.")
    game = max(games, key=lambda game: _legal_length(game, lines[0][1]))
    records = []
    for number, line in lines:
        try:
            records.append(parse_game(game, line))
        except FlipqError as error:
            raise FlipqError(f"line {number}, {error}") from None
    return records


def _is_title(line: str) -> bool:
    """Words that neither start with a square nor name two cannot be a game with a typo."""
    squares = re.findall("[a-h][1-8]", line.lower())
    return len(squares) < 2 and re.match(r"[\W\d]*[^\W\d]{2}", line) is not None


def _legal_length(game: Game, line: str) -> int:
    record = Record(game)
    with suppress(FlipqError):
        _play_line(record, line)
    return len(record.moves)
