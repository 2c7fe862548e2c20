"""The yardstick match: distinct openings, each played twice with colours swapped."""

import time
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..arrays import Floats, Ints
from ..errors import require_range
from ..games import Game
from ..games.boards import BLACK, NO_MOVE, WHITE, Boards
from ..players.base import Player, take_turn
from ..records.notation import square_names
from ..records.record import Record
from ..settings import MAX_SEED
from .intervals import effective_games, wilson
from .openings import distinct_openings, yardstick_plies

MAX_GAMES = 200_000
GAMES_AT_ONCE = 2048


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
    opening_plies: int
    seed: int
    uses_search: bool
    seconds: tuple[float, float]  # each player's thinking time
    _margins: Ints = field(repr=False, compare=False)
    _history: Ints = field(repr=False, compare=False)

    def transcripts(self) -> list[str]:
        """Every game. The first player is Black in the first, third, and so on."""
        return [
            square_names(self.game, moves[moves != NO_MOVE].tolist()) for moves in self._history
        ]

    def effective_games(self) -> float:
        return effective_games(_pair_scores(self._margins))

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
            "as_black": counts(self.as_black),
            "as_white": counts(self.as_white),
        }


def play_match(
    game: Game, a: Player, b: Player, games: int, opening_plies: int | None = None, seed: int = 0
) -> MatchResult:
    """Play up to `games` games. Openings repeat only where a player is random."""
    plies = yardstick_plies(game) if opening_plies is None else opening_plies
    require_range("--games", games, 1, MAX_GAMES)
    require_range("--opening-plies", plies, 0, game.squares - 1)
    require_range("--seed", seed, 0, MAX_SEED)
    rng, pairs = np.random.default_rng(seed), (games + 1) // 2
    openings = distinct_openings(game, pairs, plies, rng)
    if not (a.deterministic and b.deterministic):
        openings = openings[np.arange(pairs) % len(openings)]
    boards = Boards.after(game, openings.repeat(2, axis=0)[:games])
    seats = np.resize([BLACK, WHITE], len(boards.turns))
    seconds = _finish(boards, seats, a, b, rng)

    margins = boards.margins * seats
    total = Tally.of(margins)
    return MatchResult(
        total.wins,
        total.draws,
        total.losses,
        players=(a.name, b.name),
        game=game,
        ci95=wilson(total.score, effective_games(_pair_scores(margins))),
        as_black=Tally.of(margins[seats == BLACK]),
        as_white=Tally.of(margins[seats == WHITE]),
        distinct_games=len(set(zip(seats, map(bytes, boards.history), strict=True))),
        games_asked=games,
        opening_plies=plies,
        seed=seed,
        uses_search=a.uses_search or b.uses_search,
        seconds=seconds,
        _margins=margins,
        _history=boards.history,
    )


def _finish(
    boards: Boards, seats: Ints, a: Player, b: Player, rng: np.random.Generator
) -> tuple[float, float]:
    """Play every game out, with `a` in these seats. Returns each player's thinking time."""
    seconds = [0.0, 0.0]
    at_once = 1 if a.one_at_a_time or b.one_at_a_time else GAMES_AT_ONCE
    for games in np.split(np.arange(len(seats)), range(at_once, len(seats), at_once)):
        while boards.turns[games].any():
            for side, (player, colours) in enumerate([(a, seats[games]), (b, -seats[games])]):
                start = time.perf_counter()
                take_turn(player, boards, games[boards.turns[games] == colours], rng)
                seconds[side] += time.perf_counter() - start
        for player in (a, b):
            if player.one_at_a_time:
                player.game_ended(Record(boards.game, boards.history[games[0]]))
    return seconds[0], seconds[1]


def _pair_scores(margins: Ints) -> Floats:
    pairs = np.arange(len(margins)) // 2
    return np.bincount(pairs, (np.sign(margins) + 1) / 2) / np.bincount(pairs)
