"""The losses that score probabilities over classes against the class that happened."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from hannan.arrays import Floats
from hannan.compiling import part
from hannan.errors import InputError
from hannan.losses.forecast import LEAST_PROBABILITY, LOG, SQUARE, ForecastLoss

PMF_NAMES = ("log", "brier", "rps")
LOG_SCORE, BRIER, RANKED = range(len(PMF_NAMES))


@part
class PmfLoss(NamedTuple):
    """Each is a sum of terms, one for each class, of which log loss counts only one.

    The ranked probability score is the Brier score of the cumulative probabilities.

    >>> [round(float(PmfLoss(kind).of_pmf(np.array([0.2, 0.3, 0.5]), 2)), 3) for kind in range(3)]
    [0.693, 0.38, 0.29]
    """

    kind: int

    def of_pmf(self, pmf: Floats, happened: int) -> float:
        if self.kind == LOG_SCORE:
            return -math.log(pmf[happened])
        total, error = 0.0, 0.0
        for c in range(len(pmf)):
            error = (error if self.kind == RANKED else 0.0) + pmf[c] - (c == happened)
            total += error * error
        return total

    def rise_to(self, pmf: Floats, other: Floats, happened: int) -> float:
        """How far the loss's tangent at `pmf` rises on the way to `other`."""
        if self.kind == LOG_SCORE:
            return 1 - other[happened] / pmf[happened]
        total, error, step = 0.0, 0.0, 0.0
        for c in range(len(pmf)):
            error = (error if self.kind == RANKED else 0.0) + pmf[c] - (c == happened)
            step = (step if self.kind == RANKED else 0.0) + other[c] - pmf[c]
            total += 2 * error * step
        return total


def pmf_loss(name: str | None) -> PmfLoss:
    name = str(name or "log").lower()
    if name not in PMF_NAMES:
        raise InputError(f"with --pmf there is no {name} loss; choose from {', '.join(PMF_NAMES)}")
    return PmfLoss(PMF_NAMES.index(name))


def admit_pmfs(loss: PmfLoss, given: Floats, total: Callable[[Floats], Floats]) -> Floats:
    """Columns of pmfs, scaled to add up to 1 and kept from 0 where log loss would be infinite.

    `total` adds up each row's outcome. An expert that gives nothing is absent, and gets NaN.
    """
    with np.errstate(invalid="ignore"):
        pmfs = given / total(given)
    if loss.kind != LOG_SCORE:
        return pmfs
    spare = np.maximum(pmfs - LEAST_PROBABILITY, 0)
    floors = total(np.full((len(given), 1), LEAST_PROBABILITY))
    return LEAST_PROBABILITY + spare * (1 - floors) / total(spare)


def term_loss(loss: PmfLoss) -> ForecastLoss:
    """The loss of one of its terms."""
    return ForecastLoss(LOG if loss.kind == LOG_SCORE else SQUARE)
