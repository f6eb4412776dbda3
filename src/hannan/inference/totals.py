"""The loop that scores every model in every row, and adds the losses up by time."""

import math
from typing import NamedTuple

import numpy as np

from hannan.arrays import Floats, Ints
from hannan.compiling import inline, routine
from hannan.inference.scoresheet import OWN, THEIRS
from hannan.losses.forecast import ForecastLoss


class Field(NamedTuple):
    """The models are the experts and then the others. A forecast is NaN where one is absent."""

    experts: Floats
    others: Floats
    outcomes: Floats
    kind: int  # of loss
    of_outcomes: bool  # whether the unit, which comes after the models, is the outcome's size
    roots: bool  # whether a series counts for the root of its mean loss
    references: Ints  # places among the models and the unit


class Series(NamedTuple):
    """Series s has the rows `rows[bounds[s]:bounds[s + 1]]`."""

    rows: Ints
    slots: Ints  # where each of those is added up
    bounds: Ints
    levels: Floats
    scales: Floats
    weights: Floats  # of each of its rows


@routine(work=lambda series, totals: 4 * len(series.rows) * totals[:1].size)
def add_up(field: Field, series: Series, totals: Floats, counts: Ints) -> None:
    """Fills in a scoresheet's `totals` and `rows`.

    A root R of a mean is spread over its rows as (loss / R + R) / 2. That has the mean R, and
    varies as R does to first order.
    """
    references, models = field.references, len(counts)
    paid, shape = np.empty(models + 1), (len(references), 2, models)
    slopes, bases, work = np.empty(shape), np.zeros(shape), np.empty(shape)
    for s in range(len(series.scales)):
        if field.roots:
            _set_roots(field, series, s, paid, slopes, bases, work)
        else:
            slopes.fill(series.weights[s])
        for t in range(series.bounds[s], series.bounds[s + 1]):
            _score(field, series, s, t, paid)
            _add_row(references, paid, slopes, bases, totals[series.slots[t]])
            for i in range(models):
                counts[i] += not math.isnan(paid[i])


@routine(work=lambda series, pairs: 2 * len(series.rows) * pairs.size)
def add_pairs(field: Field, series: Series, pairs: Floats) -> None:
    """Fills in a scoresheet's `pairs`."""
    models = len(pairs)
    paid, sums, shared = np.empty(models + 1), np.empty_like(pairs), np.empty_like(pairs)
    for s in range(len(series.scales)):
        sums.fill(0.0)
        shared.fill(0.0)
        for t in range(series.bounds[s], series.bounds[s + 1]):
            _score(field, series, s, t, paid)
            for i in range(models):
                own = paid[i]
                for j in range(0 if math.isnan(own) else models):
                    present = 0.0 if math.isnan(paid[j]) else 1.0
                    sums[i, j] += own * present
                    shared[i, j] += present
        for i in range(models):
            for j in range(models):
                total = math.sqrt(sums[i, j] * shared[i, j]) if field.roots else sums[i, j]
                pairs[i, j] += series.weights[s] * total


@inline
def _add_row(references: Ints, paid: Floats, slopes: Floats, bases: Floats, sums: Floats) -> None:
    for r in range(len(references)):
        theirs = paid[references[r]]
        for i in range(len(paid) - 1):
            if not math.isnan(paid[i] + theirs):
                sums[r, OWN, i] += slopes[r, OWN, i] * paid[i] + bases[r, OWN, i]
                sums[r, THEIRS, i] += slopes[r, THEIRS, i] * theirs + bases[r, THEIRS, i]


@inline
def _set_roots(
    field: Field, series: Series, s: int, paid: Floats, slopes: Floats, bases: Floats, work: Floats
) -> None:
    """`bases` first hold the series' losses, and `work` its counts of rows."""
    references, models, half = field.references, len(paid) - 1, series.weights[s] / 2
    for r in range(len(references)):
        for i in range(models):
            bases[r, OWN, i], bases[r, THEIRS, i], work[r, OWN, i] = 0.0, 0.0, 0.0
    for t in range(series.bounds[s], series.bounds[s + 1]):
        _score(field, series, s, t, paid)
        for r in range(len(references)):
            theirs = paid[references[r]]
            for i in range(models):
                if not math.isnan(paid[i] + theirs):
                    bases[r, OWN, i] += paid[i]
                    bases[r, THEIRS, i] += theirs
                    work[r, OWN, i] += 1.0
    for r in range(len(references)):
        for side in range(2):
            for i in range(models):
                root = math.sqrt(bases[r, side, i] / max(work[r, OWN, i], 1.0))
                slopes[r, side, i] = half / root if root > 0 else 0.0
                bases[r, side, i] = half * root


@inline
def _score(field: Field, series: Series, s: int, t: int, paid: Floats) -> None:
    loss, row = ForecastLoss(field.kind, series.levels[s]), series.rows[t]
    outcome, experts, shrink = field.outcomes[row], field.experts.shape[1], 1 / series.scales[s]
    for i in range(experts):
        paid[i] = shrink * loss.value(field.experts[row, i], outcome)
    for i in range(field.others.shape[1]):
        paid[experts + i] = shrink * loss.value(field.others[row, i], outcome)
    paid[len(paid) - 1] = abs(outcome) if field.of_outcomes else 1.0
