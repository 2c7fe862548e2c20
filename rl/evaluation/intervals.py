"""Confidence intervals for a score, given that an opening's two games are not independent."""

import numpy as np

from ..support.arrays import Floats

Z95 = 1.959964


def effective_games(pair_scores: Floats) -> float:
    """The number of independent won-or-lost games whose mean is as precise as that of these pairs.

    One won pair and one lost pair are added as a prior. Without them, a clean sweep or a run of
    split pairs would have a variance of zero.
    """
    padded = np.append(pair_scores, [0.0, 1.0])
    mean = padded.mean()
    return float(len(pair_scores) * mean * (1 - mean) / padded.var())


def wilson(score: float, games: float) -> tuple[float, float]:
    """The 95% Wilson interval of a score."""
    shrinkage = Z95**2 / games
    centre = (score + shrinkage / 2) / (1 + shrinkage)
    half_width = float(
        np.sqrt(shrinkage * score * (1 - score) + shrinkage**2 / 4) / (1 + shrinkage)
    )
    return max(0.0, min(score, centre - half_width)), min(1.0, max(score, centre + half_width))
