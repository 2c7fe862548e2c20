"""A round robin of matches, and the ratings that it gives."""

import itertools
import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..games import Game, GameName
from ..learning.settings import MAX_SEED
from ..players.base import Player
from ..roster import Entrant, common_game, is_code, names_of, opened
from ..storage.loading import read_stored
from ..storage.run_folder import RunFolder
from ..storage.tensorfile import describe
from ..support import FlipqError, checked_number, log, require_range, usercode, working
from ..support.display import SEARCH_NOTE, ShownAsText, text_table, visible
from ..support.hosting import USUAL_MEMORY_MB
from .match import MatchResult, checked_options, play_match
from .playing import progress_job
from .referee import IsolatedPlayer, Referee, name_for_another_process
from .statistics import bradley_terry

MAX_PLAYERS = 64
MAX_SNAPSHOTS = 16  # of one run; a round robin's cost grows with the square
MAX_CROSSTABLE = 10  # players; a wider table would not fit a terminal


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
class TournamentResult(ShownAsText):
    standings: list[Standing]  # in the order given
    matches: list[MatchResult]
    seed: int = 0

    def conditions_text(self) -> str:
        first = self.matches[0]
        games = f"{first.games_asked:,} games a match"
        return f"{first.game}: {games}, {first.openings_text()}, seed {self.seed}"

    def text(self) -> str:
        lines = [self.conditions_text(), "", text_table(self._rows())]
        # Forfeits cut games short.
        no_forfeits = not any(standing.forfeits for standing in self.standings)
        narrowest = min(self.matches, key=lambda match: match.distinct_games)
        if no_forfeits and (shortfall := narrowest.shortfall_text()):
            lines += ["", f"In the narrowest match: {shortfall}"]
        if any(match.uses_search for match in self.matches):
            lines.append(SEARCH_NOTE)
        return "\n".join(lines)

    def _rows(self) -> list[tuple[object, ...]]:
        """The heading, then the players from the best down."""
        order = sorted(range(len(self.standings)), key=lambda index: -self.standings[index].elo)
        ranked = [self.standings[index] for index in order]
        columns: dict[object, list[object]] = {
            "player": [f"{place} {each.player}" for place, each in enumerate(ranked, 1)],
            "Elo": [f"{each.elo:+.0f}" for each in ranked],
            "95% interval": [f"{each.ci95[0]:+.0f} to {each.ci95[1]:+.0f}" for each in ranked],
        }
        if any(each.run for each in ranked):
            columns["trained"] = [f"{e.training_seconds:,.1f} s" if e.run else "-" for e in ranked]
        if any(each.forfeits for each in ranked):
            columns["forfeits"] = [each.forfeits for each in ranked]
        if len(ranked) > MAX_CROSSTABLE:
            means = [sum(filter(None, each.scores)) / (len(ranked) - 1) for each in ranked]
            columns["score"] = [f"{mean:.3f}" for mean in means]
        else:
            for place, opponent in enumerate(order, 1):
                scores = [each.scores[opponent] for each in ranked]
                columns[place] = ["-" if score is None else f"{score:.3f}" for score in scores]
        return [tuple(columns), *zip(*columns.values(), strict=True)]


class Snapshot(NamedTuple):
    path: Path
    run: str
    games: int
    seconds: float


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
    played: list[MatchResult] | None = None,
) -> TournamentResult:
    """Play a match of `games` games between every two players, and rate them.

    A player that raises, moves illegally or takes over `move_seconds` forfeits that game. The
    snapshots of each run in `snapshots` play too, and are listed after the players. Each match is
    added to `played`, which so keeps the finished games of a tournament that is cut short.
    """
    if isinstance(players, str | Path | Player) or not isinstance(players, Iterable):
        raise FlipqError('A tournament takes a list of players, such as ["random", "greedy"].')
    runs = [snapshots] if isinstance(snapshots, str | Path) else snapshots
    kept = [snapshot for run in runs for snapshot in snapshots_of(run)]
    entrants = [*players, *(snapshot.path for snapshot in kept)]
    require_range("The number of players", len(entrants), 2, MAX_PLAYERS)
    chosen = common_game([each for each in entrants if not is_code(each)], game, board)
    games, plies, given, seed = checked_options(chosen, games, opening_plies, openings, seed)
    referees = [Referee(_seconds(move_seconds)) for _ in entrants]
    memory_mb = checked_number("--memory-mb", memory_mb, 200, 10**6)

    places = dict(enumerate(kept, len(entrants) - len(kept)))
    pairs = list(itertools.combinations(range(len(entrants)), 2))
    matches: dict[tuple[int, int], MatchResult] = {}
    with (
        open_entrants(entrants, chosen, memory_mb) as ready,
        progress_job("Tournament", len(pairs), *ready) as job,
    ):
        for place, snapshot in places.items():
            ready[place].name = visible(f"{snapshot.run}@{snapshot.games}")
        for i, j in pairs:
            job.note = f"match {len(matches) + 1} of {len(pairs)}"
            # Each match has its own openings, as the intervals take matches to be independent.
            own_seed = (seed * MAX_PLAYERS**2 + len(matches)) % MAX_SEED
            matches[i, j] = play_match(
                chosen,
                ready[i],
                ready[j],
                games,
                plies,
                own_seed,
                openings=given,
                referees=(referees[i], referees[j]),
                played=played,
            )
            job.done += 1
    standings = _standings(ready, referees, matches, places)
    return TournamentResult(standings, list(matches.values()), seed)


def _standings(
    players: Sequence[Player],
    referees: Sequence[Referee],
    matches: dict[tuple[int, int], MatchResult],
    snapshots: dict[int, Snapshot],
) -> list[Standing]:
    scores, weights = np.zeros((2, len(players), len(players)))
    for (i, j), result in matches.items():
        scores[i, j], scores[j, i] = result.score, 1 - result.score
        weights[i, j] = weights[j, i] = result.effective_games
    ratings, half_widths = (array.tolist() for array in bradley_terry(scores, weights))
    return [
        Standing(
            player.name,
            ratings[i],
            (ratings[i] - half_widths[i], ratings[i] + half_widths[i]),
            [None if i == j else score for j, score in enumerate(scores[i].tolist())],
            referees[i].forfeits,
            referees[i].reasons,
            *((own.run, own.games, own.seconds) if (own := snapshots.get(i)) else ()),
        )
        for i, player in enumerate(players)
    ]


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


@contextmanager
def open_entrants(
    entrants: Sequence[Entrant], game: Game, memory_mb: int
) -> Iterator[list[Player]]:
    """Load these players, and close them afterwards. Users' files run in their own processes."""
    for file, _ in (usercode.split(str(entrant)) for entrant in filter(is_code, entrants)):
        if not file.is_file():
            raise FlipqError(f"There is no Python file {file}.")
    game_name = name_for_another_process(game)
    if game_name is None and any(map(is_code, entrants)):
        log.warning(f"{game.name} is in no file, so the players' files run in this process.")
    players: list[Player] = []
    with ExitStack() as stack:
        with working("Loading players", len(entrants)) as job:
            for entrant, name in zip(entrants, names_of(entrants), strict=True):
                if game_name and is_code(entrant):
                    isolated = IsolatedPlayer(game, str(entrant), name, game_name, memory_mb)
                    players.append(stack.enter_context(isolated))
                else:
                    players.extend(stack.enter_context(opened([entrant], game)))
                job.done += 1
        yield players


def _seconds(limit: Any) -> float | None:
    if limit is None:
        return None
    with suppress(TypeError, ValueError):
        if 0 < float(limit) < math.inf:
            return float(limit)
    raise FlipqError(f"--move-seconds must be a number above 0, not {limit!r}.")
