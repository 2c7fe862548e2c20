"""Reading games and positions from a file of any format, and saving games."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path

from ..games import USUAL_GAME, Game, GameName, make_games
from ..support import FlipqError, log
from ..support.atomic import check_output, write_atomically, writing
from . import ggf, pgn, spreadsheet, transcript, wthor
from .movetext import squares_in
from .parsed_game import ParsedGame, likeliest_board, replay
from .positions import Problem
from .record import BadGame, Entry
from .textfile import FORMATS_READ, MAX_BYTES, as_text, content_lines, naming, read_file

NOT_FOR_GAMES = (".safetensors", ".onnx", ".wtb", ".py")


class GameFile:
    """The games of a file, good and bad. Each is played through only when it is asked for."""

    def __init__(self, format: str, parsed_games: list[ParsedGame], boards: Sequence[Game]) -> None:
        self.format, self.parsed_games = format, parsed_games
        self.board = likeliest_board(parsed_games, boards)  # for the games that do not give a board

    def __len__(self) -> int:
        return len(self.parsed_games)

    def __getitem__(self, index: int) -> Entry | BadGame:
        return replay(self.parsed_games[index], range(len(self))[index] + 1, self.board)

    def __iter__(self) -> Iterator[Entry | BadGame]:
        return (self[index] for index in range(len(self)))


def parse_games(
    content: bytes | str, boards: Sequence[Game], path: Path | None = None, what: str = "game"
) -> GameFile:
    """`boards` lists the boards that the games may be played on, likeliest first."""
    if len(content) > MAX_BYTES:
        raise FlipqError(f"it is larger than the limit of {MAX_BYTES // 10**6} MB. Split it.")
    if isinstance(content, bytes) and wthor.recognises(content):
        return GameFile("WTHOR", wthor.find_games(content, boards, path), boards)
    text = as_text(content)
    format, parsed_games = _find_games(text, boards)
    if not parsed_games:
        raise FlipqError(f"there is no {what} in it{_why_no_games(text)}")
    return GameFile(format, parsed_games, boards)


def _find_games(text: str, boards: Sequence[Game]) -> tuple[str, list[ParsedGame]]:
    as_pgn, as_ggf = pgn.SIGNATURE.search(text), ggf.SIGNATURE.search(text)
    if as_ggf and not (as_pgn and as_pgn.start() < as_ggf.start()):
        return "GGF", ggf.find_games(text, boards)
    if as_pgn:
        return "PGN", pgn.find_games(text, boards)
    if layout := spreadsheet.find_layout(text, boards):
        return "CSV", spreadsheet.find_games(text, layout, boards)
    parsed_games = transcript.find_games(text, boards)
    has_games = any(parsed.starts or squares_in(parsed.text) for parsed in parsed_games)
    if not has_games and (headings := spreadsheet.headings_of_a_table(text)):
        raise FlipqError(
            f"it is a table with no column of moves, under {', '.join(headings)[:80]!a}. "
            "Moves must be squares by their names, such as f5d6."
        )
    return "transcript", parsed_games


def _why_no_games(text: str) -> str:
    if lines := content_lines(text):
        number, line = lines[0]
        return f": line {number}, {line[:30]!a}, is neither moves nor a board. {FORMATS_READ}."
    return ", only comments, which start with # or %." if "#" in text or "%" in text else "."


def load_games(path: Path, boards: Sequence[Game]) -> GameFile:
    with naming(path):
        return parse_games(read_file(path), boards, path)


def read_games(
    file: str | Path,
    *,
    game: GameName | None = None,
    board: int | None = None,
    skip_bad: bool = False,
) -> list[Entry]:
    """The games or positions in a file of any format that flipq reads.

    A game that cannot be played through raises, or with `skip_bad` is left out with a warning.
    """
    boards, path = make_games(game or USUAL_GAME, board), Path(file).expanduser()
    if not path.is_file():
        raise FlipqError(f"There is no file {file}.")
    entries = []
    for entry in load_games(path, boards):
        if not isinstance(entry, BadGame):
            entries.append(entry)
        elif skip_bad:
            log.warning(f"Left out {file}, {entry}")
        else:
            raise FlipqError(f"{file}, {entry}")
    return entries


def read_game(content: bytes | str, boards: Sequence[Game]) -> Entry:
    """The only game in a text."""
    games = parse_games(content, boards)
    if len(games) > 1:
        raise FlipqError(f"there are {len(games):,} games in it, where one is wanted.")
    if isinstance(entry := games[0], BadGame):
        raise FlipqError(entry.fault)
    return entry


def read_positions(content: bytes | str, boards: Sequence[Game]) -> list[Problem]:
    """Each board in the text, and the position after each list of moves. Raises if any is bad."""
    problems = []
    for entry in parse_games(content, boards, what="position"):
        if isinstance(entry, BadGame):
            raise FlipqError(entry.fault if entry.line else str(entry))
        record, line = entry.record, entry.line or entry.number
        if record.start and not entry.result:
            for note in entry.notes:
                log.warning(f"line {line}: {note}")
        position, colour = (record.positions[-1], record.viewer) if record.moves else record.origin
        problems.append(Problem(line, record.game, position, colour))
    return problems


def load_positions(path: Path, boards: Sequence[Game]) -> list[Problem]:
    with naming(path):
        return read_positions(read_file(path), boards)


def load_openings(
    path: Path, game: Game, plies: int | None = None
) -> tuple[list[list[int]], list[BadGame]]:
    """The moves of each opening, cut to `plies`; and the games that cannot serve as one."""
    openings, bad = [], []
    for entry in load_games(path, [game]):
        if isinstance(entry, BadGame):
            bad.append(entry)
        elif entry.record.start:
            cause = "it starts from a position, and an opening is moves from the usual start."
            bad.append(BadGame(entry.number, entry.line, cause))
        elif not entry.record.turns[len(entry.record.moves[:plies])]:
            cause = "it is a finished game. Pass --opening-plies to use its first moves."
            bad.append(BadGame(entry.number, entry.line, cause))
        else:
            openings.append(entry.record.moves[:plies])
    if not openings:
        with naming(path):
            raise FlipqError(str(bad[0]))
    return openings, bad


def check_destination(path: Path, overwrite: bool, in_use: Iterable[str | Path | None]) -> None:
    """`check_output`, for a file of games."""
    if path.suffix.lower() in NOT_FOR_GAMES or not path.parent.is_dir():
        raise FlipqError(f"--save {path} must name a text file, in a folder that exists.")
    check_output(path, overwrite, in_use)


def check_appending(path: Path, game: Game, in_use: Iterable[str | Path | None]) -> None:
    """A game that is added in another format or encoding would spoil the file."""
    check_destination(path, True, in_use)
    content = path.read_bytes() if path.is_file() else b""
    wanted = {".pgn": "PGN", ".ggf": "GGF"}.get(path.suffix.lower(), "transcript")
    with naming(path):
        found, parsed_games = _find_games(as_text(content), [game])
        if b"\0" in content or (parsed_games and found != wanted):
            raise FlipqError(f"a game can be added only to a {wanted} file in UTF-8.")


def save_games(path: Path, entries: Iterable[Entry], append: bool = False) -> None:
    """A failure leaves the file as it was."""
    with writing(path):
        before = path.read_bytes() if append and path.is_file() else b""
    before += b"\n" if before[-1:] not in (b"", b"\n") else b""
    write_atomically(path, chain([before], map(str.encode, game_texts(entries, path.suffix))))


def game_texts(entries: Iterable[Entry], ending: str) -> Iterator[str]:
    write = {".pgn": pgn.game_text, ".ggf": ggf.game_text}.get(ending.lower(), _line)
    return (f"{write(entry)}\n" for entry in entries)


def _line(entry: Entry) -> str:
    """A game as its transcript. A position has its board, and its title as a remark."""
    record = entry.record
    if record.moves or not entry.title:
        return record.text()
    return f"{record.board_line()}; {entry.title}"
