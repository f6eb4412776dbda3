"""A first-order linear model that is free of its features' scales and offsets."""

import math
from typing import Any, NamedTuple

import numpy as np

from hannan.arrays import Floats
from hannan.compiling import clear, inline, larger, part, saved
from hannan.learners.linear.opening import LOPSIDED, OPENING

# A feature's record is one row, so that a sparse update touches one cache line for it.
VISITS, CENTRE, SIZE, FIRST_OUTPUT = range(4)
PAID_BY, LATEST_GAP = range(2)

_WILD = 10.0  # in typical sizes
_PATIENCE = 5.0  # in surprises: heavy tails bring a few close together
_SLOWEST = 256.0  # centres and sizes follow at least this fast, so a wild start is outlived
_STRAY = 0.01  # the share of rows in which a feature that lies far from 0 may be 0 by mistake


@part
@saved("records", "intercepts", "early", "surprises", "rounds")
class Diagonal(NamedTuple):
    """A Kalman filter that keeps only the variances. Features that are 0 cost nothing.

    A feature is centred for as long as it has never been 0, stray zeros aside. Steps are taken in
    units of its typical size, but its coefficient is kept in its own units.
    """

    prior_precision: float
    records: Floats  # (features, ...): as above, then a coefficient and a precision to an output
    intercepts: Floats  # (outputs, 2): the same pair
    early: Floats  # (features, 2): the least and the most of the opening values after the first two
    surprises: Floats  # (features, 2): as above, for values that were out of scale
    rounds: Floats  # (1,)

    def score(self, row: Any, scores: Floats) -> None:
        for c in range(len(scores)):
            total = self.intercepts[c, 0]
            for i in range(len(row.values)):
                record = self.records[row.column(i)]
                total += record[FIRST_OUTPUT + 2 * c] * _centred(record, row.values[i])
            scores[c] = total

    def scaled_value(self, row: Any, i: int) -> float:
        return _scaled(self.records[row.column(i)], row.values[i])

    def survey(self, row: Any) -> None:
        """Update centres and sizes, in a way that leaves the model's predictions as they are."""
        for i in range(len(row.values)):
            record, value = self.records[row.column(i)], row.values[i]
            if value == 0:
                continue
            is_far = abs(record[CENTRE]) > _WILD * record[SIZE] > 0
            strays = 1 + _STRAY * self.rounds[0] if is_far else 0.0
            always = self.rounds[0] - record[VISITS] <= strays
            record[VISITS] += 1
            if math.isnan(value):
                continue
            pace, gap = 1 / min(record[VISITS], _SLOWEST), _centred(record, value)
            if always and record[SIZE] == 0 and record[CENTRE] == 0:
                record[CENTRE] = value
                continue
            if is_far and not always:  # its slope, drawn out to 0, would predict nonsense there
                clear(record[FIRST_OUTPUT:])
                record[CENTRE], record[SIZE] = 0.0, abs(record[CENTRE])
                continue
            if gap != 0 and abs(gap) >= _WILD * record[SIZE] and record[VISITS] > 2:
                _review_surprise(record, self.surprises[row.column(i)], value)
                if record[SIZE] == 0:
                    continue
                gap = _centred(record, value)
            shift = pace * gap if always else -record[CENTRE]
            if shift != 0:
                record[CENTRE] += shift
                for c in range(len(self.intercepts)):
                    self.intercepts[c, 0] += record[FIRST_OUTPUT + 2 * c] * shift
            size = abs(gap if always or shift == 0 else value)
            record[SIZE] += (size - record[SIZE]) * (pace if record[SIZE] > 0 else 1.0)
            if 2 < record[VISITS] <= OPENING:
                zeros = self.rounds[0] + 1 - record[VISITS]
                _review_opening(record, self.early[row.column(i)], value, zeros)
        self.rounds[0] += 1

    def step(self, row: Any, output: int, pull: float, curvature: float, unit: float) -> None:
        """`unit` is the usual curvature, in which the prior's precision is stated."""
        place, prior = FIRST_OUTPUT + 2 * output, self.prior_precision * unit
        intercept = self.intercepts[output]
        doubt = 1 / (1e-3 * prior + intercept[1])
        for i in range(len(row.values)):
            record = self.records[row.column(i)]
            doubt += _scaled(record, row.values[i]) ** 2 / (prior + record[place + 1])
        damping = 1 / (1 + curvature * doubt)
        intercept[0] += pull * damping / (1e-3 * prior + intercept[1])
        intercept[1] += curvature * (1.0 if self.rounds[0] == 1 else damping)
        for i in range(len(row.values)):
            record = self.records[row.column(i)]
            scaled = _scaled(record, row.values[i])
            if scaled != 0:
                record[place] += (
                    pull * damping * scaled / (record[SIZE] * (prior + record[place + 1]))
                )
                record[place + 1] += curvature * damping * scaled * scaled

    def unlearn(self) -> None:
        """Forget the labels, but not what is known of the features."""
        clear(self.intercepts)
        clear(self.records[:, FIRST_OUTPUT:])

    def _batch_model(self) -> tuple[Floats, Floats]:
        coefficients = self.records[:, FIRST_OUTPUT::2].T
        return coefficients, self.intercepts[:, 0] - coefficients @ self.records[:, CENTRE]


@inline
def _review_opening(record: Floats, early: Floats, value: float, zeros: float) -> None:
    """Start a feature afresh if its size comes from its first two values, which nothing clips."""
    if record[VISITS] == 3:
        early[0] = early[1] = value
    least, most = min(early[0], value), max(early[1], value)
    early[0], early[1] = least, most
    is_far = abs(least + most) > _WILD * (most - least)
    centre = (least + most) / 2 if zeros == 0 or (zeros == 1 and is_far) else 0.0
    size = max(most - centre, centre - least)
    if record[VISITS] == OPENING and record[SIZE] > LOPSIDED * size > 0:
        clear(record[FIRST_OUTPUT:])
        record[CENTRE], record[SIZE] = centre, size


@inline
def _review_surprise(record: Floats, surprises: Floats, value: float) -> None:
    """Start a feature afresh, at a new size, if its values keep coming out of scale.

    Past one clipped value in `_WILD`, the size would grow exponentially, and draw the coefficient
    out with it. So that is how long a surprise is owed for. A constant feature has no size to keep,
    and takes one from the smaller of its first two moves.
    """
    gap = abs(value - record[CENTRE])
    owed = larger(surprises[PAID_BY] - record[VISITS], 0.0)
    if owed > _PATIENCE * _WILD or record[SIZE] == 0 < surprises[LATEST_GAP]:
        clear(record[FIRST_OUTPUT:])
        record[SIZE], owed = min(gap, surprises[LATEST_GAP]), 0.0
    surprises[PAID_BY], surprises[LATEST_GAP] = record[VISITS] + owed + _WILD, gap


@inline
def _centred(record: Floats, value: float) -> float:
    gap = 0.0 if value == 0 or math.isnan(value) else value - record[CENTRE]
    limit = _WILD * record[SIZE]
    return min(max(gap, -limit), limit) if limit > 0 else gap


@inline
def _scaled(record: Floats, value: float) -> float:
    return _centred(record, value) / record[SIZE] if record[SIZE] > 1e-200 else 0.0


def diagonal(features: int, outputs: int, prior_precision: float) -> Diagonal:
    records = np.zeros((features, FIRST_OUTPUT + 2 * outputs))
    intercepts, (early, surprises) = np.zeros((outputs, 2)), np.zeros((2, features, 2))
    return Diagonal(prior_precision, records, intercepts, early, surprises, np.zeros(1))
