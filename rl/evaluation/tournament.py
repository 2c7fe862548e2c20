"""A round robin of matches, and the ratings that it gives."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..errors import require_range
from ..games import Game
from ..players.base import Player
from ..settings import MAX_SEED
from .match import MatchResult, play_match
from .ratings import bradley_terry

MAX_PLAYERS = 64


@dataclass(frozen=True)
class Standing:
    player: str
    elo: float  # the field's mean is 0
    ci95: tuple[float, float]
    scores: list[float | None]  # against each player, in the order given


@dataclass(frozen=True)
class TournamentResult:
    standings: list[Standing]  # in the order given
    matches: list[MatchResult]


def play_tournament(
    game: Game, players: Sequence[Player], games: int, opening_plies: int | None, seed: int
) -> TournamentResult:
    require_range("The number of players", len(players), 2, MAX_PLAYERS)
    require_range("--seed", seed, 0, MAX_SEED)
    scores, weights = np.zeros((2, len(players), len(players)))
    matches: list[MatchResult] = []
    for i, j in itertools.combinations(range(len(players)), 2):
        # Each match has its own openings, as the intervals take matches to be independent.
        own_seed = (seed * MAX_PLAYERS**2 + len(matches)) % MAX_SEED
        result = play_match(game, players[i], players[j], games, opening_plies, own_seed)
        scores[i, j], scores[j, i] = result.score, 1 - result.score
        weights[i, j] = weights[j, i] = result.effective_games()
        matches.append(result)

    ratings, reaches = (array.tolist() for array in bradley_terry(scores, weights))
    standings = [
        Standing(
            player.name,
            ratings[i],
            (ratings[i] - reaches[i], ratings[i] + reaches[i]),
            [None if i == j else score for j, score in enumerate(scores[i].tolist())],
        )
        for i, player in enumerate(players)
    ]
    return TournamentResult(standings, matches)
