"""A round robin of matches, and the ratings that it gives."""

import itertools
import logging
import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..games import Game, GameName
from ..learning.settings import MAX_SEED
from ..players.base import Player
from ..roster import Entrant, common_game, is_code, opened
from ..storage.loading import read_stored
from ..storage.run_folder import RunFolder
from ..storage.tensorfile import describe
from ..support import usercode
from ..support.display import captioned, html_table, visible
from ..support.errors import FlipqError, require_range, whole
from ..support.hosting import USUAL_MEMORY_MB
from ..support.progress import working
from .isolated import IsolatedPlayer, name_for_another_process
from .match import (
    SEARCH_NOTE,
    MatchResult,
    check_match,
    finished_before,
    match_numbers,
    opening_file,
    play_match,
)
from .openings import OpeningFile
from .playing import progress_job
from .referee import Referee
from .statistics import bradley_terry

MAX_PLAYERS = 64


@dataclass(frozen=True)
class Standing:
    player: str
    elo: float  # the field's mean is 0
    ci95: tuple[float, float]
    scores: list[float | None]  # against each player, in the order given
    forfeits: int = 0  # games lost by a fault
    faults: list[str] = field(default_factory=list)  # the first few distinct reasons
    run: str | None = None  # this and the rest are for a run's snapshot
    training_games: int | None = None
    training_seconds: float | None = None


@dataclass(frozen=True)
class TournamentResult:
    standings: list[Standing]  # in the order given
    matches: list[MatchResult]
    seed: int = 0

    def _repr_html_(self) -> str:
        rows = [
            [each.player, f"{each.elo:+.0f}", f"{each.ci95[0]:+.0f} to {each.ci95[1]:+.0f}"]
            for each in sorted(self.standings, key=lambda standing: -standing.elo)
        ]
        return captioned(
            html_table(["player", "Elo", "95% interval"], rows),
            f"{sum(match.games for match in self.matches):,} games.",
            SEARCH_NOTE if any(match.uses_search for match in self.matches) else "",
        )


def play_tournament(
    game: Game,
    players: Sequence[Player],
    games: int,
    opening_plies: int | None,
    seed: int,
    *,
    openings: OpeningFile | None = None,
    move_seconds: float | None = None,
) -> TournamentResult:
    """A player that raises, moves illegally or passes `move_seconds` forfeits that game."""
    check_player_count(len(players))
    check_match(game, games, opening_plies, seed)
    referees = [Referee(move_seconds) for _ in players]
    matches: dict[tuple[int, int], MatchResult] = {}
    with (
        _keeping_finished(matches),
        progress_job("Tournament", math.comb(len(players), 2), *players) as job,
    ):
        for i, j in itertools.combinations(range(len(players)), 2):
            job.note = f"match {len(matches) + 1} of {job.total}"
            # Each match has its own openings, as the intervals take matches to be independent.
            own_seed = (seed * MAX_PLAYERS**2 + len(matches)) % MAX_SEED
            matches[i, j] = play_match(
                game,
                players[i],
                players[j],
                games,
                opening_plies,
                own_seed,
                openings=openings,
                referees=(referees[i], referees[j]),
            )
            job.done += 1
    return TournamentResult(_standings(players, referees, matches), list(matches.values()), seed)


@contextmanager
def _keeping_finished(matches: dict[tuple[int, int], MatchResult]) -> Iterator[None]:
    try:
        yield
    except BaseException as error:
        finished_before(error)[:0] = matches.values()
        raise


def check_player_count(players: int) -> None:
    require_range("The number of players", players, 2, MAX_PLAYERS)


def _standings(
    players: Sequence[Player],
    referees: Sequence[Referee],
    matches: dict[tuple[int, int], MatchResult],
) -> list[Standing]:
    scores, weights = np.zeros((2, len(players), len(players)))
    for (i, j), result in matches.items():
        scores[i, j], scores[j, i] = result.score, 1 - result.score
        weights[i, j] = weights[j, i] = result.effective_games()
    ratings, half_widths = (array.tolist() for array in bradley_terry(scores, weights))
    return [
        Standing(
            player.name,
            ratings[i],
            (ratings[i] - half_widths[i], ratings[i] + half_widths[i]),
            [None if i == j else score for j, score in enumerate(scores[i].tolist())],
            referees[i].forfeits,
            referees[i].reasons,
        )
        for i, player in enumerate(players)
    ]


MAX_SNAPSHOTS = 16  # of one run; a round robin's cost grows with the square
log = logging.getLogger(__name__)


class Snapshot(NamedTuple):
    path: Path
    run: str
    games: int
    seconds: float

    @property
    def name(self) -> str:
        return visible(f"{self.run}@{self.games}")


def snapshots_of(run: str | Path) -> list[Snapshot]:
    """A run's snapshots and its present player, oldest first."""
    folder = RunFolder(Path(run).expanduser())
    folder.read_settings()  # raises if the folder holds no run
    files = list(folder.snapshot(0).parent.glob("*.safetensors"))
    if not files:
        raise FlipqError(f"{run} has no snapshots. Train with --keep-every N to keep them.")
    by_games = {}
    for path in [folder.path, *files]:
        progress = read_stored(path, describe).progress
        by_games[progress.games] = Snapshot(path, str(run), progress.games, progress.seconds)
    found = [by_games[games] for games in sorted(by_games)]
    if len(found) <= MAX_SNAPSHOTS:
        return found
    log.warning(f"{MAX_SNAPSHOTS} of the {len(found)} snapshots of {run} play, evenly spaced.")
    return [found[round(place)] for place in np.linspace(0, len(found) - 1, MAX_SNAPSHOTS)]


def names_a_file(entrant: Entrant) -> bool:
    return isinstance(entrant, str | Path) and is_code(entrant)


@contextmanager
def open_entrants(
    entrants: Sequence[Entrant], game: Game, memory_mb: int
) -> Iterator[list[Player]]:
    """Load these players, and close them afterwards. Users' files run in their own processes."""
    for file, _ in (usercode.split(str(entrant)) for entrant in filter(names_a_file, entrants)):
        if not file.is_file():
            raise FlipqError(f"There is no Python file {file}.")
    game_name = name_for_another_process(game)
    if game_name is None and any(map(names_a_file, entrants)):
        log.warning(f"{game.name} is in no file, so the players' files run in this process.")
    players: list[Player] = []
    with ExitStack() as stack:
        with working("Loading players", len(entrants)) as job:
            for entrant, name in zip(entrants, _names(entrants), strict=True):
                if game_name and names_a_file(entrant):
                    isolated = IsolatedPlayer(game, str(entrant), name, game_name, memory_mb)
                    players.append(stack.enter_context(isolated))
                else:
                    players.extend(stack.enter_context(opened([entrant], game)))
                job.done += 1
        yield players


def _names(entrants: Sequence[Entrant]) -> list[str]:
    """A file's player is named after the file, or by its path if two would have the same name."""
    names = [str(entrant) for entrant in entrants]
    for index, entrant in enumerate(entrants):
        if names_a_file(entrant):
            file, inner = usercode.split(str(entrant))
            names[index] = f"{file.stem}:{inner}".removesuffix(":")
    uses = Counter(names)
    unique = (name if uses[name] == 1 else str(entrants[i]) for i, name in enumerate(names))
    return list(map(visible, unique))


def tournament(
    players: Iterable[Entrant] = (),
    *,
    games: int = 200,
    game: GameName | None = None,
    board: int | None = None,
    opening_plies: int | None = None,
    openings: str | Path | None = None,
    seed: int | None = 0,
    move_seconds: float | None = None,
    snapshots: str | Path | Iterable[str | Path] = (),
    memory_mb: int = USUAL_MEMORY_MB,
) -> TournamentResult:
    """Play a match of `games` games between every two players, and rate them.

    A player that raises, moves illegally or takes over `move_seconds` forfeits that game. The
    snapshots of each run in `snapshots` play too, and are listed after the players.
    """
    if isinstance(players, str | Path | Player) or not isinstance(players, Iterable):
        raise FlipqError('A tournament takes a list of players, such as ["random", "greedy"].')
    runs = [snapshots] if isinstance(snapshots, str | Path) else snapshots
    kept = [snapshot for run in runs for snapshot in snapshots_of(run)]
    entrants = [*players, *(snapshot.path for snapshot in kept)]
    check_player_count(len(entrants))
    chosen = common_game([each for each in entrants if not names_a_file(each)], game, board)
    games, plies, seed = match_numbers(chosen, games, opening_plies, seed)
    given, limit = opening_file(chosen, openings, plies), _seconds(move_seconds)
    require_range("--memory-mb", whole("--memory-mb", memory_mb), 200, 10**6)

    with open_entrants(entrants, chosen, int(memory_mb)) as ready:
        places = dict(enumerate(kept, len(entrants) - len(kept)))
        for place, snapshot in places.items():
            ready[place].name = snapshot.name
        result = play_tournament(
            chosen, ready, games, plies, seed, openings=given, move_seconds=limit
        )
    for place, (_, run, trained, seconds) in places.items():
        result.standings[place] = replace(
            result.standings[place], run=run, training_games=trained, training_seconds=seconds
        )
    return result


def _seconds(limit: Any) -> float | None:
    if limit is None:
        return None
    with suppress(TypeError, ValueError):
        if 0 < float(limit) < math.inf:
            return float(limit)
    raise FlipqError(f"--move-seconds must be a number above 0, not {limit!r}.")
