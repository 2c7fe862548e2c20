"""The Python API for measuring players, which may be given as names or as objects.

Numbers may be given as 100, 1e2 or "100". With `seed=None` a random seed is chosen.
"""

import logging
import math
import secrets
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..evaluation import grade as grading
from ..evaluation import hold as holding
from ..evaluation.entrants import names_a_file, open_entrants, snapshots_of
from ..evaluation.match import MatchResult, check_match, play_match
from ..evaluation.mistakes import explained_grade
from ..evaluation.openings import OpeningFile
from ..evaluation.tournament import TournamentResult, check_player_count, play_tournament
from ..games import Game, GameName
from ..players.base import Player
from ..records.reading import load_openings
from ..roster.lookup import Entrant, common_game, opened
from ..support.errors import FlipqError, require_range, whole
from ..support.watchdog import USUAL_MEMORY_MB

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
    games, plies, seed = _match_numbers(chosen, games, opening_plies, seed)
    given = _opening_file(chosen, openings, plies)
    with opened([a, b], chosen) as (first, second):
        return play_match(chosen, first, second, games, plies, seed, openings=given)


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
    games, plies, seed = _match_numbers(chosen, games, opening_plies, seed)
    given, limit = _opening_file(chosen, openings, plies), _seconds(move_seconds)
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


def grade(
    player: Entrant,
    *,
    game: GameName | None = None,
    board: int | None = None,
    positions: int = 1000,
    empties: int = 12,
    source: str = "random",
    seed: int | None = 0,
    worst: int | None = None,
    save: str | Path | None = None,
    figure: str | Path | None = None,
) -> grading.Grade:
    """Grade a player against the exact solver: on a whole small game, or on sampled endgames.

    These come from random play, or with `source="own"` from the player's games against itself.
    The result has the `worst` costliest `mistakes`. `save` writes them, and `figure` draws them.
    """
    chosen = common_game([player], game, board)
    worst = None if worst is None else whole("--worst", worst)
    save, figure = (None if file is None else Path(file).expanduser() for file in (save, figure))
    numbers = whole("--positions", positions), whole("--empties", empties), _seed(seed)
    with opened([player], chosen) as (ready,):
        return explained_grade(chosen, ready, *numbers, source, worst, save, figure)


def hold(
    player: Entrant,
    *,
    game: GameName | None = None,
    board: int | None = None,
    positions: int = 1000,
    empties: int = 12,
    seed: int | None = 0,
) -> holding.Hold:
    """The share of won or drawn random openings that a player holds against `perfect`."""
    chosen = common_game([player], game, board)
    numbers = whole("--positions", positions), whole("--empties", empties), _seed(seed)
    with opened([player], chosen) as (ready,):
        return holding.hold(chosen, ready, *numbers)


def _match_numbers(game: Game, games: Any, plies: Any, seed: Any) -> tuple[int, int | None, int]:
    """Check a match's numbers. This comes before loading the players, which can be slow."""
    plies = None if plies is None else whole("--opening-plies", plies)
    numbers = whole("--games", games), plies, _seed(seed)
    check_match(game, *numbers)
    return numbers


def _seed(seed: Any) -> int:
    return secrets.randbits(32) if seed is None else whole("--seed", seed)


def _seconds(limit: Any) -> float | None:
    if limit is None:
        return None
    with suppress(TypeError, ValueError):
        if 0 < float(limit) < math.inf:
            return float(limit)
    raise FlipqError(f"--move-seconds must be a number above 0, not {limit!r}.")


def _opening_file(game: Game, file: object, plies: int | None) -> OpeningFile | None:
    if file is None:
        return None
    if not isinstance(file, str | Path):
        raise FlipqError("--openings must be the path of a file of games.")
    lines, bad = load_openings(Path(file).expanduser(), game, plies)
    skipped = [f"{file}, {fault}" for fault in bad]
    for fault in skipped:
        log.warning(f"Left out {fault}")
    return OpeningFile.of(game, str(file), lines, skipped)
