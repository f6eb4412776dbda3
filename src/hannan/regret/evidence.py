"""The running totals on which a rule's guarantee is checked over a job's whole life.

A bound is about the learner as it has been replayed, with every correction made. What is scored is
the forecast as it was issued, so the difference between their losses is a term of its own.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from hannan.arrays import Floats, Ints, read_only
from hannan.learners.base import ExpertRule
from hannan.learners.claims import Assumption, ExpertTrace
from hannan.protocol.schedule import Schedule, due_steps
from hannan.regret.audit import Audit
from hannan.regret.claims import (
    FORECAST_ROUNDING,
    MemberTotals,
    claim_on_members,
    claim_on_trace,
    with_best_member,
)
from hannan.regret.findings import Findings
from hannan.regret.record import MEAN, MEDIAN, Record
from hannan.regret.scored import Scored, regrets_of, row_losses

# A waiting row keeps how many rows have been recorded since its forecast, and their summed spreads.
MEANWHILE = 2

_UNKNOWN_PAST = Assumption(
    "a record from the start", False, "this job began in a state of format 1, which kept none"
)


class Replayed(NamedTuple):
    """A batch's rows, of which the scored ones have just been learned from."""

    issued: Scored
    predictions: Floats  # the learner's, on the scored rows
    members: Floats  # the same for its members
    schedule: Schedule
    meanwhile: Floats  # by row of the batch; NaN for one that has only now been predicted

    @property
    def series(self) -> Ints:
        return self.schedule.series[self.issued.rows]

    def summed(self, by_row: Floats) -> Floats:
        return np.asarray(np.bincount(self.series, by_row, len(self.issued.bounds) - 1), float)

    def largest(self, so_far: Floats, by_row: Floats) -> Floats:
        np.maximum.at(largest := so_far.copy(), self.series, by_row)
        return largest

    def waited(self, spreads: Floats) -> Floats:
        """`meanwhile`, once the scored rows have been taken in the order that they fell due."""
        schedule, rows, series = self.schedule, self.issued.rows, self.schedule.series
        steps, lengths = np.empty_like(schedule.order), np.bincount(series)
        steps[schedule.order], ends = np.arange(len(steps)), lengths.cumsum()
        due = np.minimum(due_steps(schedule)[steps[rows]], ends[self.series])
        order, is_new = np.argsort(due, kind="stable"), np.isnan(self.meanwhile[:, :1])
        forecast_at = np.where(is_new[:, 0], steps, (ends - lengths)[series])
        first = np.bincount(due, minlength=len(steps)).cumsum()[forecast_at]
        last = self.issued.bounds[series + 1]
        last[rows[order]] = np.arange(len(rows))
        so_far = np.append(0, spreads[order].cumsum())
        since = np.column_stack([last - first, so_far[last] - so_far[first]])
        return np.where(is_new, since, self.meanwhile + since)


class Evidence(ABC):
    """One kind of claim's part of a record. Each quoted name is part of the state's format."""

    def empty(self, series: int) -> Record:
        names = "record/corrections", "record/rounding"
        return {name: np.zeros(series) for name in names} | self._empty(series)

    def with_rows(self, record: Record, rows: Replayed) -> tuple[Record, Floats]:
        """Its part of the record, and the rows' `meanwhile`."""
        moved = rows.predictions * (1 - FORECAST_ROUNDING)
        forecasts = np.column_stack([rows.issued.forecasts, rows.predictions, moved])
        issued, replayed, rounded = row_losses(rows.issued, forecasts).T
        own, meanwhile = self._with_rows(record, rows)
        return own | {
            "record/corrections": record["record/corrections"] + rows.summed(issued - replayed),
            "record/rounding": record["record/rounding"] + rows.summed(abs(rounded - replayed)),
        }, meanwhile

    def findings(self, record: Record, audit: Audit) -> Findings:
        found = self._findings(record, audit)
        if found.claim is None:
            return found
        claim = replace(
            found.claim,
            assumptions=[_UNKNOWN_PAST]
            if record["record/unknown_past"].any()
            else found.claim.assumptions,
            rounding=float(record["record/rounding"].sum()),
            corrections=float(record["record/corrections"].sum()),
        )
        return replace(found, claim=claim)

    @abstractmethod
    def _empty(self, series: int) -> Record: ...

    @abstractmethod
    def _with_rows(self, record: Record, rows: Replayed) -> tuple[Record, Floats]: ...

    @abstractmethod
    def _findings(self, record: Record, audit: Audit) -> Findings: ...


@dataclass(frozen=True)
class OnMembers(Evidence):
    """For a top-level combiner with this prior."""

    prior: Floats
    with_median: bool = True  # whether that is its second member

    def _empty(self, series: int) -> Record:
        members = np.zeros((series, len(self.prior)))
        return {"record/members": members, "record/spreads": np.zeros((series, 4))}

    def _with_rows(self, record: Record, rows: Replayed) -> tuple[Record, Floats]:
        before, losses = self._totals(record), row_losses(rows.issued, rows.members).T.copy()
        spreads = np.ptp(losses, axis=0)
        meanwhile = rows.waited(spreads)
        waits, overlaps = meanwhile[rows.issued.rows].T
        members, *others = MemberTotals(
            before.losses + np.column_stack([*map(rows.summed, losses)]),
            before.squares + rows.summed(spreads**2),
            before.overlaps + rows.summed(spreads * overlaps),
            rows.largest(before.widest, spreads),
            rows.largest(before.longest_wait, waits),
        )
        return {"record/members": members, "record/spreads": np.column_stack(others)}, meanwhile

    def _findings(self, record: Record, audit: Audit) -> Findings:
        plain = record["record/totals"][:, [MEAN, *[MEDIAN] * self.with_median]]
        claim, least = claim_on_members(self.prior, self._totals(record), plain)
        return Findings(with_best_member(audit, least), claim)

    def _totals(self, record: Record) -> MemberTotals:
        return MemberTotals(record["record/members"], *record["record/spreads"].T)


@dataclass(frozen=True)
class OnExperts(Evidence):
    """For a rule over experts. The best mix and the best path would need the rows themselves."""

    rule: ExpertRule
    on_gradient: bool
    prior: Floats

    def _empty(self, series: int) -> Record:
        trace, attendance = ExpertTrace.empty(series, self.prior), (series, len(self.prior))
        return self._named(trace, np.zeros(series), np.zeros(attendance))

    def _with_rows(self, record: Record, rows: Replayed) -> tuple[Record, Floats]:
        shown = rows.issued._replace(forecasts=read_only(rows.predictions))
        trace = self._trace(record).extended(*regrets_of(shown, self.on_gradient), shown.bounds)
        meanwhile = rows.waited(np.zeros(len(shown.rows)))
        late = record["record/late"] + rows.summed(meanwhile[shown.rows, 0] > 0)
        # Rows by their number of experts, which stays right when the job gains or loses one.
        attendance = record["record/attendance"].copy()
        np.add.at(attendance, (rows.series, (~np.isnan(shown.experts)).sum(axis=1) - 1), 1.0)
        return self._named(trace, late, attendance), meanwhile

    def _findings(self, record: Record, audit: Audit) -> Findings:
        trace, short = self._trace(record).started(), record["record/attendance"][:, :-1].sum()
        claim = claim_on_trace(self.rule, trace, record["record/late"].sum(), short)
        tangents = float(trace.regrets.max(axis=1).sum()) if self.on_gradient else None
        claim = claim and replace(claim, comparator="best_expert", on_tangents=tangents)
        return Findings(audit, claim)

    def _trace(self, record: Record) -> ExpertTrace:
        prior = self.prior / self.prior.sum()
        return ExpertTrace(record["record/trace"], record["record/regrets"], prior)

    def _named(self, trace: ExpertTrace, late: Floats, attendance: Floats) -> Record:
        return {
            "record/trace": trace.totals,
            "record/regrets": trace.by_expert,
            "record/late": late,
            "record/attendance": attendance,
        }
