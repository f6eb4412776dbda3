"""The ratio of two totals, with its interval and the test that it is 1."""

import math
from typing import NamedTuple

import numpy as np

from hannan.arrays import Floats
from hannan.inference.cosines import ALPHA, chance_above, cosines, critical_value
from hannan.inference.wild_rounds import wild_rounds


class Ratio(NamedTuple):
    """What cannot be told is None."""

    ratio: float | None = None
    low: float | None = None
    high: float | None = None
    p_value: float | None = None
    wild_rounds: int | None = None  # how many, if the difference is clear only with them

    def to_the(self, power: float) -> Ratio:
        ratio, low, high = (None if each is None else each**power for each in self[:3])
        return self._replace(ratio=ratio, low=low, high=high)


def direction(ratio: float | None, p_value: float | None) -> int:
    """-1 if the ratio is clearly below 1, 1 if it is clearly above, and else 0."""
    if ratio is None or p_value is None or p_value > ALPHA:
        return 0
    return -1 if ratio < 1 else 1


def loss_ratio(own: Floats, theirs: Floats, freedom: int, overlap: float) -> Ratio:
    """From losses by time. A difference is clear only if it is so without the wild rounds too."""
    whole = _tested(own, theirs, freedom)
    tame = ~(wild_rounds(own, overlap) | wild_rounds(theirs, overlap))
    if tame.all() or not freedom:
        return whole
    both = _hull(whole, _tested(own[tame], theirs[tame], min(freedom, int(tame.sum()) - 1)))
    rests_on_them = direction(whole.ratio, whole.p_value) != direction(both.ratio, both.p_value)
    return both._replace(wild_rounds=int((~tame).sum())) if rests_on_them else both


def _hull(whole: Ratio, part: Ratio) -> Ratio:
    """The whole's ratio, with an interval that spans both."""
    if part.p_value is None:
        return Ratio(whole.ratio)
    ratios, lows, highs, p_values = np.array([whole[:4], part[:4]]).T.tolist()
    p_value = 1.0 if min(ratios) < 1 < max(ratios) else max(p_values)
    return Ratio(whole.ratio, min(lows), max(highs), p_value)


def _tested(own: Floats, theirs: Floats, freedom: int) -> Ratio:
    """Diebold and Mariano's test, made on the ratio's logarithm."""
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
