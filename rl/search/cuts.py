"""Fitting a selective search's margins to the network's own searches (ProbCut: Buro, 1995).

The network plays itself a few games. How far searches move its values there, by the stage of the
game and by how one-sided it is, says how far a deeper search is likely to move a shallower one.
"""

import numpy as np

from ..arrays import Floats, Ints, Positions
from ..games import Game
from .midgame import LEVELS, PROBES
from .root import UNIT
from .thinker import STAGES, Cuts, Thinker

GAMES, RANDOM_PLIES, TEMPERATURE = 48, 4, 0.03
DEEP_SAMPLE, DEEPEST = 96, 5  # positions that are searched deeper than 2, and how deep
# A cut needs so many standard deviations: from the position's value, and from a probe. These chose
# the best moves in a given time; a third less or more was a little worse.
VALUE_CONFIDENCE, PROBE_CONFIDENCE = 1.35, 1.0
GROWTH = 0.25  # past the depths measured, a deviation grows as this power of the plies between


def fit_cuts(thinker: Thinker) -> Cuts:
    """Takes about a tenth of a second, and gives the same margins every time."""
    game = thinker.game
    thinker.begin()
    positions = _own_positions(game, thinker)
    empties, values = game.empties(positions), thinker.estimates(positions)
    levels = np.abs(values) * LEVELS - 0.5
    spreads = _smoothed_spreads(empties, levels, thinker.estimates(positions, 2) - values)

    sample = np.linspace(0, len(positions) - 1, DEEP_SAMPLE).astype(np.int64)
    own_spreads = spreads[empties[sample], np.rint(levels[sample]).clip(0, LEVELS - 1).astype(int)]
    found = np.array([thinker.estimates(positions[sample], d) for d in range(DEEPEST + 1)])
    found /= own_spreads

    depths = np.arange(STAGES)
    measured = depths.clip(1, DEEPEST)
    from_value = _root_mean_square(found - found[0])[measured]
    from_value *= np.maximum(depths / DEEPEST, 1) ** GROWTH
    from_probe = _root_mean_square(found[4:] - found[PROBES[4 : DEEPEST + 1]]).mean()
    from_probe *= ((depths - PROBES) / 2) ** GROWTH
    widths = np.array([VALUE_CONFIDENCE * from_value, PROBE_CONFIDENCE * from_probe])
    return Cuts(spreads * UNIT, widths)


def _own_positions(game: Game, thinker: Thinker) -> Positions:
    """Positions from games in which the network plays itself, with a little noise."""
    rng, positions = np.random.default_rng(0), game.start(GAMES)
    found: list[Positions] = []
    while len(positions):
        found.append(positions)
        parents, moves, step = game.expand(positions)
        values = step.signs * thinker.estimates(step.positions) * (len(found) > RANDOM_PLIES)
        values += TEMPERATURE * rng.gumbel(size=len(values))
        step = game.step(positions, game.by_move(len(positions), parents, moves, values).argmax(1))
        positions = step.positions[step.signs != 0]
    return np.vstack(found)


def _smoothed_spreads(empties: Ints, levels: Floats, changes: Floats) -> Floats:
    """(STAGES, LEVELS): the root mean square of the changes nearby, or where few are, of all."""
    by_stage = np.exp(-0.5 * ((np.arange(STAGES)[:, None] - empties) / 4) ** 2)
    by_level = np.exp(-0.5 * ((np.arange(LEVELS)[:, None] - levels) / 0.7) ** 2)
    squares, overall = changes**2, np.mean(changes**2) + 1e-12
    means = ((by_stage * squares) @ by_level.T + overall) / (by_stage @ by_level.T + 1)
    return np.asarray(np.sqrt(means))


def _root_mean_square(changes: Floats) -> Floats:
    return np.asarray(np.sqrt(np.mean(changes**2, axis=1)))
