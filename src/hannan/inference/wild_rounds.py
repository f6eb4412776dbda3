"""The few rounds that rule a total. They are no evidence, however many others surround them."""

import math

import numpy as np

from hannan.arrays import Flags, Floats
from hannan.inference.cosines import FEWEST_ROUNDS

_WILD = 10.0  # times the mean of the lighter rounds
_LEAST_SHARE = 0.05  # of their total


def wild_rounds(losses: Floats, overlap: float = 1.0) -> Flags:
    """The heaviest down to the last that dwarfs the rest, among as many as are too few to tell.

    >>> wild_rounds(np.array([1, 90, 2, 1, 0, 1, 80, 2, 1, 1.0])).nonzero()[0]
    array([1, 6])
    """
    order, paying = np.argsort(-losses, kind="stable"), int(np.count_nonzero(losses))
    most = min((FEWEST_ROUNDS - 1) * math.ceil(overlap), paying // 4)
    heavy, lighter = losses[order[:most]], losses[order[::-1]].cumsum()[::-1][1 : most + 1]
    shares = np.maximum(_WILD / (paying - 1 - np.arange(most)), _LEAST_SHARE)
    wild = np.zeros(len(losses), dtype=bool)
    wild[order[: (heavy > shares * lighter).nonzero()[0].max(initial=-1) + 1]] = True
    return wild
