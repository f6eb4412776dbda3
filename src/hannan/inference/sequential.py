"""Evidence that stays valid however often it is read, after Choe and Ramdas.

Losses have no bound, so it is about the lead: (theirs - ours) / (|theirs| + |ours|), which
lies between -1 and 1. docs/proofs.md has the proof.
"""

import math
from dataclasses import dataclass

import numpy as np

from hannan.arrays import Floats
from hannan.inference.cosines import ALPHA

_STAKES = 0.7 / 2 ** np.arange(8)
_COSTS = -np.log1p(-_STAKES) - _STAKES


def leads(ours: Floats, theirs: Floats) -> Floats:
    """
    >>> leads(np.array([1.0, 3, 0]), np.array([3.0, 0, 0]))
    array([ 0.5, -1. ,  0. ])
    """
    both = np.abs(ours) + np.abs(theirs)
    return np.divide(theirs - ours, both, out=np.zeros(len(both)), where=both > 0).clip(-1, 1)


def log_evidence_ahead(leads: Floats) -> Floats:
    """What each lead adds to the logarithm of an e-value that bets the largest stake on it."""
    return np.log1p(_STAKES[0] * leads)


@dataclass(frozen=True)
class Lead:
    """The mean lead, and a 95% confidence sequence for the mean of its expectations."""

    mean: float
    low: float
    high: float
    e_ahead: float  # the evidence that it is above 0; at 40, `low` passes 0
    e_behind: float


@dataclass(frozen=True)
class LeadTotals:
    """They add up over series. Over time, all but `streams` do."""

    rows: float = 0.0
    total: float = 0.0
    squares: float = 0.0
    streams: int = 0  # the most outcomes that are awaited at once

    def __add__(self, other: LeadTotals) -> LeadTotals:
        return LeadTotals(*(vars(self)[name] + vars(other)[name] for name in vars(self)))

    def conclude(self) -> Lead | None:
        from scipy.optimize import brentq

        if not self.rows:
            return None
        enough, mean = math.log(2 / ALPHA), self.total / self.rows
        most = 20 * (self.squares + 100 * max(self.streams, 1))
        reach = brentq(lambda total: self.log_evidence(total) - enough, 0, most) / self.rows
        ahead, behind = (math.exp(min(self.log_evidence(s * self.total), 700)) for s in (1, -1))
        return Lead(mean, max(mean - reach, -1.0), min(mean + reach, 1.0), ahead, behind)

    def log_evidence(self, total: float) -> float:
        """Several streams may depend on each other in any way, which costs a factor of e."""
        gains = (_STAKES * total - _COSTS * self.squares) / max(self.streams, 1)
        return float(np.logaddexp.reduce(gains)) - math.log(len(_STAKES)) - (self.streams > 1)
