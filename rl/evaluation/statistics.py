"""Intervals for a score, ratings on the Elo scale, and significance over seeds."""

import math
import statistics
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import mpmath
import numpy as np

from ..support import Floats

Z95 = 1.959964
ELO = 400 / np.log(10)  # Elo points for one unit of log-odds
SIGNIFICANCE = 0.05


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
    half_width = math.sqrt(shrinkage * score * (1 - score) + shrinkage**2 / 4) / (1 + shrinkage)
    return max(0.0, min(score, centre - half_width)), min(1.0, max(score, centre + half_width))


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


class Estimate(NamedTuple):
    """A mean over seeds, or the difference of two such means."""

    mean: float
    error: float  # the standard error; infinite for one seed, which shows no spread
    freedom: float  # the degrees of freedom of that error

    @property
    def half_width(self) -> float:
        """Half the width of the 95% interval."""
        return critical_t(self.freedom) * self.error if self.freedom else math.inf

    @property
    def p_value(self) -> float:
        """The chance of a mean this far from 0, if the truth were 0."""
        if not self.freedom or not self.mean:
            return 1.0
        return tails(self.mean / self.error, self.freedom) if self.error else 0.0


def estimate(values: Sequence[float], least_spread: float = 0.0) -> Estimate:
    """Estimate the mean from one value for each seed.

    A few seeds can agree by luck. `least_spread` is the standard deviation that measurement noise
    alone gives each value, and is used as a lower bound on the seeds' standard deviation.
    """
    count = len(values)
    spread = max(statistics.stdev(values), least_spread) if count > 1 else math.inf
    return Estimate(statistics.fmean(values), spread / math.sqrt(count), count - 1)


def difference(first: Estimate, second: Estimate) -> Estimate:
    """The difference of two means, by Welch's method, which allows unequal variances."""
    error, freedom = math.hypot(first.error, second.error), min(first.freedom, second.freedom)
    if freedom and error:
        freedom = error**4 / (first.error**4 / first.freedom + second.error**4 / second.freedom)
    return Estimate(first.mean - second.mean, error, freedom)


def significant(p_values: Sequence[float]) -> list[bool]:
    """Which p-values are significant, by Holm's method: at most a 5% chance of any false alarm."""
    verdicts = [False] * len(p_values)
    for rank, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        if p_values[index] > SIGNIFICANCE / (len(p_values) - rank):
            break
        verdicts[index] = True
    return verdicts


def tails(t: float, freedom: float) -> float:
    """The mass of Student's distribution beyond ±t."""
    return float(mpmath.betainc(freedom / 2, 0.5, 0, freedom / (freedom + t * t), regularized=True))


@cache
def critical_t(freedom: float) -> float:
    """The t whose tails hold 5%: 12.7 for one degree of freedom, and 1.96 in the limit."""

    def excess(t: float) -> float:
        return math.log(tails(t, freedom) / SIGNIFICANCE)

    return float(mpmath.findroot(excess, (1.9, 13), solver="illinois", tol=1e-12))
