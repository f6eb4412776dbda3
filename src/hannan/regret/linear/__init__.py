"""The audit of predictions from features."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from hannan.arrays import Floats, Ints
from hannan.losses.forecast import ForecastLoss
from hannan.losses.issued import issued_losses
from hannan.regret.audit import Audit, Comparator, Guarantee
from hannan.regret.linear.direct import fit_directly, is_affordable
from hannan.regret.linear.iterative import fit_iteratively
from hannan.regret.linear.labelled import Fit, Labelled, best_constants, labelled_rows

_MOST_NAMED = 10_000


def audit_linear(
    loss: ForecastLoss,
    features: Any,
    labels: Floats,
    predictions: Floats,
    series: Ints | None,
    names: Sequence[Hashable],
    segments: Ints | None = None,
) -> Audit:
    """Hold the predictions against each series' best constant and best affine model.

    `features` is an array or a CSR matrix, in which NaN counts as the column's mean over the
    series' labelled rows. Log loss means logistic loss, and its labels are class positions.
    `segments` numbers the segments of the series, for a best affine model in each.
    """
    if np.isnan(labels).all():
        nothing = Comparator(0.0, 0.0, gap=0.0)
        comparators = {"best_constant": nothing, "best_fixed": nothing}
        return Audit(0.0, 0, comparators, Guarantee("none claimed"))

    data, rows = labelled_rows(loss, labels, series, predictions.shape[1])
    paid = float(issued_losses(loss, predictions[rows], data.labels).sum())
    constants, constant_loss = best_constants(data)
    fit = _best_affine(data, features, rows, constants)
    weights = None
    if len(data.lengths) == 1 == predictions.shape[1] and features.shape[1] <= _MOST_NAMED:
        intercept = "intercept (hannan)" if "intercept" in names else "intercept"
        weights = dict(zip([*names, intercept], fit.weights.tolist(), strict=True))
    comparators = {
        "best_constant": Comparator(constant_loss, paid - constant_loss, gap=0.0),
        "best_fixed": Comparator(fit.loss, paid - fit.loss, fit.gap, weights=weights),
    }
    if segments is not None:
        pieces, rows = labelled_rows(loss, labels, segments, predictions.shape[1])
        if len(pieces.lengths) > len(data.lengths):
            fit = _best_affine(pieces, features, rows, best_constants(pieces)[0])
        comparators["best_per_segment"] = Comparator(fit.loss, paid - fit.loss, fit.gap)
    return Audit(paid, len(rows), comparators, Guarantee("none claimed"))


def _best_affine(data: Labelled, features: Any, rows: Ints, constants: Floats) -> Fit:
    if isinstance(features, np.ndarray):
        if is_affordable(data, features.shape[1]):
            return fit_directly(data, features, rows, constants)
        return fit_iteratively(data, features[rows], constants)

    matrix = features[rows]
    used = np.flatnonzero(np.bincount(matrix.indices))
    if is_affordable(data, len(used), stored=matrix.nnz):
        fit = fit_directly(data, matrix[:, used].toarray(), np.arange(len(rows)), constants)
        weights = np.zeros(matrix.shape[1] + 1)
        weights[np.append(used, -1)] = fit.weights
        return fit._replace(weights=weights)
    return fit_iteratively(data, matrix, constants)
