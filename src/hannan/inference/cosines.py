"""The equal-weighted cosine estimate of a total's variance, which allows for lasting errors.

The slowest cosines of a series are nearly independent and vary as its total does. So the total
over their root mean square has Student's distribution, with a degree of freedom for each.
"""

import math
from functools import cache, lru_cache
from typing import Any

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


@cache
def critical_value(freedom: int) -> float:
    """By Newton's method, which rises to it since the tail is convex.

    >>> round(critical_value(2), 3), round(critical_value(60), 3)
    (4.303, 2.0)
    """
    t, step = 0.0, 1.0
    peak = 1 / (math.sqrt(freedom) * 2 * _sine_integral(np.pi / 2, freedom))
    while step > 1e-10:
        density = peak * (1 + t * t / freedom) ** (-(freedom + 1) / 2)
        step = float((student_tail(t, freedom) - ALPHA / 2) / density)
        t += step
    return t


def chance_above(estimate: Floats | float, variance: Floats | float, freedom: object) -> Floats:
    """The one-sided p-value. A difference that rounding can explain is none."""
    with np.errstate(divide="ignore", invalid="ignore"):
        t = np.where(np.abs(estimate) > 1e-9, estimate / np.sqrt(variance), 0.0)
    return student_tail(t, freedom)


def student_tail(t: Any, freedom: Any) -> Floats:
    """The chance above `t`. Importing SciPy's would add a sixth to the time of a small command.

    With t = √freedom / tan(angle), the angle has a density in proportion to sin^(freedom - 1).
    """
    angle = np.arctan2(np.sqrt(freedom), np.abs(t))
    tail = _sine_integral(angle, freedom) / _sine_integral(np.pi / 2, freedom) / 2
    return np.where(np.greater(freedom, 0), np.where(t < 0, 1 - tail, tail), np.nan)


def _sine_integral(angle: Any, freedom: Any) -> Any:
    """Of sin^(freedom - 1) from 0, by Gauss-Legendre quadrature."""
    nodes, weights = _quadrature()
    sines = np.sin(np.multiply.outer(angle, (nodes + 1) / 2))
    return sines ** np.maximum(np.expand_dims(freedom, -1) - 1, 0) @ weights * angle / 2


@cache
def _quadrature() -> tuple[Floats, Floats]:
    return np.polynomial.legendre.leggauss(40)


@lru_cache(8)
def _waves(times: int, count: int) -> Floats:
    return np.cos(np.outer(np.arange(1, count + 1), np.arange(times) + 0.5) * np.pi / times)
