"""How sure a score is, given that an opening's two games are not independent."""

import numpy as np

from ..support.arrays import Floats

Z95 = 1.959964


def effective_games(pair_scores: Floats) -> float:
    """How many independent won-or-lost games would pin the mean score down as well as these pairs.

    One imagined pair won and one lost keep a clean sweep, or a run of split pairs, from
    claiming to have no variance.
    """
    padded = np.append(pair_scores, [0.0, 1.0])
    mean = padded.mean()
    return float(len(pair_scores) * mean * (1 - mean) / padded.var())


def wilson(score: float, games: float) -> tuple[float, float]:
    """The 95% Wilson interval of a score."""
    pull = Z95**2 / games
    centre = (score + pull / 2) / (1 + pull)
    reach = float(np.sqrt(pull * score * (1 - score) + pull**2 / 4) / (1 + pull))
    return max(0.0, min(score, centre - reach)), min(1.0, max(score, centre + reach))
