"""A round robin of matches, and the ratings that it gives."""

import itertools
import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

import numpy as np

from ..drawing import html
from ..games import Game
from ..players.base import Player
from ..settings import MAX_SEED
from ..support.errors import require_range
from .match import SEARCH_NOTE, MatchResult, check_match, finished_before, play_match
from .openings import OpeningFile
from .ratings import bradley_terry
from .referee import Referee
from .sides import progress_job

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
        return html.captioned(
            html.table(["player", "Elo", "95% interval"], rows),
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
