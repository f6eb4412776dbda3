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


def _work(field: Field, series: Series, pairs: Floats, counts: Ints) -> float:
    return len(series.rows) * (8 * len(field.references) * len(counts) + pairs.size)


@routine(work=_work)
def add_up(field: Field, series: Series, totals: Floats, pairs: Floats, counts: Ints) -> None:
    """Fills in a scoresheet's `totals`, `pairs` and `rows`.

    A root R of a mean is spread over its rows as (loss / R + R) / 2. That has the mean R, and
    varies as R does to first order.
    """
    references, models = field.references, len(counts)
    paid, shared = np.empty(models + 1), np.empty((len(references), models))
    roots = np.empty((len(references), 2, models))
    for s in range(len(series.scales)):
        loss, weight = ForecastLoss(field.kind, series.levels[s]), series.weights[s]
        first, stop = series.bounds[s], series.bounds[s + 1]
        if field.roots:
            shared[:] = 0.0
            roots[:] = 0.0
            for t in range(first, stop):
                _score(field, loss, series.rows[t], series.scales[s], paid)
                for r in range(len(references)):
                    theirs = paid[references[r]]
                    for i in range(models):
                        both = not math.isnan(paid[i] + theirs)
                        shared[r, i] += both
                        roots[r, OWN, i] += paid[i] if both else 0.0
                        roots[r, THEIRS, i] += theirs if both else 0.0
            for r in range(len(references)):
                for i in range(models):
                    for side in range(2):
                        roots[r, side, i] = math.sqrt(roots[r, side, i] / max(shared[r, i], 1.0))
        for t in range(first, stop):
            _score(field, loss, series.rows[t], series.scales[s], paid)
            slot = series.slots[t]
            for i in range(models):
                counts[i] += not math.isnan(paid[i])
            for r in range(len(references)):
                for i in range(models):
                    own, theirs = paid[i], paid[references[r]]
                    if math.isnan(own + theirs):
                        continue
                    if field.roots:
                        own = _spread(own, roots[r, OWN, i])
                        theirs = _spread(theirs, roots[r, THEIRS, i])
                    totals[slot, r, OWN, i] += weight * own
                    totals[slot, r, THEIRS, i] += weight * theirs
        if len(pairs):
            _add_pairs(field, series, s, paid, pairs)


@inline
def _add_pairs(field: Field, series: Series, s: int, paid: Floats, pairs: Floats) -> None:
    loss, models = ForecastLoss(field.kind, series.levels[s]), len(pairs)
    sums, shared = np.zeros((models, models)), np.zeros((models, models))
    for t in range(series.bounds[s], series.bounds[s + 1]):
        _score(field, loss, series.rows[t], series.scales[s], paid)
        for i in range(models):
            own = paid[i]
            if not math.isnan(own):
                for j in range(models):
                    present = 0.0 if math.isnan(paid[j]) else 1.0
                    sums[i, j] += own * present
                    shared[i, j] += present
    for i in range(models):
        for j in range(models):
            total = math.sqrt(sums[i, j] * shared[i, j]) if field.roots else sums[i, j]
            pairs[i, j] += series.weights[s] * total


@inline
def _score(field: Field, loss: ForecastLoss, row: int, scale: float, paid: Floats) -> None:
    outcome, experts, shrink = field.outcomes[row], field.experts.shape[1], 1 / scale
    for i in range(experts):
        paid[i] = shrink * loss.value(field.experts[row, i], outcome)
    for i in range(field.others.shape[1]):
        paid[experts + i] = shrink * loss.value(field.others[row, i], outcome)
    paid[len(paid) - 1] = abs(outcome) if field.of_outcomes else 1.0


@inline
def _spread(loss: float, root: float) -> float:
    return (loss / root + root) / 2 if root > 0 else 0.0
