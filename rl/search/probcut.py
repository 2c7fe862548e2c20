"""Fitting the margins of ProbCut (Buro, 1995) to the network's own searches.

The network plays a few games against itself. In their positions we measure how far a deeper search
moves a shallower one's value, by the stage of the game and by how large a lead one side has.
"""

import numpy as np

from ..games.boards import self_play
from ..support import Floats, Ints, Positions
from .alphabeta import UNIT
from .midgame import LEADS, SHALLOW_DEPTHS, STAGES, CompiledSearch, ProbCutMargins

GAMES, RANDOM_PLIES, TEMPERATURE = 48, 4, 0.03
DEEP_SAMPLE, DEEPEST = 96, 5  # how many positions are searched deeper than 2, and how deep
# The standard deviations that a cutoff needs: of the static score, and of the shallow search.
# Each margin grows as a power of the plies that its cutoff skips, as a wrong cutoff costs more far
# from the leaves. These values chose the best moves in a given time.
STATIC_THRESHOLD, SHALLOW_THRESHOLD = 1.35, 0.85
STATIC_GROWTH, SHALLOW_GROWTH = 0.35, 0.25


def fit_margins(search: CompiledSearch) -> ProbCutMargins:
    """Takes about a tenth of a second, and gives the same margins every time."""
    search.begin()
    positions = _self_play_positions(search)
    empties, values = search.game.empties(positions), search.state_values(positions)
    leads = np.abs(values) * LEADS - 0.5
    deviations = _smoothed_deviations(empties, leads, search.state_values(positions, 2) - values)

    sample = np.linspace(0, len(positions) - 1, DEEP_SAMPLE).astype(np.int64)
    found = np.array([search.state_values(positions[sample], d) for d in range(DEEPEST + 1)])
    found /= deviations[empties[sample], np.rint(leads[sample]).clip(0, LEADS - 1).astype(int)]

    depths = np.arange(STAGES)
    from_static = _root_mean_square(found - found[0])[depths.clip(1, DEEPEST)]
    from_static *= np.maximum(depths, 1) ** STATIC_GROWTH
    from_shallow = _root_mean_square(found[4:] - found[SHALLOW_DEPTHS[4 : DEEPEST + 1]]).mean()
    from_shallow *= ((depths - SHALLOW_DEPTHS) / 2) ** SHALLOW_GROWTH
    thresholds = np.array([STATIC_THRESHOLD * from_static, SHALLOW_THRESHOLD * from_shallow])
    return ProbCutMargins(deviations * UNIT, thresholds)


def _self_play_positions(search: CompiledSearch) -> Positions:
    """After a random opening, each move is drawn from a softmax over its static value."""
    game, rng = search.game, np.random.default_rng(0)

    def choose(positions: Positions, games: Ints, ply: int) -> Ints:
        parents, moves, step = game.expand(positions)
        values = step.signs * search.state_values(step.positions) * (ply >= RANDOM_PLIES)
        values += TEMPERATURE * rng.gumbel(size=len(values))
        return np.asarray(game.by_move(len(positions), parents, moves, values).argmax(axis=1))

    return self_play(game, GAMES, choose)[0]


def _smoothed_deviations(empties: Ints, leads: Floats, changes: Floats) -> Floats:
    """(STAGES, LEADS): the root mean square of the changes nearby, or of all where few are."""
    by_stage = np.exp(-0.5 * ((np.arange(STAGES)[:, None] - empties) / 4) ** 2)
    by_lead = np.exp(-0.5 * ((np.arange(LEADS)[:, None] - leads) / 0.7) ** 2)
    squares, overall = changes**2, np.mean(changes**2) + 1e-12
    means = ((by_stage * squares) @ by_lead.T + overall) / (by_stage @ by_lead.T + 1)
    return np.asarray(np.sqrt(means))


def _root_mean_square(changes: Floats) -> Floats:
    return np.asarray(np.sqrt(np.mean(changes**2, axis=1)))
