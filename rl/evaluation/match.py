"""The standard match: distinct openings, each played twice with colours swapped."""

import logging
import secrets
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from ..games import Game, GameName
from ..games.boards import BLACK, NO_MOVE, OVER, WHITE, Boards
from ..learning.settings import MAX_SEED
from ..players.base import Player
from ..records.files import load_openings, save_games
from ..records.notation import square_names
from ..records.record import Entry, Record
from ..roster import Entrant, common_game, opened
from ..support.arrays import Floats, Ints
from ..support.display import captioned, html_table
from ..support.errors import FlipqError, require_range, whole
from ..support.progress import Job, working
from .openings import OpeningFile, distinct_openings, yardstick_plies
from .playing import Side, play_out
from .referee import Referee
from .statistics import effective_games, wilson

MAX_GAMES = 200_000
SEARCH_NOTE = "This result uses search on top of learned values."


@dataclass(frozen=True)
class Tally:
    wins: int
    draws: int
    losses: int

    @classmethod
    def of(cls, margins: Ints) -> "Tally":
        return cls(int((margins > 0).sum()), int((margins == 0).sum()), int((margins < 0).sum()))

    @property
    def games(self) -> int:
        return self.wins + self.draws + self.losses

    @property
    def score(self) -> float:
        """A draw counts as half a win."""
        return (self.wins + self.draws / 2) / max(self.games, 1)


@dataclass(frozen=True)
class MatchResult(Tally):
    """From the first player's view."""

    players: tuple[str, str]
    game: Game
    ci95: tuple[float, float]
    as_black: Tally
    as_white: Tally
    distinct_games: int
    games_asked: int
    opening_plies: int  # the most, where a file's openings differ in length
    seed: int
    uses_search: bool
    seconds: tuple[float, float] = field(compare=False)  # each player's CPU time
    _margins: Ints = field(repr=False, compare=False)
    _history: Ints = field(repr=False, compare=False)
    _given: Ints = field(repr=False, compare=False)  # the plies of each game's opening
    _numbers: Ints = field(repr=False, compare=False)  # each game's place in the match, from 0
    openings: OpeningFile | None = None  # None for random ones
    partial: bool = False  # the match was cut short, and these are its finished games

    @property
    def seconds_a(self) -> float:
        return self.seconds[0]

    @property
    def seconds_b(self) -> float:
        return self.seconds[1]

    def transcripts(self) -> list[str]:
        """Every game. The first player is Black in the first, third, and so on."""
        return [
            square_names(self.game, moves[moves != NO_MOVE].tolist()) for moves in self._history
        ]

    def entries(self) -> Iterator[Entry]:
        """Every game, with its players' names, as a file would give it."""
        for index, moves in enumerate(self._history):
            black, white = self.players[:: -1 if self._numbers[index] % 2 else 1]
            record = Record(self.game, moves)
            resigned = {BLACK: "0-1", WHITE: "1-0"}.get(record.turn, "")  # or forfeited
            yield Entry(record, black, white, resigned, opening=int(self._given[index]))

    def effective_games(self) -> float:
        return effective_games(_pair_scores(self._margins, self._numbers))

    def _repr_html_(self) -> str:
        (a, b), (low, high) = self.players, self.ci95
        tallies = {"in all": self, "as Black": self.as_black, "as White": self.as_white}
        rows = [[name, t.wins, t.draws, t.losses, f"{t.score:.3f}"] for name, t in tallies.items()]
        return captioned(
            html_table([a, "won", "drawn", "lost", "score"], rows),
            f"Against {b} on {self.game}: {self.score:.3f} (95% interval {low:.3f} to {high:.3f}).",
            f"{self.games:,} games, {self.distinct_games:,} of them distinct, from "
            f"{self.opening_plies}-ply openings with seed {self.seed}.",
            SEARCH_NOTE if self.uses_search else "",
        )

    def to_json(self) -> dict[str, Any]:
        def counts(tally: Tally) -> dict[str, Any]:
            return {
                key: getattr(tally, key) for key in ("games", "wins", "draws", "losses", "score")
            }

        plain = "ci95", "distinct_games", "games_asked", "opening_plies", "seed", "uses_search"
        return {
            "players": self.players,
            "game": self.game.name,
            "board": self.game.size,
            **counts(self),
            **{key: getattr(self, key) for key in plain},
            "partial": self.partial,
            "as_black": counts(self.as_black),
            "as_white": counts(self.as_white),
            "openings": self.openings.name if self.openings else None,
            "seconds_a": round(self.seconds_a, 4),
            "seconds_b": round(self.seconds_b, 4),
        }


def play_match(
    game: Game,
    a: Player,
    b: Player,
    games: int,
    opening_plies: int | None = None,
    seed: int = 0,
    *,
    openings: OpeningFile | None = None,
    cores: int | None = None,
    referees: tuple[Referee | None, Referee | None] = (None, None),
) -> MatchResult:
    """Play up to `games` games. Openings repeat only where a player is random.

    If anything cuts the match short, `finished_before` gives its finished games from the error.
    """
    check_match(game, games, opening_plies, seed)
    rng, pairs = np.random.default_rng(seed), (games + 1) // 2
    plies = yardstick_plies(game) if opening_plies is None else opening_plies
    lines = openings.draw(pairs, rng) if openings else distinct_openings(game, pairs, plies, rng)
    if not (a.deterministic and b.deterministic):
        lines = lines[np.arange(pairs) % len(lines)]
    boards = Boards.after(game, lines.repeat(2, axis=0)[:games])
    seats, given = np.resize([BLACK, WHITE], len(boards.turns)), boards.plies.copy()

    def result(seconds: tuple[float, float]) -> MatchResult:
        numbers = np.flatnonzero(boards.turns == OVER)
        colours, history = seats[numbers], boards.history[numbers]
        margins = boards.margins[numbers] * colours
        total = Tally.of(margins)
        return MatchResult(
            total.wins,
            total.draws,
            total.losses,
            players=(a.name, b.name),
            game=game,
            ci95=wilson(total.score, effective_games(_pair_scores(margins, numbers))),
            as_black=Tally.of(margins[colours == BLACK]),
            as_white=Tally.of(margins[colours == WHITE]),
            distinct_games=len(set(zip(colours, map(bytes, history), strict=True))),
            games_asked=games,
            opening_plies=int(given.max()),
            seed=seed,
            uses_search=a.uses_search or b.uses_search,
            seconds=seconds,
            _margins=margins,
            _history=history,
            _given=given[numbers],
            _numbers=numbers,
            openings=openings,
            partial=len(numbers) < len(seats),
        )

    with Side(a, cores, referees[0]) as first, Side(b, cores, referees[1]) as second:
        try:
            play_out(boards, seats, first, second, rng)
        except BaseException as error:
            if (boards.turns == OVER).any():
                finished_before(error).append(result((first.seconds, second.seconds)))
            raise
        return result((first.seconds, second.seconds))


def finished_before(error: BaseException) -> list[MatchResult]:
    """The results of the games that were finished before this error or signal ended a match."""
    results: list[MatchResult] = vars(error).setdefault("finished_matches", [])
    return results


def check_match(game: Game, games: int, opening_plies: int | None, seed: int) -> None:
    require_range("--games", games, 1, MAX_GAMES)
    require_range("--opening-plies", opening_plies or 0, 0, game.squares - 1)
    require_range("--seed", seed, 0, MAX_SEED)


def save_matches(file: Path, matches: Sequence[MatchResult]) -> None:
    """Write every game: as PGN or GGF by the file's ending, or else as transcripts."""

    def entries(job: Job) -> Iterator[Entry]:
        for match in matches:
            for entry in match.entries():
                job.done += 1
                yield entry

    with working("Saving games", sum(match.games for match in matches)) as job:
        save_games(file, entries(job))


def _pair_scores(margins: Ints, numbers: Ints) -> Floats:
    pairs = np.unique(numbers // 2, return_inverse=True)[1]
    return np.bincount(pairs, (np.sign(margins) + 1) / 2) / np.bincount(pairs)


log = logging.getLogger(__name__)


def match(
    a: Entrant,
    b: Entrant,
    *,
    games: int = 1000,
    game: GameName | None = None,
    board: int | None = None,
    opening_plies: int | None = None,
    openings: str | Path | None = None,
    seed: int | None = 0,
) -> MatchResult:
    """Play a match between two players, names or paths. The result is from `a`'s view."""
    chosen = common_game([a, b], game, board)
    games, plies, seed = match_numbers(chosen, games, opening_plies, seed)
    given = opening_file(chosen, openings, plies)
    with opened([a, b], chosen) as (first, second):
        return play_match(chosen, first, second, games, plies, seed, openings=given)


def match_numbers(game: Game, games: Any, plies: Any, seed: Any) -> tuple[int, int | None, int]:
    """Check a match's numbers. This comes before loading the players, which can be slow."""
    plies = None if plies is None else whole("--opening-plies", plies)
    numbers = whole("--games", games), plies, chosen_seed(seed)
    check_match(game, *numbers)
    return numbers


def chosen_seed(seed: Any) -> int:
    return secrets.randbits(32) if seed is None else whole("--seed", seed)


def opening_file(game: Game, file: object, plies: int | None) -> OpeningFile | None:
    if file is None:
        return None
    if not isinstance(file, str | Path):
        raise FlipqError("--openings must be the path of a file of games.")
    lines, bad = load_openings(Path(file).expanduser(), game, plies)
    skipped = [f"{file}, {fault}" for fault in bad]
    for fault in skipped:
        log.warning(f"Left out {fault}")
    return OpeningFile.of(game, str(file), lines, skipped)
