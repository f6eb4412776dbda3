"""Each series' totals over a job's whole life. They add up over time, so no row need be kept."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from hannan.arrays import Floats
from hannan.inference.plain import mean_and_median
from hannan.regret.audit import Audit, Comparator, ExpertRecord, Guarantee
from hannan.regret.calibration import by_level, interval_records, interval_terms
from hannan.regret.forecasts import best_expert
from hannan.regret.leads import no_leads, summed_leads
from hannan.regret.scored import Scored, row_losses, tally

Record = dict[str, Any]  # arrays by their names in a state file, with the series first

# The columns of "record/totals". `AVERAGE` is that of the experts' own losses.
ROWS, RUN, MEAN, MEDIAN, AVERAGE, AT_OR_BELOW = range(6)
# The layers of "record/experts", each on the expert's own rows. The last two are its loss minus
# the mean's and minus the average expert's, which are 0 for one that is yet to come.
_ROWS, _OWN, _RUN, _OVER_MEAN, _OVER_AVERAGE = range(5)


def empty_record(series: int, experts: int, intervals: int) -> Record:
    return {
        "record/totals": np.zeros((series, 6)),
        "record/intervals": np.zeros((series, intervals, 3)),
        "record/experts": np.zeros((series, 5, experts)),
        "record/leads": no_leads(series),
        "record/unknown_past": np.zeros(series, dtype=bool),
    }


def with_unknown_past(record: Record) -> Record:
    """For learners that have seen rows which their record has not."""
    marks = "record/unknown_past"
    return record | {marks: np.ones_like(record[marks])} if marks in record else record


def with_rows(record: Record, scored: Scored, ends: Floats) -> Record:
    """`ends` are those of the scored rows' intervals."""
    found, plain = tally(scored), mean_and_median(scored.experts)
    median, at_or_below = row_losses(scored, plain)[:, 1], scored.outcomes <= scored.forecasts
    totals, intervals = record["record/totals"].copy(), record["record/intervals"].copy()
    for k, terms in enumerate(interval_terms(ends, scored.outcomes)):
        intervals[:, k] += scored.by_series(*terms)
    totals[:, ROWS] += np.diff(scored.bounds)
    totals[:, [MEDIAN, AT_OR_BELOW]] += scored.by_series(median, at_or_below)
    totals[:, [RUN, MEAN, AVERAGE]] += np.column_stack([found.run, found.mean, found.average])
    leads = found.filled - found.mean[:, None], found.judged - found.average[:, None]
    experts = np.stack([found.rows, found.own, found.run_on_own, *leads], axis=1)
    return record | {
        "record/totals": totals,
        "record/intervals": intervals,
        "record/leads": record["record/leads"] + summed_leads(scored, plain),
        "record/experts": record["record/experts"] + experts,
    }


def with_counts(record: Record, before: Record, scored: Scored) -> Record:
    """Where a loss has several terms: count these rows since `before`, and not their terms."""
    totals, experts = record["record/totals"].copy(), record["record/experts"].copy()
    present = np.zeros((len(scored.rows) + 1, experts.shape[2]))
    np.cumsum(~np.isnan(scored.experts), axis=0, out=present[1:])
    totals[:, ROWS] = before["record/totals"][:, ROWS] + np.diff(scored.bounds)
    experts[:, _ROWS] = before["record/experts"][:, _ROWS] + np.diff(present[scored.bounds], axis=0)
    return record | {"record/totals": totals, "record/experts": experts}


def audit_of(
    record: Record,
    names: Sequence[Hashable],
    levels: Floats | None,
    intervals: Sequence[float],
    has_median: bool,
) -> Audit:
    """`levels` are the series' quantile levels. The other comparators need the rows themselves."""
    by_series, experts = record["record/totals"], record["record/experts"]
    totals, (rows, own, ours) = by_series.sum(axis=0).tolist(), experts.sum(axis=0)[:3].tolist()
    loss, count = totals[RUN], int(totals[ROWS])
    filled = experts[:, _OVER_MEAN] + by_series[:, [MEAN]]
    standings = np.stack([experts[:, _ROWS], filled, experts[:, _OVER_AVERAGE]], axis=1)
    several_levels = levels is not None and np.ptp(levels) > 0
    plain = {"mean": MEAN, "median": MEDIAN} if has_median else {"mean": MEAN}
    return Audit(
        loss=loss,
        scored_rows=count,
        comparators={
            **{name: Comparator(totals[k], loss - totals[k]) for name, k in plain.items()},
            "best_expert": best_expert(standings, loss, names),
        },
        guarantee=Guarantee("none claimed"),
        experts={
            name: ExpertRecord(int(rows[k]), own[k], ours[k] - own[k])
            for k, name in enumerate(names)
        },
        quantiles=by_level(levels, *by_series[:, [ROWS, RUN, AT_OR_BELOW]].T)
        if levels is not None and count
        else None,
        weighted_interval_score=2 * loss / count if several_levels and count else None,
        intervals=interval_records(intervals, count, record["record/intervals"].sum(axis=0)),
    )
