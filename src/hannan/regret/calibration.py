"""How well quantiles and intervals cover the outcomes."""

from collections.abc import Sequence

import numpy as np

from hannan.arrays import Floats
from hannan.regret.audit import IntervalRecord, QuantileRecord
from hannan.regret.scored import Scored


def quantile_records(scored: Scored, series_losses: Floats) -> list[QuantileRecord]:
    levels, places = np.unique(scored.losses.level, return_inverse=True)
    rows, covered = (
        np.diff(scored.bounds),
        np.append(0, np.cumsum(scored.outcomes <= scored.forecasts)),
    )
    sums = (
        np.bincount(places, each) for each in (rows, series_losses, np.diff(covered[scored.bounds]))
    )
    return [
        QuantileRecord(float(level), int(count), float(loss), float(below / count))
        for level, count, loss, below in zip(levels, *sums, strict=True)
        if count
    ]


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
