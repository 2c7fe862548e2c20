"""The Python API's measures of players: names and objects in, results out."""

from collections.abc import Sequence

from ..evaluation import grade as grading
from ..evaluation.match import MatchResult, play_match
from ..evaluation.tournament import TournamentResult, play_tournament
from ..roster.lookup import Entrant, common_game, opened


def match(
    a: Entrant,
    b: Entrant,
    *,
    games: int = 1000,
    game: str | None = None,
    board: int | None = None,
    opening_plies: int | None = None,
    seed: int = 0,
) -> MatchResult:
    """Play a match between two players, names or paths. The result is from `a`'s view."""
    chosen = common_game([a, b], game, board)
    with opened([a, b], chosen) as (first, second):
        return play_match(chosen, first, second, games, opening_plies, seed)


def tournament(
    players: Sequence[Entrant],
    *,
    games: int = 200,
    game: str | None = None,
    board: int | None = None,
    opening_plies: int | None = None,
    seed: int = 0,
) -> TournamentResult:
    """Play a match of `games` games between every two players, and rate them."""
    chosen = common_game(players, game, board)
    with opened(players, chosen) as ready:
        return play_tournament(chosen, ready, games, opening_plies, seed)


def grade(
    player: Entrant,
    *,
    game: str | None = None,
    board: int | None = None,
    positions: int = 1000,
    empties: int = 12,
    seed: int = 0,
) -> grading.Grade:
    """Grade a player against the exact solver: on a whole small game, or on sampled endgames."""
    chosen = common_game([player], game, board)
    with opened([player], chosen) as (ready,):
        return grading.grade(chosen, ready, positions, empties, seed)
