"""A rule's claim about a table, with the assumptions that only the table can show."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from hannan.arrays import Floats, Ints
from hannan.learners.base import ExpertRule
from hannan.learners.claims import Assumption, Claim, ExpertTrace, measured, underflow, worst
from hannan.losses.forecast import ITSELF
from hannan.reductions.top_combiner import top_bound
from hannan.regret.audit import Questions
from hannan.regret.forecasts import split
from hannan.regret.scored import Scored, regrets_of, row_losses

_FORECAST_ROUNDING = 1e-13  # a weighted sum's error, and the gaps that rules take for ties

# Assumptions that single rows break, and what such a row is.
_COUNTED = {
    "no delay": "forecast before the previous outcome was known",
    "every expert present": "with an absent expert",
}


def expert_claim(
    rule: ExpertRule,
    on_gradient: bool,
    prior: Floats,
    restarts: Sequence[int],
    scored: Scored,
    asked: Questions,
) -> Claim | None:
    if type(rule).claim is ExpertRule.claim:
        return None
    regrets, paid = regrets_of(scored, on_gradient)
    bounds = split(scored.bounds, scored.rounds, restarts)
    claim = rule.claim(ExpertTrace(regrets, paid, bounds, prior / prior.sum(), asked.switches))
    if claim is None:
        return None
    late = scored.heard[:-1] > np.arange(1, len(paid))
    late[bounds[1:-1] - 1] = False
    assumptions = [
        *claim.assumptions,
        *underflow(regrets),
        _never("no delay", late.sum()),
        _never("every expert present", _rows_with_absence(scored)),
    ]
    comparator = claim.comparator
    if comparator == "best_expert":
        if restarts and set(asked.segments) <= set(restarts):
            comparator = "best_per_segment"
        elif on_gradient and np.all(scored.losses.kind != ITSELF):
            comparator = "best_convex"  # on the tangents, no mix beats the best expert
    rounding = _rounding(scored)
    return replace(claim, assumptions=assumptions, comparator=comparator, rounding=rounding)


def member_claim(prior: Floats, members: Floats, scored: Scored) -> tuple[Claim, float]:
    """The referee's claim, and the loss of each series' best member, the plain mean among them.

    `members` holds their forecasts on the scored rows. The first is the mean of the tame experts
    under the prior, so the bound adds whatever that lost beyond the plain mean.
    """
    losses, plain = row_losses(scored, members), row_losses(scored, _plain_mean(scored))
    starts: Ints = np.unique(scored.bounds)[:-1]
    best = np.minimum(
        np.add.reduceat(losses, starts).min(axis=1), np.add.reduceat(plain[:, 0], starts)
    )
    spreads = np.ptp(losses, axis=1)
    so_far = np.cumsum(spreads)
    overlaps = np.maximum(so_far[scored.heard - 1] - so_far, 0)
    screening = np.maximum(np.add.reduceat(losses[:, 0] - plain[:, 0], starts), 0).sum()
    bound = top_bound(prior, spreads, overlaps, starts) + screening
    waiting = int((scored.heard - np.arange(len(spreads))).max()) - 1
    wait = f"allowed for: at most {waiting:,} row{'s' * (waiting != 1)} before an outcome is known"
    checked = [
        measured("loss range", spreads.max(), "a row's members differ by at most"),
        Assumption("delay", True, wait, waiting),
        *underflow(spreads),
    ]
    formula = "(1 + C / c) (½ √(c Σ s² + (2c + 8 + 8C) Σ s o) + S) + screening"
    claim = Claim(formula, bound, checked, "best_member", rounding=_rounding(scored))
    return claim, float(best.sum())


def both_claims(first: Claim, second: Claim) -> Claim:
    """One rule's claim about two sets of series together: the bounds add up."""
    every = [*first.assumptions, *second.assumptions]
    rows = {name: sum(one.found or 0 for one in every if one.name == name) for name in _COUNTED}
    checked = [
        _never(one.name, rows[one.name]) if one.name in rows else one for one in worst(every)
    ]
    sharper = None if first.sharper is None else first.sharper + (second.sharper or 0)
    bound, rounding = first.bound + second.bound, first.rounding + second.rounding
    return replace(first, bound=bound, sharper=sharper, assumptions=checked, rounding=rounding)


def _rounding(scored: Scored) -> float:
    """How far the loss moves when the forecasts change in their last digits.

    A slack in proportion to the loss is not enough, since an exact forecast loses nothing.
    """
    forecasts = scored.forecasts[:, None]
    moved = row_losses(scored, forecasts * (1 - _FORECAST_ROUNDING))
    return float(np.abs(moved - row_losses(scored, forecasts.copy())).sum())


def _plain_mean(scored: Scored) -> Floats:
    return np.nanmean(scored.experts, axis=1, keepdims=True)


def _rows_with_absence(scored: Scored) -> int:
    absent = np.isnan(scored.experts)
    return int(absent.any(axis=1).sum()) if absent.any() else 0


def _never(name: str, rows: float) -> Assumption:
    count = int(rows)
    detail = f"{count:,} row{'s' * (count != 1)} {_COUNTED[name]}"
    return Assumption(name, count == 0, detail, count)
