"""The equal-weighted cosine estimate of a total's variance, which allows for lasting errors.

The slowest cosines of a series are nearly independent and vary as its total does. So the total
over their root mean square has Student's distribution, with a degree of freedom for each.
"""

from functools import lru_cache

import numpy as np

from hannan.arrays import Floats

ALPHA = 0.05
FEWEST_ROUNDS = 10
MOST_COSINES = 64


def degrees_of_freedom(rounds: float, overlap: float) -> int:
    """How many cosines are slow enough, or 0 if there are too few rounds to tell.

    >>> degrees_of_freedom(150, 4), degrees_of_freedom(12, 1), degrees_of_freedom(12, 4)
    (11, 2, 0)
    """
    count = min(round(0.4 * rounds ** (2 / 3)), int(rounds / overlap / 2), MOST_COSINES)
    return count if count >= 2 and rounds >= FEWEST_ROUNDS else 0


def cosines(by_time: Floats, count: int) -> Floats:
    """The slowest, each scaled to have the variance of the total."""
    return np.sqrt(2) * _waves(len(by_time), count) @ by_time


def critical_value(freedom: int) -> float:
    from scipy.special import stdtrit

    return float(stdtrit(freedom, 1 - ALPHA / 2))


def chance_above(estimate: Floats | float, variance: Floats | float, freedom: object) -> Floats:
    """The one-sided p-value. A difference that rounding can explain is none."""
    from scipy.special import stdtr

    with np.errstate(divide="ignore", invalid="ignore"):
        t = np.where(np.abs(estimate) > 1e-9, estimate / np.sqrt(variance), 0.0)
    return stdtr(freedom, -t)


@lru_cache(8)
def _waves(times: int, count: int) -> Floats:
    return np.cos(np.outer(np.arange(1, count + 1), np.arange(times) + 0.5) * np.pi / times)
