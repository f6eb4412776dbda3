"""The labelled rows, series by series, and what scores lose on them."""

from typing import NamedTuple

import numpy as np

from hannan.arrays import Flags, Floats, Ints
from hannan.compiling import stack
from hannan.losses.forecast import LOG, SQUARE, ForecastLoss
from hannan.regret.mixes.series import Mixes, best_mixes

_RAREST = 1e-18  # the share of a class that never occurs, which keeps its score finite


class Labelled(NamedTuple):
    loss: ForecastLoss
    labels: Floats
    bounds: Ints  # series s is bounds[s]:bounds[s + 1], and none is empty
    classes: int  # the first has score 0, and each other one an output; 2 for a number

    @property
    def lengths(self) -> Ints:
        return np.diff(self.bounds)

    def indicators(self) -> Flags:
        """(classes, rows)"""
        return np.arange(self.classes)[:, None] == self.labels

    def regress(self, design: Floats) -> Mixes:
        losses = stack([self.loss], np.zeros_like(self.lengths))
        return best_mixes(losses, design, self.labels, self.bounds, convex=False)

    def less(self, constants: Floats) -> Labelled:
        """What is left of numeric labels after each series' constant."""
        return self._replace(labels=self.labels - constants[:, 0].repeat(self.lengths))


def labelled_rows(
    loss: ForecastLoss, labels: Floats, groups: Ints | None, outputs: int
) -> tuple[Labelled, Ints]:
    """The rows that have a label, with each group as a series, and their places in the input."""
    rows = np.flatnonzero(~np.isnan(labels))
    counts = np.array([len(rows)])
    if groups is not None:
        rows, counts = rows[np.argsort(groups[rows], kind="stable")], np.bincount(groups[rows])
    bounds = np.append(0, counts[counts > 0].cumsum())
    return Labelled(loss, labels[rows], bounds, max(outputs, 2)), rows


class Fit(NamedTuple):
    loss: float
    gap: float
    weights: Floats  # for the first series and output, on the raw features; the intercept is last


def best_constants(data: Labelled) -> tuple[Floats, float]:
    """The best constant scores, (series, outputs), and their total loss."""
    if data.loss.kind != LOG:
        mixes = data.regress(np.ones((len(data.labels), 1)))
        return mixes.weights, float(mixes.loss.sum())
    counts = np.add.reduceat(data.indicators(), data.bounds[:-1], axis=1, dtype=np.int64)
    surprises = surprise(counts / data.lengths)
    return (surprises[0] - surprises[1:]).T, float((counts * surprises).sum())


def error_losses(loss: ForecastLoss, errors: Floats) -> Floats:
    if loss.kind == SQUARE:
        return errors**2
    below, above = loss.kink(1.0)
    return np.maximum(below * errors, above * errors)


def surprise(probabilities: Floats) -> Floats:
    return -np.log(np.maximum(probabilities, _RAREST))


def log_softmax(scores: Floats) -> Floats:
    """From (..., outputs, rows) to (..., classes, rows)."""
    scores = np.concatenate([np.zeros_like(scores[..., :1, :]), scores], axis=-2)
    scores -= scores.max(axis=-2, keepdims=True)
    scores -= np.log(np.exp(scores).sum(axis=-2, keepdims=True))
    return scores
