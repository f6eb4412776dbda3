"""What a run and its comparators paid round by round, so that regret can be followed."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from hannan.arrays import Floats, Ints, blocks
from hannan.inference.plain import mean_and_median
from hannan.losses.forecast import LOG, ForecastLoss
from hannan.losses.issued import issued_losses
from hannan.regret.audit import Audit
from hannan.regret.forecasts import (
    expert_picks,
    least_within,
    mixes_that_apply,
    segment_picks,
    switching_picks,
)
from hannan.regret.linear.labelled import best_constants, error_losses, labelled_rows, log_softmax
from hannan.regret.mixes import best_mixes
from hannan.regret.scored import Scored, row_losses, tally


class Payments(NamedTuple):
    """The losses in each scored round of each series. They add up to the audit's."""

    rows: Ints  # an input row of each round
    run: Floats
    rivals: dict[str, Floats]  # by comparator


def running_regret(paid: Payments, steps: Ints) -> dict[str, Floats]:
    """The regret up to each step of a clock that all series share; `steps` places each round.

    Each comparator keeps the choice that is best for the whole run, not the best so far.

    >>> paid = Payments(np.arange(3), np.array([1.0, 1, 1]), {"mean": np.array([0.0, 3, 0])})
    >>> running_regret(paid, steps=np.array([0, 1, 0]))
    {'mean': array([2., 0.])}
    """
    return {
        name: np.bincount(steps, paid.run - theirs).cumsum() for name, theirs in paid.rivals.items()
    }


def expert_payments(
    scored: Scored, audit: Audit, segments: Sequence[int], members: Floats
) -> Payments:
    """`members` has a column for each forecast that the rule chose among, if it has such."""
    totals, wanted = tally(scored), audit.comparators
    by_round, starts = totals.by_round, totals.firsts

    def losing(*forecasts: Floats) -> Floats:
        columns = np.ascontiguousarray(np.column_stack(forecasts))
        return np.add.reduceat(row_losses(scored, columns), starts)

    mean, median = mean_and_median(scored.experts).T.copy()
    rivals = {"mean": losing(mean)[:, 0], "best_expert": expert_picks(totals).paid(by_round)}
    if "median" in wanted:
        rivals["median"] = losing(median)[:, 0]
    for name, convex in mixes_that_apply(scored).items():
        rivals[name] = losing(_mix(scored, mean, wanted[name].weights, convex))[:, 0]
    if "best_per_segment" in wanted:
        picks = segment_picks(scored, totals, np.unique(segments).tolist())
        rivals["best_per_segment"] = picks.paid(by_round)
    rivals["switching"] = switching_picks(totals, wanted["switching"].switches or 0).paid(by_round)
    rivals["best_per_round"] = by_round.min(axis=1)
    if "best_member" in wanted:
        theirs = losing(members, mean, median)
        rivals["best_member"] = least_within(theirs, np.unique(totals.round_bounds)).paid(theirs)
    return Payments(scored.rows[starts], losing(scored.forecasts)[:, 0], rivals)


def linear_payments(
    loss: ForecastLoss,
    features: Any,
    labels: Floats,
    predictions: Floats,
    series: Ints,
    audit: Audit,
) -> Payments:
    """The best linear model is among the rivals only where the audit holds its weights."""
    data, rows = labelled_rows(loss, labels, series, predictions.shape[1])

    def losing(scores: Floats) -> Floats:
        if loss.kind == LOG:
            return -log_softmax(scores.T)[data.labels.astype(int), np.arange(len(rows))]
        return error_losses(loss, scores[:, 0] - data.labels)

    rivals = {"best_constant": losing(best_constants(data)[0].repeat(data.lengths, axis=0))}
    weights = list((audit.comparators["best_fixed"].weights or {}).values())
    if len(weights) == features.shape[1] + 1:
        rivals["best_fixed"] = losing(_affine(features[rows], np.array(weights))[:, None])
    return Payments(rows, issued_losses(loss, predictions[rows], data.labels), rivals)


def _mix(scored: Scored, mean: Floats, known: dict[Any, float] | None, convex: bool) -> Floats:
    """The best mix's forecasts. An audit of several series keeps no weights: fit them again."""
    problem = scored.losses, scored.experts, scored.outcomes, scored.bounds
    weights = np.array([[*known.values()]]) if known else best_mixes(*problem, convex).weights
    series, mixed = scored.series, np.empty(len(mean))
    for rows in blocks(scored.experts):
        experts = scored.experts[rows]
        filled = np.where(np.isnan(experts), mean[rows, None], experts)
        mixed[rows] = np.vecdot(filled, weights[series[rows]])
    return mixed


def _affine(features: Any, weights: Floats) -> Floats:
    """A missing feature counts as its column's mean. `features` is a copy, and is filled in."""
    if isinstance(features, np.ndarray):
        values, columns = features, np.broadcast_to(np.arange(features.shape[1]), features.shape)
    else:
        values, columns = features.data, features.indices
    missing = np.isnan(values)
    values[missing] = 0.0
    seen = features.shape[0] - np.bincount(columns[missing], minlength=features.shape[1])
    means = np.asarray(features.sum(axis=0)).ravel() / np.maximum(seen, 1)
    values[missing] = means[columns[missing]]
    return np.asarray(features @ weights[:-1] + weights[-1])
