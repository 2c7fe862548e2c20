"""Learned values as final margins in discs.

A reward is a share of the margin plus a step for who wins. A value is the reward to be expected
while the margin is still in doubt, which blurs that step, and the more so the emptier the board.
How much is fitted to each Q-function's own games. The blurred curve is then read backwards.
"""

from itertools import product
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from ..arrays import Floats, Ints, Positions
from ..games import Game
from ..games.boards import Boards
from ..jobs import working
from .qfunction import QFunction

GAMES = 192
RANDOM_SHARE = 0.2  # of the squares: a game opens with up to so many random moves


class Blur(NamedTuple):
    """The step's width is `start` × the largest margin × the share of squares empty ** `power`."""

    start: float
    power: float


CANDIDATES = [Blur(*pair) for pair in product(np.geomspace(0.05, 1.2, 15), (0.15, 0.3, 0.5, 0.8))]
_fitted: WeakKeyDictionary[QFunction, Floats] = WeakKeyDictionary()


def in_discs(q: QFunction, positions: Positions, values: Floats, depth: int = 1) -> Floats:
    """The final margin that each of these (batch, squares) values stands for.

    Values from a search `depth` plies deep are those of a later stage, with less left in doubt.
    """
    empties = q.game.empties(positions)
    discs = _read(_curves_of(q), (empties - depth).clip(0), _undiscounted(q, empties, values))
    return np.where(values > -np.inf, discs, -np.inf).astype(np.float32)


def disc_table(q: QFunction, values: Floats) -> Floats:
    """(empties, values): the margin that each value stands for, for a move with so many empties."""
    empties = np.arange(q.game.squares + 1)
    every = _undiscounted(q, empties, np.tile(values, (len(empties), 1)))
    return _read(_curves_of(q), (empties - 1).clip(0), every)


def _undiscounted(q: QFunction, empties: Ints, values: Floats) -> Floats:
    """As if the game went on until the board is full."""
    discounts = np.maximum(q.gamma ** (empties[:, None] - 1).clip(0), np.finfo(np.float32).tiny)
    undiscounted: Floats = values / discounts
    return undiscounted


def _read(curves: Floats, stages: Ints, values: Floats) -> Floats:
    margins = np.arange(curves.shape[1]) - curves.shape[1] // 2
    discs = np.empty(values.shape)
    for stage in np.unique(stages):
        discs[stages == stage] = np.interp(values[stages == stage], curves[stage], margins)
    return discs


def _curves(game: Game, margin_weight: float, blur: Blur) -> Floats:
    """(empties after the move, margins from the lowest up): the value that heads for a margin."""
    shares = np.linspace(-1, 1, 2 * game.max_margin + 1)
    widths = blur.start * (np.arange(game.squares + 1) / game.squares) ** blur.power
    # With no margin in the reward, a sharp step could not be read backwards at all.
    steps = np.tanh(shares / np.maximum(widths, 1e-3 if margin_weight else 0.2)[:, None])
    curves: Floats = margin_weight * shares + (1 - margin_weight) * steps / steps[:, -1:]
    return curves


def _curves_of(q: QFunction) -> Floats:
    """The curves that best foretell how this Q-function's own games end. Fitted once."""
    if q not in _fitted:
        with working("Fitting values to discs"):
            empties, values, margins = _own_games(q)
        values = _undiscounted(q, empties, values[:, None])[:, 0]
        tried = [_curves(q.game, q.spec.margin_weight, blur) for blur in CANDIDATES]
        errors = [np.sum((_read(curves, empties - 1, values) - margins) ** 2) for curves in tried]
        _fitted[q] = tried[int(np.argmin(errors))]
    return _fitted[q]


def _own_games(q: QFunction) -> tuple[Ints, Floats, Ints]:
    """For each move of some greedy games: the empties, its value, and the mover's final margin."""
    game, boards, rng = q.game, Boards(q.game, GAMES), np.random.default_rng(0)
    openings = rng.integers(1, 2 + int(RANDOM_SHARE * game.squares), GAMES)
    seen = []
    while len(games := boards.unfinished()):
        positions, greedy = boards.positions[games], openings[games] <= 0
        values = q.values(positions)
        own = games, boards.turns[games], game.empties(positions), values.max(axis=1)
        seen.append([column[greedy] for column in own])
        boards.play(games, np.where(greedy, values.argmax(1), game.random_moves(positions, rng)))
        openings -= 1
    games, movers, empties, best = map(np.concatenate, zip(*seen, strict=True))
    return empties, best, movers * boards.margins[games]
