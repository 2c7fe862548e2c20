"""The Python API. Bad input raises `FlipqError`, with the line that the command would print."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .evaluation import grade as grading
from .evaluation.match import MatchResult, play_match
from .evaluation.tournament import TournamentResult, play_tournament
from .players.base import Player
from .roster.lookup import Entrant, common_game, make_player, opened
from .runs.signals import leave
from .runs.start import start

if TYPE_CHECKING:
    from .values.qnetwork import NetworkClass


def train(
    out: str | Path | None = None,
    *,
    resume: bool = False,
    network: "NetworkClass | None" = None,
    **settings: Any,
) -> Path:
    """Train into a folder, and return it. Settings are the flags of `flipq train`.

    `network` is your own `torch.nn.Module`, built as `network(size, outputs)`.
    Ctrl-C saves the run and then raises `KeyboardInterrupt`.
    """
    status = start(settings, None if out is None else Path(out), resume, network)
    if status is None:
        raise SystemExit(0)  # another rank: the rest of the caller's script is for rank 0
    if status.stopped_by:
        leave(status.stopped_by)
    return status.folder


def load_player(
    name: str | Path,
    *,
    game: str | None = None,
    board: int | None = None,
    network: "NetworkClass | None" = None,
) -> Player:
    """The player with this name, or from this run or export."""
    return make_player(name, common_game([name], game, board), network)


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
