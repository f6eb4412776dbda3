"""A rule's claim about a table, with the assumptions that only the table can show."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from hannan.arrays import Floats, Ints
from hannan.inference.plain import mean_and_median
from hannan.learners.base import ExpertRule
from hannan.learners.claims import Assumption, Claim, ExpertTrace, measured, underflow, worst
from hannan.losses.forecast import ITSELF
from hannan.reductions.top_combiner import top_bound
from hannan.regret.audit import Audit, Comparator, Questions
from hannan.regret.forecasts import split
from hannan.regret.scored import Scored, regrets_of, row_losses

FORECAST_ROUNDING = 1e-13  # a weighted sum's error, and the gaps that rules take for ties

# Assumptions that single rows break, and what such a row is.
_COUNTED = {
    "no delay": "forecast before the previous outcome was known",
    "every expert present": "with an absent expert",
}


class MemberTotals(NamedTuple):
    """What a top-level combiner's bound needs of each series. See `top_bound`."""

    losses: Floats  # (series, members)
    squares: Floats
    overlaps: Floats
    widest: Floats
    longest_wait: Floats  # in rows

    @classmethod
    def of(cls, losses: Floats, starts: Ints, heard: Ints) -> MemberTotals:
        """From the members' losses by scored row. `heard` is as in `Scored`."""
        spreads = np.ptp(losses, axis=1)
        so_far = np.cumsum(spreads)
        overlaps = spreads * np.maximum(so_far[heard - 1] - so_far, 0)
        waits = heard - np.arange(len(spreads)) - 1
        return cls(
            *(np.add.reduceat(each, starts) for each in (losses, spreads**2, overlaps)),
            *(np.maximum.reduceat(each, starts) for each in (spreads, waits)),
        )


def makes_claim(rule: object) -> bool:
    return isinstance(rule, ExpertRule) and type(rule).claim is not ExpertRule.claim


def expert_claim(
    rule: ExpertRule,
    on_gradient: bool,
    prior: Floats,
    restarts: Sequence[int],
    scored: Scored,
    asked: Questions,
) -> Claim | None:
    if not makes_claim(rule):
        return None
    bounds = split(scored.bounds, scored.rounds, restarts)
    trace = ExpertTrace.empty(len(bounds) - 1, prior, asked.switches)
    trace = trace.extended(*regrets_of(scored, on_gradient), bounds)
    late = scored.heard[:-1] > np.arange(1, len(scored.outcomes))
    late[bounds[1:-1] - 1] = False
    claim = claim_on_trace(rule, trace, int(late.sum()), _rows_with_absence(scored))
    if claim is None:
        return None
    comparator = claim.comparator
    if comparator == "best_expert":
        if restarts and set(asked.segments) <= set(restarts):
            comparator = "best_per_segment"
        elif on_gradient and np.all(scored.losses.kind != ITSELF):
            comparator = "best_convex"  # on the tangents, no mix beats the best expert
    return replace(claim, comparator=comparator, rounding=_rounding(scored))


def claim_on_trace(rule: ExpertRule, trace: ExpertTrace, late: float, short: float) -> Claim | None:
    """So many rows were forecast `late`, and so many were `short` of an expert."""
    claim = rule.claim(trace)
    counted = _never("no delay", late), _never("every expert present", short)
    return claim and replace(
        claim, assumptions=[*claim.assumptions, *underflow(trace.largest_regret), *counted]
    )


def member_claim(
    prior: Floats, members: Floats, scored: Scored, with_median: bool = True
) -> tuple[Claim, float]:
    """`members` holds their forecasts on the scored rows."""
    losses = row_losses(scored, members)
    plain = row_losses(scored, mean_and_median(scored.experts))[:, : 1 + with_median]
    starts: Ints = np.unique(scored.bounds)[:-1]
    totals = MemberTotals.of(losses, starts, scored.heard)
    claim, least = claim_on_members(prior, totals, np.add.reduceat(plain, starts))
    return replace(claim, rounding=_rounding(scored)), least


def claim_on_members(prior: Floats, totals: MemberTotals, plain: Floats) -> tuple[Claim, float]:
    """The top-level combiner's claim, and the loss of each series' best member.

    The plain mean and median, which lose `plain`, count as members. The first two members are the
    mean under the prior and the median, both of the tame experts, so the bound adds the most that
    either lost beyond its plain version. Over classes there is only the mean.
    """
    best = np.minimum(totals.losses.min(axis=1), plain.min(axis=1))
    screening = (totals.losses[:, : plain.shape[1]] - plain).max(axis=1, initial=0).sum()
    bound = top_bound(prior, totals.squares, totals.overlaps, totals.widest) + screening
    formula = "(1 + C / c) (½ √(c Σ s² + (2c + 8 + 8C) Σ s o) + S) + screening"
    return Claim(formula, bound, member_assumptions(totals), "best_member"), float(best.sum())


def with_best_member(audit: Audit, least: float) -> Audit:
    """`least` is the summed loss of each series' best member."""
    best = Comparator(least, audit.loss - least)
    return replace(audit, comparators=audit.comparators | {"best_member": best})


def member_assumptions(totals: MemberTotals) -> list[Assumption]:
    waiting = int(totals.longest_wait.max())
    wait = f"allowed for: at most {waiting:,} row{'s' * (waiting != 1)} before an outcome is known"
    return [
        measured("loss range", totals.widest.max(), "a row's members differ by at most"),
        Assumption("delay", True, wait, waiting),
        *underflow(totals.widest),
    ]


def both_claims(first: Claim, second: Claim) -> Claim:
    """One rule's claim about two sets of series together: the bounds add up."""
    every = [*first.assumptions, *second.assumptions]
    rows = {name: sum(one.found or 0 for one in every if one.name == name) for name in _COUNTED}
    checked = [
        _never(one.name, rows[one.name]) if one.name in rows else one for one in worst(every)
    ]
    tangents = first.on_tangents, second.on_tangents
    return Claim(
        first.formula,
        first.bound + second.bound,
        checked,
        # Every comparator that a rule over experts names is at least as good as the best expert.
        first.comparator if first.comparator == second.comparator else "best_expert",
        sharper=None if first.sharper is None else first.sharper + (second.sharper or 0),
        rounding=first.rounding + second.rounding,
        on_tangents=None if None in tangents else sum(filter(None, tangents)),
        corrections=first.corrections + second.corrections,
    )


def _rounding(scored: Scored) -> float:
    """How far the loss moves when the forecasts change in their last digits.

    A slack in proportion to the loss is not enough, since an exact forecast loses nothing.
    """
    forecasts = scored.forecasts[:, None]
    moved = row_losses(scored, forecasts * (1 - FORECAST_ROUNDING))
    return float(np.abs(moved - row_losses(scored, forecasts.copy())).sum())


def _rows_with_absence(scored: Scored) -> int:
    absent = np.isnan(scored.experts)
    return int(absent.any(axis=1).sum()) if absent.any() else 0


def _never(name: str, rows: float) -> Assumption:
    count = int(rows)
    detail = f"{count:,} row{'s' * (count != 1)} {_COUNTED[name]}"
    return Assumption(name, count == 0, detail, count)
