"""The standard match: distinct openings, each played twice with colours swapped."""

import secrets
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ..games import BLACK, NO_MOVE, OVER, WHITE, Boards, Game, GameName, Othello, distinct
from ..learning.settings import MAX_SEED
from ..players.base import Player
from ..players.perfect import PlainSolver
from ..records import Entry, Record, square_names
from ..records.files import load_openings
from ..roster import Entrant, common_game, opened
from ..support import SEARCH_NOTE, FlipqError, Floats, Ints, ShownAsText, checked_number, log
from .playing import Side, play_out
from .referee import Referee
from .statistics import effective_games, wilson

MAX_GAMES = 200_000
MAX_BRANCHES = 2000  # lines followed at each ply, unless more openings are wanted


@dataclass(frozen=True)
class OpeningFile:
    name: str
    # Padded lists of moves, each leading to a different position.
    lines: Ints = field(repr=False, compare=False)
    skipped: int = 0  # bad openings

    @classmethod
    def read(cls, game: Game, file: object, plies: int | None) -> "OpeningFile":
        """Of openings that lead to the same position, the first is kept."""
        if not isinstance(file, str | Path):
            raise FlipqError("--openings must be the path of a file of games.")
        openings, bad = load_openings(Path(file).expanduser(), game, plies)
        for fault in bad:
            log.warning(f"Left out {file}, {fault}")
        lines = np.full((len(openings), max(map(len, openings))), NO_MOVE, np.int8)
        for line, moves in zip(lines, openings, strict=True):
            line[: len(moves)] = moves
        firsts = np.sort(distinct(Boards.after(game, lines).positions)[0])
        return cls(str(file), lines[firsts], len(bad))

    def draw(self, count: int, rng: np.random.Generator) -> Ints:
        """`count` openings at random, or all if there are fewer, in the file's order."""
        return self.lines[np.sort(rng.permutation(len(self.lines))[:count])]


def yardstick_plies(game: Game) -> int:
    return 2 if game.is_small else 6


def distinct_openings(game: Game, count: int, plies: int, rng: np.random.Generator) -> Ints:
    """The moves of `count` openings that lead to different, unfinished positions, or all there are.

    Positions are drawn without replacement, each with the probability that random play reaches it.
    The probabilities are computed down the game tree because, unlike sampling games, that shows
    when no more positions exist.
    """
    positions, history = game.first_position(), Boards(game, 1).history
    chances: Floats = np.ones(1)
    for ply in range(plies):
        kept, chances = _thin(chances, max(MAX_BRANCHES, 4 * count), rng)
        parents, moves, step = game.expand(positions[kept])
        chances = (chances / np.bincount(parents))[parents]
        going = np.flatnonzero(step.signs)
        if not len(going):
            raise FlipqError(
                f"No game of {game} goes on after {plies} plies. Lower --opening-plies."
            )
        first, inverse = distinct(step.positions[going])
        chances, lines = np.bincount(inverse, chances[going]).astype(float), going[first]
        positions, history = step.positions[lines], history[kept[parents[lines]]]
        history[:, ply] = moves[lines]
    arrivals = rng.exponential(size=len(chances)) / chances
    return history[np.argsort(arrivals)[:count], :plies]


def _thin(chances: Floats, limit: int, rng: np.random.Generator) -> tuple[Ints, Floats]:
    """Priority sampling: keep at most `limit` lines, reweighted to keep each expected weight."""
    if len(chances) <= limit:
        return np.arange(len(chances)), chances
    priorities = chances / (1 - rng.random(len(chances)))
    order = np.argsort(-priorities)
    return order[:limit], np.maximum(chances[order[:limit]], priorities[order[limit]])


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

    def counts_text(self) -> str:
        return f"{self.wins} won, {self.draws} drawn, {self.losses} lost"


@dataclass(frozen=True)
class MatchResult(Tally, ShownAsText):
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
    seconds_a: float = field(compare=False)  # each player's CPU time
    seconds_b: float = field(compare=False)
    effective_games: float = field(repr=False)  # independent games that would be as precise
    _history: Ints = field(repr=False, compare=False)
    _given: Ints = field(repr=False, compare=False)  # the plies of each game's opening
    _numbers: Ints = field(repr=False, compare=False)  # each game's place in the match, from 0
    openings: OpeningFile | None = None  # None for random ones
    partial: bool = False  # the match was cut short, and these are its finished games
    perfect_score: float | None = None  # on 4x4, what `perfect` scores against the same opponent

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

    def score_text(self) -> str:
        return f"{self.score:.3f} (95% interval {self.ci95[0]:.3f} to {self.ci95[1]:.3f})"

    def openings_text(self) -> str:
        if self.openings:
            return f"openings from {self.openings.name}"
        return f"{self.opening_plies}-ply openings"

    def shortfall_text(self) -> str:
        """Why there are fewer distinct games than were asked for, if there are."""
        if self.partial:
            return (
                f"This is a partial result: only {self.games:,} of the {self.games_asked:,} games "
                "were finished, and those that end first need not be typical."
            )
        if self.distinct_games >= self.games_asked:
            return ""
        only = f"Only {self.distinct_games:,} distinct games of the {self.games_asked:,} asked for"
        if self.games < self.games_asked:
            return f"{only} exist for these players and openings."
        return f"{only} came up; the rest are repeats."

    def text(self) -> str:
        label, perfect = "Partial score" if self.partial else "Score", self.perfect_score
        lines = [
            f"{self.players[0]} against {self.players[1]} on {self.game}",
            f"{self.games:,} games, {self.openings_text()}, seed {self.seed}",
            f"{label} {self.score_text()}: {self.counts_text()}",
            f"  as Black {self.as_black.score:.3f}: {self.as_black.counts_text()}",
            f"  as White {self.as_white.score:.3f}: {self.as_white.counts_text()}",
            f"Perfect play would score {perfect:.3f} in this match." if perfect is not None else "",
            f"Thinking time: {self.seconds_a:.2f} against {self.seconds_b:.2f} CPU-seconds",
            SEARCH_NOTE if self.uses_search else "",
            self.shortfall_text(),
        ]
        return "\n".join(filter(None, lines))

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
            "perfect_score": self.perfect_score,
            "as_black": counts(self.as_black),
            "as_white": counts(self.as_white),
            "openings": self.openings.name if self.openings else None,
            "seconds_a": round(self.seconds_a, 4),
            "seconds_b": round(self.seconds_b, 4),
        }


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
    played: list[MatchResult] | None = None,
) -> MatchResult:
    """Play a match between two players, names or paths. The result is from `a`'s view.

    It is also added to `played`, which so keeps the finished games of a match that is cut short.
    """
    chosen = common_game([a, b], game, board)
    games, plies, given, seed = checked_options(chosen, games, opening_plies, openings, seed)
    played = [] if played is None else played
    play = partial(play_match, chosen, games=games, opening_plies=plies, seed=seed, openings=given)
    with opened([a, b], chosen) as (first, second):
        result = play(first, second, played=played)
        # Many 4x4 openings are lost from the start, so even perfect play scores far less than 1.
        if chosen == Othello(4) and second.is_built_in and not second.is_human:
            played[-1] = replace(result, perfect_score=play(PlainSolver(chosen), second).score)
    return played[-1]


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
    played: list[MatchResult] | None = None,
) -> MatchResult:
    """`match`, for players that are ready. Openings repeat only where a player is random."""
    rng, pairs = np.random.default_rng(seed), (games + 1) // 2
    plies = yardstick_plies(game) if opening_plies is None else opening_plies
    lines = openings.draw(pairs, rng) if openings else distinct_openings(game, pairs, plies, rng)
    if not (a.deterministic and b.deterministic):
        lines = lines[np.arange(pairs) % len(lines)]
    boards = Boards.after(game, lines.repeat(2, axis=0)[:games])
    seats, given = np.resize([BLACK, WHITE], len(boards.turns)), boards.plies.copy()
    played = [] if played is None else played

    def result(seconds_a: float, seconds_b: float) -> MatchResult:
        numbers = np.flatnonzero(boards.turns == OVER)
        colours, history = seats[numbers], boards.history[numbers]
        margins = boards.margins[numbers] * colours
        total, effective = Tally.of(margins), effective_games(_pair_scores(margins, numbers))
        return MatchResult(
            total.wins,
            total.draws,
            total.losses,
            players=(a.name, b.name),
            game=game,
            ci95=wilson(total.score, effective),
            as_black=Tally.of(margins[colours == BLACK]),
            as_white=Tally.of(margins[colours == WHITE]),
            distinct_games=len(set(zip(colours, map(bytes, history), strict=True))),
            games_asked=games,
            opening_plies=int(given.max()),
            seed=seed,
            uses_search=a.uses_search or b.uses_search,
            seconds_a=seconds_a,
            seconds_b=seconds_b,
            effective_games=effective,
            _history=history,
            _given=given[numbers],
            _numbers=numbers,
            openings=openings,
            partial=len(numbers) < len(seats),
        )

    with Side(a, cores, referees[0]) as first, Side(b, cores, referees[1]) as second:
        try:
            play_out(boards, seats, first, second, rng)
        finally:
            if (boards.turns == OVER).any():
                played.append(result(first.seconds, second.seconds))
    return played[-1]


def checked_options(
    game: Game, games: Any, plies: Any, openings: object, seed: Any
) -> tuple[int, int | None, OpeningFile | None, int]:
    """A match's options, checked. This comes before loading the players, which can be slow."""
    games, seed = checked_number("--games", games, 1, MAX_GAMES), checked_seed(seed)
    plies = None if plies is None else checked_number("--opening-plies", plies, 0, game.squares - 1)
    return games, plies, None if openings is None else OpeningFile.read(game, openings, plies), seed


def checked_seed(seed: Any) -> int:
    """A random one for None."""
    return secrets.randbits(32) if seed is None else checked_number("--seed", seed, 0, MAX_SEED)


def _pair_scores(margins: Ints, numbers: Ints) -> Floats:
    pairs = np.unique(numbers // 2, return_inverse=True)[1]
    return np.bincount(pairs, (np.sign(margins) + 1) / 2) / np.bincount(pairs)
