"""WTHOR, the French Othello Federation's binary archive of tournament games."""

import struct
from collections import namedtuple
from collections.abc import Sequence
from pathlib import Path

from ..games import BLACK, Game, Othello
from ..support import FlipqError
from .movetext import by_margin
from .parsed_game import ParsedGame
from .positions import Problem

HEADER = struct.Struct("<4BIHH4B")
GAME = struct.Struct("<3H2B60s")  # tournament, Black, White, two scores, moves
# A move is 10 × row + column. Any other byte becomes a word that is never a legal move.
SQUARES = [f"byte-{code}" for code in range(256)]
for _row in range(1, 9):
    SQUARES[10 * _row + 1 : 10 * _row + 9] = [f"{column}{_row}" for column in "abcdefgh"]


# Its first four fields are the day that the file was made.
Header = namedtuple("Header", "century year month day games names season board puzzles depth spare")


def recognises(content: bytes) -> bool:
    if len(content) < HEADER.size or b"\0" not in content[: HEADER.size]:
        return False
    header = Header(*HEADER.unpack_from(content))
    dated = header.century in (0, 19, 20) and header.month <= 12 and header.day <= 31
    return dated and header.board in (0, 8, 10) and bool(header.games or header.names)


def _names_beside(path: Path | None, ending: str, width: int) -> list[str]:
    """A game stores only numbers. The names are in two other files of the archive."""
    beside = path.parent.glob("[Ww][Tt][Hh]*.*") if path else []
    files = {file.name.lower(): file for file in beside}
    file = files.get(f"wthor.{ending}") or files.get(f"wth.{ending}")
    content = file.read_bytes() if file else b""
    starts = range(HEADER.size, len(content), width)
    return [content[at : at + width].partition(b"\0")[0].decode("latin-1") for at in starts]


def find_games(content: bytes, boards: Sequence[Game], path: Path | None) -> list[ParsedGame]:
    header = Header(*HEADER.unpack_from(content))
    if header.puzzles:
        raise FlipqError("it holds WTHOR puzzles, which flipq does not read.")
    if not header.games:
        raise FlipqError("it is WTHOR's list of names. The games are in its .wtb files.")
    if header.board == 10:
        raise FlipqError("it holds WTHOR games on 10x10, which flipq does not play.")
    if (game := Othello(8)) not in boards:
        raise FlipqError(f"it holds WTHOR games of {game}, not of {boards[0]}.")
    players, tournaments = _names_beside(path, "jou", 20), _names_beside(path, "trn", 26)
    whole, spare = divmod(len(content) - HEADER.size, GAME.size)
    starts = [Problem(0, game, game.start(1), BLACK)]
    parsed_games = []
    for fields in GAME.iter_unpack(content[HEADER.size : len(content) - spare]):
        tournament, black, white, discs, _, moves = fields
        parsed = ParsedGame(0, [(0, " ".join(SQUARES[code] for code in moves if code))], starts)
        parsed.black, parsed.white = (_named(players, n, "player") for n in (black, white))
        parsed.event = _named(tournaments, tournament, "tournament")
        parsed.date = str(header.season or "")
        if discs <= game.squares:
            parsed.result = by_margin(f"{discs}-{game.squares - discs}", 2 * discs - game.squares)
        parsed_games.append(parsed)
    if whole < header.games:
        fault = f"the file is cut short: it holds {whole:,} of its {header.games:,} games."
        parsed_games.append(ParsedGame(0, fault=fault))
    return parsed_games


def _named(names: Sequence[str], index: int, kind: str) -> str:
    return names[index] if index < len(names) else f"{kind} {index}"
