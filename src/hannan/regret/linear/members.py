"""The claim of a model of labels against its own members."""

import numpy as np

from hannan.arrays import Floats, Ints
from hannan.learners.claims import LOSS_ROUNDING, Claim
from hannan.losses.forecast import ForecastLoss
from hannan.losses.issued import issued_losses
from hannan.reductions.guarded_share import guarded_bound
from hannan.regret.claims import MemberTotals, member_assumptions

_FORMULA = "2 √Σ s² + √(Σ s² + 2 Σ s o) + (1 + C / c) (½ √(c Σ s² + (2c + 8 + 8C) Σ s o) + S)"


def claim_against_members(
    loss: ForecastLoss, prior: Floats, said: Floats, labels: Floats, series: Ints, due: Ints
) -> tuple[Claim, float]:
    """The claim, and the loss of each series' best member. Everything is by step of the schedule.

    `said` is (steps, members, outputs), and `due` the first step that may use each label.
    """
    steps = np.flatnonzero(~np.isnan(labels))
    losses = _losses(loss, said[steps], labels[steps])
    starts = np.flatnonzero(np.diff(series[steps], prepend=-1))
    ends = np.append(starts[1:], len(steps))
    heard = np.minimum(steps.searchsorted(due[steps]), ends.repeat(ends - starts))
    totals = MemberTotals.of(losses, starts, heard)
    bound = guarded_bound(prior, totals.squares, totals.overlaps, totals.widest)
    least = float(totals.losses.min(axis=1).sum())
    checked = member_assumptions(totals)
    return Claim(_FORMULA, bound, checked, "best_member", rounding=LOSS_ROUNDING * least), least


def best_member_pays(loss: ForecastLoss, said: Floats, labels: Floats, series: Ints) -> Floats:
    """What each series' best member lost on each of these rows."""
    losses = _losses(loss, said, labels)
    best = np.argmin([np.bincount(series, each) for each in losses.T], axis=0)
    return losses[np.arange(len(losses)), best[series]]


def _losses(loss: ForecastLoss, said: Floats, labels: Floats) -> Floats:
    by_member = said.swapaxes(0, 1) if said.shape[2] > 1 else said[:, :, 0].T
    return np.column_stack([issued_losses(loss, each, labels) for each in by_member])
