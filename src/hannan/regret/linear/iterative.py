"""A good affine model for wide features, at a bounded effort. Only 0 bounds its loss."""

from typing import Any

import numpy as np

from hannan.arrays import Floats, Ints
from hannan.losses.forecast import LOG, SQUARE
from hannan.regret.linear.labelled import Fit, Labelled, error_losses, log_softmax

_EFFORT = 5e8  # numbers visited in all passes; unlike a time limit, it gives repeatable results
_LEAST_PASSES, _MOST_PASSES = 15, 500
_SOFTENING = 0.1  # the width over which a kink is rounded off, beside the typical error


def fit_iteratively(data: Labelled, features: Any, constants: Floats) -> Fit:
    """L-BFGS from the best constants, on all series at once."""
    from scipy.optimize import minimize
    from scipy.sparse import csr_array

    series = np.arange(len(data.lengths)).repeat(data.lengths)
    matrix, owners, columns = _separate(csr_array(features), series)
    shifts, means, scales = _standardise(matrix, data.lengths[owners])
    centring = csr_array((means, (owners, np.arange(len(owners)))), (len(constants), len(owners)))
    roots, starts = np.sqrt(data.lengths)[:, None], data.bounds[:-1]
    if data.loss.kind == LOG:
        indicators, units = data.indicators(), np.ones_like(roots)
    else:
        spread = np.add.reduceat(np.abs(data.less(constants).labels), starts) / data.lengths
        units = np.where(spread > 0, spread, 1.0)[:, None]
    row_units, least, best = units[series, 0], np.inf, (np.zeros(0), constants)

    def objective(point: Floats) -> tuple[float, Floats]:
        nonlocal least, best
        steps, levels = np.split(point.reshape(-1, data.classes - 1), [len(owners)])
        slopes = steps * units[owners] / scales
        intercepts = constants + levels * units / roots - centring @ slopes
        scores = (matrix @ slopes + intercepts[series]).T
        if data.loss.kind == LOG:
            logs = log_softmax(scores)
            loss = smooth = float(-logs[indicators].sum())
            pulls = (np.exp(logs[1:]) - indicators[1:]).T
        else:
            errors = scores[0] - data.labels
            loss = float(error_losses(data.loss, errors).sum())
            smooth, pulls = _soften(data, errors / row_units)
        if loss < least:
            least, best = loss, (slopes[:, 0], intercepts)
        totals = np.add.reduceat(pulls, starts)
        gradient = (matrix.T @ pulls - centring.T @ totals) / scales, totals / roots
        return smooth, np.vstack(gradient).ravel()

    start = np.zeros((len(owners) + len(constants)) * (data.classes - 1))
    cost = (matrix.nnz + 10 * len(series)) * (data.classes - 1) + 20 * len(start)
    passes = int(np.clip(_EFFORT / cost, _LEAST_PASSES, _MOST_PASSES))
    options = {"maxfun": passes, "maxcor": 5, "ftol": 1e-12, "gtol": 1e-9}
    minimize(objective, start, jac=True, method="L-BFGS-B", options=options)

    (slopes, intercepts), first = best, owners == 0
    weights = np.zeros(features.shape[1] + 1)
    weights[columns[first]] = slopes[first]
    weights[-1] = intercepts[0, 0] - slopes[first] @ shifts[first]
    return Fit(float(least), float(least), weights)


def _separate(matrix: Any, series: Ints) -> tuple[Any, Ints, Ints]:
    """A copy with a column for each series and feature that meet; and which those are."""
    width = matrix.shape[1]
    keys = (series * width).repeat(np.diff(matrix.indptr)) + matrix.indices
    if (series[-1] + 1) * width <= len(keys):  # counting is then quicker than sorting
        met = np.bincount(keys) > 0
        pairs, places = np.flatnonzero(met), (met.cumsum() - 1)[keys]
    else:
        pairs, places = np.unique(keys, return_inverse=True)
    arrays = matrix.data.astype(np.float64), places, matrix.indptr
    return type(matrix)(arrays, (len(series), len(pairs))), pairs // width, pairs % width


def _standardise(matrix: Any, lengths: Ints) -> tuple[Floats, Floats, Floats]:
    """Shift the columns and fill them in, in place. Return the shifts, new means and scales."""
    values, columns, missing = matrix.data, matrix.indices, np.isnan(matrix.data)
    # Only a full column can have a level that dwarfs its spread, and a shift keeps it as sparse.
    shifts = np.zeros(len(lengths))
    shifts[columns[~missing]] = values[~missing]
    shifts[np.bincount(columns) < lengths] = 0.0
    values -= shifts[columns]
    values[missing] = 0.0
    seen = lengths - np.bincount(columns[missing], minlength=len(lengths))
    means = np.bincount(columns, values) / np.maximum(seen, 1)
    values[missing] = means[columns[missing]]
    squares = np.bincount(columns, values**2) - lengths * means**2
    return shifts, means, np.sqrt(np.where(squares > 0, squares, np.inf))[:, None]


def _soften(data: Labelled, errors: Floats) -> tuple[float, Floats]:
    """A smooth stand-in for the total loss, and its slope in each row."""
    slopes, width = errors, 1.0
    if data.loss.kind != SQUARE:
        slopes, width = np.clip(errors / _SOFTENING, *data.loss.kink(1.0)), _SOFTENING
    return float(slopes @ (errors - width * slopes / 2)), slopes[:, None]
