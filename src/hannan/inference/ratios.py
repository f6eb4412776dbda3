"""The ratio of two totals, with its interval and the test that it is 1."""

import math
from typing import NamedTuple

import numpy as np

from hannan.arrays import Floats
from hannan.inference.cosines import chance_above, cosines, critical_value


class Ratio(NamedTuple):
    """What cannot be told is None."""

    ratio: float | None = None
    low: float | None = None
    high: float | None = None
    p_value: float | None = None

    def to_the(self, power: float) -> Ratio:
        ends = (None if each is None else each**power for each in self[:3])
        return Ratio(*ends)._replace(p_value=self.p_value)


def loss_ratio(own: Floats, theirs: Floats, freedom: int) -> Ratio:
    """From losses by time. This is Diebold and Mariano's test, made on the ratio's logarithm."""
    first, second = float(own.sum()), float(theirs.sum())
    if not (freedom and first > 0 and second > 0):
        return size_ratio(own, theirs, np.ones(len(own)), freedom)
    estimate = math.log(first) - math.log(second)
    variance = float(np.mean(cosines(own / first - theirs / second, freedom) ** 2))
    reach = critical_value(freedom) * math.sqrt(variance)
    ratio, p_value = first / second, 2 * float(chance_above(abs(estimate), variance, freedom))
    return Ratio(ratio, ratio * math.exp(-reach), ratio * math.exp(reach), p_value)


def size_ratio(own: Floats, theirs: Floats, rows: Floats, freedom: int) -> Ratio:
    """For totals that may be near 0, as biases are. The interval is Fieller's, and may not end."""
    first, second = abs(float(own.sum())), abs(float(theirs.sum()))
    ratio = first / second if second else math.inf if first else 1.0
    if not (freedom and first + second):
        return Ratio(ratio)
    size = first + second
    ours, others = (cosines(size_noise(each, rows), freedom) / size for each in (own, theirs))
    first, second, reach = first / size, second / size, critical_value(freedom) ** 2 / freedom
    variance = float(np.mean((ours - others) ** 2))
    p_value = 2 * float(chance_above(abs(first - second), variance, freedom))
    # The interval holds every r for which a r² - 2 b r + c is at most 0.
    a = second**2 - reach * float(others @ others)
    b = first * second - reach * float(ours @ others)
    c = first**2 - reach * float(ours @ ours)
    far = b + math.sqrt(max(b * b - a * c, 0))
    return Ratio(ratio, c / far if c > 0 < far else 0.0, far / a if a > 0 else math.inf, p_value)


def size_noise(by_time: Floats, rows: Floats) -> Floats:
    """What each time adds to the size of the total, beyond its rows' share."""
    total = by_time.sum()
    return math.copysign(1, total) * (by_time - total * rows / rows.sum())
