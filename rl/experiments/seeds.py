"""Statistics over seeds: Student's t interval of a mean, and which differences are significant."""

import math
import statistics
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import mpmath

SIGNIFICANCE = 0.05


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
