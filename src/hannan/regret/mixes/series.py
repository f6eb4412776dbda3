"""Turn each series into a problem without absent experts, solve it, and score the answer."""

import math
from typing import NamedTuple

import numpy as np

from hannan.arrays import Flags, Floats, Ints, read_only
from hannan.compiling import at, entry, inline, routine
from hannan.errors import InputError
from hannan.losses.forecast import LOG, SQUARE, ForecastLoss
from hannan.regret.mixes.interior import Programme, solve_interior
from hannan.regret.mixes.kinked import solve_kinked
from hannan.regret.mixes.smooth import solve_smooth
from hannan.regret.mixes.vectors import blend, total_loss


class Mixes(NamedTuple):
    """The best mix of each series."""

    loss: Floats  # in total over its rows
    gap: Floats  # how far at most that is above the least possible
    weights: Floats


def best_mixes(
    losses: ForecastLoss, forecasts: Floats, outcomes: Floats, bounds: Ints, convex: bool
) -> Mixes:
    """The fixed weights that lose least: on the simplex if `convex`, otherwise any.

    Series s has the rows bounds[s]:bounds[s + 1] and the loss at(losses, s). Every row needs an
    outcome and a forecast. An absent expert (NaN) counts as the mean of those present, and one
    absent from a whole series gets no weight.

    >>> from hannan.compiling import stack
    >>> losses = stack([ForecastLoss(SQUARE)])
    >>> forecasts, outcomes = np.array([[0.0, 4.0], [1.0, 5.0]]), np.array([1.0, 2.0])
    >>> best_mixes(losses, forecasts, outcomes, np.array([0, 2]), convex=True).weights
    array([[0.75, 0.25]])
    """
    if not convex and np.any(losses.kind == LOG):
        raise InputError("log loss has no best linear mix, which need not be a probability")
    series = len(bounds) - 1
    mixes = Mixes(np.zeros(series), np.zeros(series), np.zeros((series, forecasts.shape[1])))
    table = read_only(forecasts), read_only(outcomes), read_only(bounds)
    is_smooth = np.isin(losses.kind, (SQUARE, LOG))
    is_left = np.diff(bounds) > 0
    is_large = _is_large(np.diff(bounds), forecasts.shape[1])
    for s in np.flatnonzero(~is_smooth & is_large).tolist():
        rows = slice(bounds[s], bounds[s + 1])
        if found := _solve_large(at(losses, s), table[0][rows], table[1][rows], convex):
            mixes.loss[s], mixes.gap[s], mixes.weights[s] = found
            is_left[s] = False
    # Numba drops the branch that a None rules out, so only the solver in use is compiled.
    for smooth, kinked, suits in (True, None, is_smooth), (None, True, ~is_smooth):
        chosen = np.flatnonzero(suits & is_left)
        if len(chosen):
            _solve_each(smooth, kinked, chosen, losses, *table, bool(convex), mixes)
    return mixes


def _is_large(rows: Ints, experts: int) -> Flags:
    """Whether the interior-point method is the quicker for a kinked loss."""
    return np.asarray((experts >= 30) & (2 * rows >= experts) & (rows * experts**2 >= 10**7))


def _solve_large(
    loss: ForecastLoss, forecasts: Floats, outcomes: Floats, convex: bool
) -> tuple[float, float, Floats] | None:
    """The loss, its gap and the weights, unless this is a case for the simplex method."""
    columns = np.flatnonzero(~np.isnan(forecasts).all(axis=0))
    experts = np.empty((len(columns), len(outcomes)))
    below, above = np.empty((2, len(outcomes)))
    _lay_out(loss, forecasts, outcomes, columns, experts, below, above)
    is_two_sided = (below < 0).all() and (above > 0).all()
    if not (is_two_sided and _is_large(np.array(len(outcomes)), len(columns))):
        return None
    if (found := solve_interior(experts, outcomes, below, above, convex)) is None:
        return None
    weights = np.zeros(forecasts.shape[1])
    weights[columns], bound = found
    paid = Programme(experts, outcomes, below, above, convex).loss(weights[columns])
    return paid, max(paid - max(bound, 0.0), 0.0), weights


@entry
def _lay_out(
    loss: ForecastLoss,
    forecasts: Floats,
    outcomes: Floats,
    columns: Ints,
    experts: Floats,
    below: Floats,
    above: Floats,
) -> None:
    _fill_in(forecasts, columns, experts)
    for t in range(len(outcomes)):
        below[t], above[t] = loss.kink(outcomes[t])


@routine(work=lambda all_forecasts: all_forecasts.size * (10 + all_forecasts.shape[1]))
def _solve_each(
    smooth: bool | None,
    kinked: bool | None,
    chosen: Ints,
    losses: ForecastLoss,
    all_forecasts: Floats,
    all_outcomes: Floats,
    bounds: Ints,
    convex: bool,
    mixes: Mixes,
) -> None:
    columns = np.empty(all_forecasts.shape[1], np.int64)
    for s in chosen:
        loss, rows = at(losses, s), slice(bounds[s], bounds[s + 1])
        forecasts, outcomes = all_forecasts[rows], all_outcomes[rows]
        count = _list_present(forecasts, columns)
        experts, weights = np.empty((count, len(outcomes))), np.zeros(count)
        _fill_in(forecasts, columns, experts)

        perfect = _perfect_expert(experts, outcomes)
        if perfect >= 0:
            weights[perfect], bound = 1.0, math.inf
        elif smooth is not None:
            bound = solve_smooth(loss, experts, outcomes, convex, weights)
        elif kinked is not None:
            bound = solve_kinked(loss, experts, outcomes, convex, weights)

        mix = np.empty(len(outcomes))
        blend(experts, weights, mix)
        mixes.loss[s] = total_loss(loss, mix, outcomes)
        mixes.gap[s] = max(mixes.loss[s] - max(bound, 0.0), 0.0)
        for k in range(count):
            mixes.weights[s, columns[k]] = weights[k]


@inline
def _list_present(forecasts: Floats, columns: Ints) -> int:
    """List the experts who appear at all, and count them."""
    count = 0
    for k in range(forecasts.shape[1]):
        for t in range(len(forecasts)):
            if not math.isnan(forecasts[t, k]):
                columns[count] = k
                count += 1
                break
    return count


@inline
def _fill_in(forecasts: Floats, columns: Ints, experts: Floats) -> None:
    for t in range(len(forecasts)):
        total, present = 0.0, 0
        for k in range(forecasts.shape[1]):
            if not math.isnan(forecasts[t, k]):
                total += forecasts[t, k]
                present += 1
        for k in range(len(experts)):
            forecast = forecasts[t, columns[k]]
            experts[k, t] = total / present if math.isnan(forecast) else forecast


@inline
def _perfect_expert(experts: Floats, outcomes: Floats) -> int:
    """One who never errs, or -1. The solvers take their scale from the best expert's errors."""
    for k in range(len(experts)):
        for t in range(len(outcomes)):
            if experts[k, t] != outcomes[t]:
                break
        else:
            return k
    return -1
