"""Each series' totals over a job's whole life. They add up over time, so no row need be kept."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from hannan.arrays import Floats
from hannan.regret.audit import (
    Audit,
    Comparator,
    ExpertRecord,
    Guarantee,
    IntervalRecord,
    QuantileRecord,
)
from hannan.regret.forecasts import best_expert
from hannan.regret.scored import Scored, row_losses, tally

Record = dict[str, Any]  # arrays by their names in a state file, with the series first

# The columns of "record/totals". `AVERAGE` is that of the experts' own losses.
ROWS, RUN, MEAN, MEDIAN, AVERAGE, AT_OR_BELOW, COVERED, WIDTH, OUTSIDE = range(9)
# The layers of "record/experts", each on the expert's own rows. The last two are its loss minus
# the mean's and minus the average expert's, which are 0 for one that is yet to come.
_ROWS, _OWN, _RUN, _OVER_MEAN, _OVER_AVERAGE = range(5)


def empty_record(series: int, experts: int) -> Record:
    return {
        "record/totals": np.zeros((series, 9)),
        "record/experts": np.zeros((series, 5, experts)),
        "record/unknown_past": np.zeros(series, dtype=bool),
    }


def with_unknown_past(record: Record) -> Record:
    """For learners that have seen rows which their record has not."""
    marks = "record/unknown_past"
    return record | {marks: np.ones_like(record[marks])} if marks in record else record


def with_rows(record: Record, scored: Scored, ends: Floats, interval: float | None) -> Record:
    """`ends` are those of the scored rows' intervals."""
    found, outcomes, count = tally(scored), scored.outcomes, len(scored.bounds) - 1
    series = np.arange(count).repeat(np.diff(scored.bounds))
    by_row = {
        ROWS: None,
        MEDIAN: row_losses(scored, _medians(scored.experts)[:, None])[:, 0],
        AT_OR_BELOW: outcomes <= scored.forecasts,
    }
    if interval is not None:
        outside = np.maximum(np.maximum(ends[:, 0] - outcomes, outcomes - ends[:, 1]), 0)
        by_row |= {COVERED: outside == 0, WIDTH: ends[:, 1] - ends[:, 0], OUTSIDE: outside}
    totals = record["record/totals"].copy()
    for column, values in by_row.items():
        totals[:, column] += np.bincount(series, values, count)
    totals[:, [RUN, MEAN, AVERAGE]] += np.column_stack([found.run, found.mean, found.average])
    leads = found.filled - found.mean[:, None], found.judged - found.average[:, None]
    experts = np.stack([found.rows, found.own, found.run_on_own, *leads], axis=1)
    return record | {"record/totals": totals, "record/experts": record["record/experts"] + experts}


def audit_of(
    record: Record, names: Sequence[Hashable], levels: Floats | None, interval: float | None
) -> Audit:
    """`levels` are the series' quantile levels. The other comparators need the rows themselves."""
    by_series, experts = record["record/totals"], record["record/experts"]
    totals, (rows, own, ours) = by_series.sum(axis=0).tolist(), experts.sum(axis=0)[:3].tolist()
    loss, count = totals[RUN], int(totals[ROWS])
    filled = experts[:, _OVER_MEAN] + by_series[:, [MEAN]]
    standings = np.stack([experts[:, _ROWS], filled, experts[:, _OVER_AVERAGE]], axis=1)
    several_levels = levels is not None and np.ptp(levels) > 0
    return Audit(
        loss=loss,
        scored_rows=count,
        comparators={
            "mean": Comparator(totals[MEAN], loss - totals[MEAN]),
            "best_expert": best_expert(standings, loss, names),
        },
        guarantee=Guarantee("none claimed"),
        experts={
            name: ExpertRecord(int(rows[k]), own[k], ours[k] - own[k])
            for k, name in enumerate(names)
        },
        quantiles=None if levels is None or not count else _quantiles(by_series, levels),
        weighted_interval_score=2 * loss / count if several_levels and count else None,
        interval=_interval(totals, interval) if interval and count else None,
    )


def _quantiles(by_series: Floats, levels: Floats) -> list[QuantileRecord]:
    sums = {
        level: by_series[levels == level].sum(axis=0).tolist()
        for level in np.unique(levels).tolist()
    }
    return [
        QuantileRecord(level, int(own[ROWS]), own[RUN], own[AT_OR_BELOW] / own[ROWS])
        for level, own in sums.items()
        if own[ROWS]
    ]


def _interval(totals: list[float], level: float) -> IntervalRecord:
    covered, width, outside = (
        totals[column] / totals[ROWS] for column in (COVERED, WIDTH, OUTSIDE)
    )
    return IntervalRecord(
        level, int(totals[ROWS]), covered, width, width + 2 / (1 - level) * outside
    )


def _medians(experts: Floats) -> Floats:
    """NumPy's own `nanmedian` is slow on short rows."""
    ordered, present = np.sort(experts, axis=1), (~np.isnan(experts)).sum(axis=1)
    rows = np.arange(len(experts))
    return (ordered[rows, (present - 1) // 2] + ordered[rows, present // 2]) / 2
