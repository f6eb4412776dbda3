"""The claim of a model of labels against its own members."""

import numpy as np

from hannan.arrays import Floats, Ints
from hannan.learners.claims import LOSS_ROUNDING, Claim
from hannan.losses.forecast import ForecastLoss
from hannan.losses.issued import issued_losses
from hannan.reductions.guarded_share import guarded_bound
from hannan.regret.audit import Audit
from hannan.regret.claims import MemberTotals, member_assumptions, with_best_member
from hannan.regret.evidence import OnMembers
from hannan.regret.findings import Findings
from hannan.regret.record import Record

_FORMULA = "2 √Σ s² + √(Σ s² + 2 Σ s o) + (1 + C / c) (½ √(c Σ s² + (2c + 8 + 8C) Σ s o) + S)"


class OnOwnMembers(OnMembers):
    """The same claim, over a job's whole life."""

    def _findings(self, record: Record, audit: Audit) -> Findings:
        return against_members(audit, self.prior, self._totals(record))


def against_members(audit: Audit, prior: Floats, totals: MemberTotals) -> Findings:
    """The audit with each series' best member as a comparator, and the claim about that."""
    bound = guarded_bound(prior, totals.squares, totals.overlaps, totals.widest)
    least, checked = float(totals.losses.min(axis=1).sum()), member_assumptions(totals)
    claim = Claim(_FORMULA, bound, checked, "best_member", rounding=LOSS_ROUNDING * least)
    return Findings(with_best_member(audit, least), claim)


def member_totals(
    loss: ForecastLoss, said: Floats, labels: Floats, series: Ints, due: Ints
) -> MemberTotals:
    """Everything is by step of the schedule.

    `said` is (steps, members, outputs), and `due` the first step that may use each label.
    """
    steps = np.flatnonzero(~np.isnan(labels))
    losses = _losses(loss, said[steps], labels[steps])
    starts = np.flatnonzero(np.diff(series[steps], prepend=-1))
    ends = np.append(starts[1:], len(steps))
    heard = np.minimum(steps.searchsorted(due[steps]), ends.repeat(ends - starts))
    return MemberTotals.of(losses, starts, heard)


def best_member_pays(loss: ForecastLoss, said: Floats, labels: Floats, series: Ints) -> Floats:
    """What each series' best member lost on each of these rows."""
    losses = _losses(loss, said, labels)
    best = np.argmin([np.bincount(series, each) for each in losses.T], axis=0)
    return losses[np.arange(len(losses)), best[series]]


def _losses(loss: ForecastLoss, said: Floats, labels: Floats) -> Floats:
    return np.column_stack([issued_losses(loss, each, labels) for each in said.swapaxes(0, 1)])
