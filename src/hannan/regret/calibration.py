"""How well quantiles and intervals cover the outcomes."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from hannan.arrays import Floats
from hannan.regret.audit import IntervalRecord, QuantileRecord
from hannan.regret.scored import Scored


def quantile_records(scored: Scored, series_losses: Floats) -> list[QuantileRecord]:
    (below,) = scored.by_series(scored.outcomes <= scored.forecasts).T
    return by_level(scored.losses.level, np.diff(scored.bounds), series_losses, below)


def by_level(levels: Any, rows: Any, losses: Floats, at_or_below: Floats) -> list[QuantileRecord]:
    """From each series' level and totals."""
    levels, places = np.unique(levels, return_inverse=True)
    sums = (np.bincount(places, each) for each in (rows, losses, at_or_below))
    return [
        QuantileRecord(float(level), int(count), float(loss), float(below / count))
        for level, count, loss, below in zip(levels, *sums, strict=True)
        if count
    ]


def intervals_on(
    levels: Sequence[float], ends: Floats, outcomes: Floats
) -> list[IntervalRecord] | None:
    """`ends` has each level's lower and upper end, for each outcome."""
    return interval_records(levels, len(outcomes), interval_terms(ends, outcomes).sum(axis=2))


def interval_terms(ends: Floats, outcomes: Floats) -> Floats:
    """(levels, 3, rows): whether an interval covered, its width, and the distance outside it."""
    lower, upper = ends.T[::2], ends.T[1::2]
    outside = np.maximum(np.maximum(lower - outcomes, outcomes - upper), 0)
    return np.stack([outside == 0, upper - lower, outside], axis=1)


def interval_records(
    levels: Sequence[float], rows: int, totals: Floats
) -> list[IntervalRecord] | None:
    """`totals` are the sums of those terms over the rows."""
    if not (rows and levels):
        return None
    return [
        IntervalRecord(level, rows, covered, width, width + 2 / (1 - level) * outside)
        for level, (covered, width, outside) in zip(levels, (totals / rows).tolist(), strict=True)
    ]
