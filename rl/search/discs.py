"""Learned values as final margins in discs.

The reward is a slope in the margin plus a step at zero, for who wins. A value is an expected
reward, so doubt about the margin smooths that step, the more so the emptier the board is. We fit
how much to each Q-function's own games. Inverting the smoothed curve turns a value into a margin.
"""

from itertools import product
from weakref import WeakKeyDictionary

import numpy as np

from ..games import Game
from ..games.boards import self_play
from ..support import Floats, Ints, Positions, working
from ..values.qfunction import QFunction

GAMES = 192
RANDOM_SHARE = 0.2  # of the squares: a game opens with up to so many random moves
# The (start, power) pairs of `_curves` that a fit chooses among.
SMOOTHINGS = list(product(np.geomspace(0.05, 1.2, 15), (0.15, 0.3, 0.5, 0.8)))
_fitted: WeakKeyDictionary[QFunction, Floats] = WeakKeyDictionary()


def in_discs(q: QFunction, positions: Positions, values: Floats, depth: int = 1) -> Floats:
    """The final margin that each of these (batch, squares) values stands for.

    Values from a search `depth` plies deep are those of a later stage, with less left in doubt.
    """
    empties = q.game.empties(positions)
    discs = _invert(_curves_of(q), (empties - depth).clip(0), _undiscounted(q, empties, values))
    return np.where(values > -np.inf, discs, -np.inf).astype(np.float32)


def disc_table(q: QFunction, values: Floats) -> Floats:
    """(empties, values): the margin that each value stands for, for a move with so many empties."""
    empties = np.arange(q.game.squares + 1)
    every = _undiscounted(q, empties, np.tile(values, (len(empties), 1)))
    return _invert(_curves_of(q), (empties - 1).clip(0), every)


def _undiscounted(q: QFunction, empties: Ints, values: Floats) -> Floats:
    """As if the game went on until the board is full."""
    discounts = np.maximum(q.gamma ** (empties[:, None] - 1).clip(0), np.finfo(np.float32).tiny)
    return np.asarray(values / discounts)


def _invert(curves: Floats, stages: Ints, values: Floats) -> Floats:
    margins = np.arange(curves.shape[1]) - curves.shape[1] // 2
    discs = np.empty(values.shape)
    for stage in np.unique(stages):
        discs[stages == stage] = np.interp(values[stages == stage], curves[stage], margins)
    return discs


def _curves(game: Game, margin_weight: float, start: float, power: float) -> Floats:
    """(empties after the move, margins from the lowest up): the expected reward for each margin.

    The step's width is `start` × the largest margin × the share of squares empty ** `power`.
    """
    shares = np.linspace(-1, 1, 2 * game.max_margin + 1)
    widths = start * (np.arange(game.squares + 1) / game.squares) ** power
    # With no margin in the reward, a sharp step could not be inverted.
    steps = np.tanh(shares / np.maximum(widths, 1e-3 if margin_weight else 0.2)[:, None])
    return np.asarray(margin_weight * shares + (1 - margin_weight) * steps / steps[:, -1:])


def _curves_of(q: QFunction) -> Floats:
    """The curves that best predict how this Q-function's own games end. Fitted once."""
    if q not in _fitted:
        with working("Fitting values to discs"):
            empties, values, margins = _own_games(q)
        values = _undiscounted(q, empties, values[:, None])[:, 0]
        tried = [_curves(q.game, q.spec.margin_weight, *smoothing) for smoothing in SMOOTHINGS]
        errors = [np.sum((_invert(curves, empties - 1, values) - margins) ** 2) for curves in tried]
        _fitted[q] = tried[int(np.argmin(errors))]
    return _fitted[q]


def _own_games(q: QFunction) -> tuple[Ints, Floats, Ints]:
    """For each move of some greedy games: the empties, its value, and the mover's final margin."""
    game, rng = q.game, np.random.default_rng(0)
    openings = rng.integers(1, 2 + int(RANDOM_SHARE * game.squares), GAMES)
    best, greedy = [], []

    def choose(positions: Positions, games: Ints, ply: int) -> Ints:
        values = q.values(positions)
        best.append(values.max(axis=1))
        greedy.append(ply >= openings[games])
        return np.where(greedy[-1], values.argmax(axis=1), game.random_moves(positions, rng))

    positions, margins = self_play(game, GAMES, choose)
    kept = np.concatenate(greedy)
    return game.empties(positions[kept]), np.concatenate(best)[kept], margins[kept]
