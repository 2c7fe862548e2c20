"""Openings that differ from each other: random ones, or those in a file."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from ..games import Game
from ..games.base import distinct
from ..games.boards import NO_MOVE, Boards
from ..records.files import load_openings
from ..support.arrays import Floats, Ints
from ..support.errors import FlipqError, log

MAX_BRANCHES = 2000  # lines followed at each ply, unless more openings are wanted


@dataclass(frozen=True)
class OpeningFile:
    name: str
    # Padded lists of moves, each leading to a different position.
    lines: Ints = field(repr=False, compare=False)
    skipped: tuple[str, ...] = ()  # the error for each opening that was left out

    @classmethod
    def read(cls, game: Game, file: object, plies: int | None) -> "OpeningFile":
        """Of openings that lead to the same position, the first is kept."""
        if not isinstance(file, str | Path):
            raise FlipqError("--openings must be the path of a file of games.")
        openings, bad = load_openings(Path(file).expanduser(), game, plies)
        skipped = tuple(f"{file}, {fault}" for fault in bad)
        for fault in skipped:
            log.warning(f"Left out {fault}")
        lines = np.full((len(openings), max(map(len, openings))), NO_MOVE, np.int8)
        for line, moves in zip(lines, openings, strict=True):
            line[: len(moves)] = moves
        firsts = np.sort(distinct(Boards.after(game, lines).positions)[0])
        return cls(str(file), lines[firsts], skipped)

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
