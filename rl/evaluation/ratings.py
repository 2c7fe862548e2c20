"""Bradley-Terry ratings on the Elo scale."""

import numpy as np

from ..support.arrays import Floats
from .intervals import Z95

ELO = 400 / np.log(10)  # Elo points for one unit of log-odds


def bradley_terry(scores: Floats, games: Floats) -> tuple[Floats, Floats]:
    """(ratings with mean 0, the half-widths of their 95% intervals).

    `scores[i, j]` is i's share of the points against j, from `games[i, j]` independent games. As a
    prior, each player also gets one drawn game, split among its opponents. That keeps a rating
    finite after a clean sweep.
    """
    players = len(scores)
    prior_games = (1 - np.eye(players)) / (players - 1)
    points, games = scores * games + prior_games / 2, games + prior_games
    strengths = np.zeros(players)
    for _ in range(500):  # Newton's method, with steps short enough not to overshoot
        expected = 1 / (1 + np.exp(strengths[None, :] - strengths[:, None]))
        weights = games * expected * (1 - expected)
        covariance = np.linalg.pinv(np.diag(weights.sum(axis=1)) - weights, rtol=1e-12)
        step = covariance @ (points - games * expected).sum(axis=1)
        strengths += step / max(1.0, np.abs(step).max())
        if np.abs(step).max() < 1e-9:
            break
    return ELO * (strengths - strengths.mean()), ELO * Z95 * np.sqrt(np.diag(covariance))
