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
    each_member = (
        said[steps, k].squeeze(axis=1 if said.shape[2] == 1 else ()) for k in range(len(prior))
    )
    losses = np.column_stack([issued_losses(loss, each, labels[steps]) for each in each_member])
    starts = np.flatnonzero(np.diff(series[steps], prepend=-1))
    ends = np.append(starts[1:], len(steps))
    heard = np.minimum(steps.searchsorted(due[steps]), ends.repeat(ends - starts))
    totals = MemberTotals.of(losses, starts, heard)
    bound = guarded_bound(prior, totals.squares, totals.overlaps, totals.widest)
    least = float(totals.losses.min(axis=1).sum())
    checked = member_assumptions(totals)
    return Claim(_FORMULA, bound, checked, "best_member", rounding=LOSS_ROUNDING * least), least
