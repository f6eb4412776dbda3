"""The loop that scores every model in every row, and adds the losses up by time."""

import math
from typing import NamedTuple

import numpy as np

from hannan.arrays import Floats, Ints
from hannan.compiling import inline, larger, routine
from hannan.inference.scoresheet import OWN, THEIRS
from hannan.losses.forecast import ForecastLoss, difference

# A row adds its loss times a slope, which is another above the cap, and a base. The rest is work.
_SLOPE, _WILD_SLOPE, _BASE, _CAP, _ROOT, _SUM, _PEAK, _ROWS = range(_TERMS := 8)
_WILD, _LEAST_SHARE = 8.0, 0.02  # a wild row has so many times its series' mean, and of its total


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
    varies as R does to first order. What wild rows add to R stays with them, whole.
    """
    references, models = field.references, len(counts)
    paid, terms = np.empty(models + 1), np.zeros((len(references), 2, models, _TERMS))
    for s in range(len(series.scales)):
        if field.roots:
            _set_roots(field, series, s, paid, terms)
        else:
            _set_weight(series.weights[s], terms)
        for t in range(series.bounds[s], series.bounds[s + 1]):
            _score(field, series, s, t, paid)
            _add_row(references, paid, terms, totals[series.slots[t]])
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
def _add_row(references: Ints, paid: Floats, terms: Floats, sums: Floats) -> None:
    for r in range(len(references)):
        theirs = paid[references[r]]
        for i in range(len(paid) - 1):
            own = paid[i]
            if not math.isnan(own + theirs):
                sums[r, OWN, i] += _added(own, terms, r, OWN, i)
                sums[r, THEIRS, i] += _added(theirs, terms, r, THEIRS, i)


@inline
def _added(loss: float, terms: Floats, r: int, side: int, i: int) -> float:
    slope = _WILD_SLOPE if loss > terms[r, side, i, _CAP] else _SLOPE
    return terms[r, side, i, slope] * loss + terms[r, side, i, _BASE]


@inline
def _set_weight(weight: float, terms: Floats) -> None:
    terms[:, :, :, _SLOPE], terms[:, :, :, _CAP] = weight, math.inf


@inline
def _set_roots(field: Field, series: Series, s: int, paid: Floats, terms: Floats) -> None:
    """If a first pass over the series finds wild rows, a second finds the root without them."""
    weight = series.weights[s]
    terms[:, :, :, _CAP] = math.inf
    for sweep in range(2):
        terms[:, :, :, _SUM:], any_wild = 0.0, False
        for t in range(series.bounds[s], series.bounds[s + 1]):
            _score(field, series, s, t, paid)
            _tally_row(field.references, paid, terms)
        for r, side, i in np.ndindex(terms.shape[:3]):
            own, rows = terms[r, side, i], max(terms[r, OWN, i, _ROWS], 1.0)
            root = math.sqrt(own[_SUM] / rows)
            if sweep == 0:
                own[_ROOT], own[_CAP] = root, max(_WILD / rows, _LEAST_SHARE) * own[_SUM]
                any_wild |= own[_PEAK] > own[_CAP]
            own[_SLOPE] = weight / (2 * root) if root > 0 else 0.0
            own[_WILD_SLOPE] = weight / (root + own[_ROOT]) if own[_ROOT] > 0 else 0.0
            own[_BASE] = weight * root / 2
        if not any_wild:
            break


@inline
def _tally_row(references: Ints, paid: Floats, terms: Floats) -> None:
    for r in range(len(references)):
        theirs = paid[references[r]]
        for i in range(len(paid) - 1):
            own = paid[i]
            if not math.isnan(own + theirs):
                terms[r, OWN, i, _ROWS] += 1.0
                _tally(own, terms, r, OWN, i)
                _tally(theirs, terms, r, THEIRS, i)


@inline
def _tally(loss: float, terms: Floats, r: int, side: int, i: int) -> None:
    terms[r, side, i, _SUM] += loss if loss <= terms[r, side, i, _CAP] else 0.0
    terms[r, side, i, _PEAK] = larger(terms[r, side, i, _PEAK], loss)


@inline
def _score(field: Field, series: Series, s: int, t: int, paid: Floats) -> None:
    loss, row = ForecastLoss(field.kind, series.levels[s]), series.rows[t]
    outcome, experts, shrink = field.outcomes[row], field.experts.shape[1], 1 / series.scales[s]
    for i in range(experts):
        paid[i] = shrink * loss.value(field.experts[row, i], outcome)
    for i in range(field.others.shape[1]):
        forecast = field.others[row, i]  # a mean of exact forecasts is exact, but for rounding
        is_exact = difference(forecast, outcome) == 0 and not math.isnan(forecast)
        paid[experts + i] = shrink * loss.value(outcome if is_exact else forecast, outcome)
    paid[len(paid) - 1] = abs(outcome) if field.of_outcomes else 1.0
