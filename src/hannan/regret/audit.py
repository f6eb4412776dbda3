"""What a run lost, against whom, and which guarantee held."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from hannan.arrays import later_rounds
from hannan.errors import require_count
from hannan.inference.ranking import Ranking
from hannan.inference.verdict import Verdict
from hannan.learners.claims import LOSS_ROUNDING, NO_LEAST_LOSS, ROUNDING, Assumption, Claim

DEFAULT_SWITCHES = 3


@dataclass(frozen=True)
class Questions:
    """What an audit is asked, beyond the comparators that need no options."""

    switches: int = DEFAULT_SWITCHES
    segments: Sequence[int] = ()  # the first round of each segment but the first; rounds from 1
    seed: int = 0

    def __post_init__(self) -> None:
        require_count("the number of switches", self.switches, least=0)
        require_count("the seed", self.seed, least=0)
        object.__setattr__(self, "segments", later_rounds(self.segments, "a segment's first round"))


@dataclass(frozen=True)
class Stretch:
    """Part of a path: from this round on, counting from 1, this expert or this point."""

    round: int
    expert: Any = None
    point: list[float] | None = None


@dataclass(frozen=True)
class Comparator:
    """A choice made in hindsight, separately for each series."""

    loss: float
    regret: float  # the run's loss minus this one; negative if the run did better
    gap: float | None = None  # if a solver found it: at most how far `loss` is above the optimum
    switches: int | None = None  # the most that it may make
    expert: Any = None  # from here on: the choice itself, given when there is one series
    weights: dict[Any, float] | None = None
    point: list[float] | None = None
    path: list[Stretch] | None = None


@dataclass(frozen=True)
class ExpertRecord:
    """One expert on the scored rows where it was present."""

    rows: int
    loss: float
    regret: float  # the run's loss on those rows minus the expert's


@dataclass(frozen=True)
class QuantileRecord:
    level: float
    rows: int
    loss: float
    coverage: float  # the share of outcomes at or below the forecast


@dataclass(frozen=True)
class IntervalRecord:
    level: float
    rows: int
    coverage: float
    mean_width: float
    score: float  # the mean of the width plus 2 / (1 - level) times the distance outside


@dataclass(frozen=True)
class SumsRecord:
    """The projection's promise, checked on each cross-section that has all its outcomes."""

    checked: int
    violations: int  # in which the forecasts did not add up, or the weighted square loss rose
    weighted_loss_before: float
    weighted_loss_after: float


@dataclass(frozen=True)
class ShuffleTest:
    """What switching gains over the best expert, in the real order and in random ones."""

    gain: float
    gain_by_chance: float  # the mean over the shuffles
    p_value: float
    shuffles: int
    seed: int


@dataclass(frozen=True)
class Guarantee:
    """`verdict` is "holds", "does not apply" or "none claimed"; with a fault, "violated"."""

    verdict: str
    comparator: str | None = None
    formula: str | None = None
    regret: float | None = None
    bound: float | None = None
    sharper: float | None = None  # a smaller bound that uses more of what happened
    assumptions: Sequence[Assumption] = ()
    informative: bool | None = None  # False if the bound is above a loss that caps regret anyway
    corrections: float | None = None  # the part of the bound that issued forecasts lost by them
    on_tangents: float | None = None  # at least the regret against any convex mix; also checked

    @property
    def unmet(self) -> list[Assumption]:
        return [assumption for assumption in self.assumptions if not assumption.holds]


def judge(
    claim: Claim | None, loss: float, comparators: dict[str, Comparator], magnitude: float
) -> Guarantee:
    """Hold a claim against the regret. `magnitude` sizes the rounding in the summed losses."""
    if claim is None:
        return Guarantee("none claimed")
    name, formula, checked = claim.comparator, claim.formula, claim.assumptions
    if all(assumption.holds for assumption in checked):
        checked = [*checked, *_beyond_checking(claim, comparators[name])]
    if not all(assumption.holds for assumption in checked):
        return Guarantee("does not apply", name, formula, assumptions=checked)
    excess = max(claim.corrections, 0.0)
    regret, bound = comparators[name].regret, float(claim.bound) + excess
    sharper = None if claim.sharper is None else min(float(claim.sharper) + excess, bound)
    tangents = None if claim.on_tangents is None else claim.on_tangents + claim.corrections
    slack = 4 * LOSS_ROUNDING * magnitude + claim.rounding
    limit = (bound if sharper is None else sharper) * (1 + ROUNDING) + slack
    verdict = "holds" if regret <= limit and (tangents is None or tangents <= limit) else "violated"
    # If not even a new choice in every round gets below 0, regret is at most the loss.
    trivial = bound > loss and comparators.get("best_per_round", comparators[name]).loss >= -slack
    found = Guarantee(verdict, name, formula, regret, bound, sharper, checked, not trivial)
    if excess > slack:
        found = replace(found, formula=f"{formula} + corrections", corrections=excess)
    return replace(found, on_tangents=tangents)


def _beyond_checking(claim: Claim, rival: Comparator) -> list[Assumption]:
    """A verdict either way needs both sides of the inequality to be known numbers."""
    if not math.isfinite(rival.regret + (rival.gap or 0)):
        return [Assumption("a best point exists", False, NO_LEAST_LOSS)]
    if not math.isfinite(claim.bound + (claim.sharper or 0)):
        return [Assumption("a finite bound", False, "its formula gives none for this run")]
    return []


def oracle_label(restarts: Sequence[int], last_round: int) -> str | None:
    rounds = ", ".join(str(start) for start in restarts if start <= last_round)
    return f"told to restart before round {rounds}" if rounds else None


@dataclass(frozen=True)
class Audit:
    """Losses are totals over the scored rows: those with an outcome and a forecast."""

    loss: float
    scored_rows: int
    comparators: dict[str, Comparator]
    guarantee: Guarantee
    shuffle_test: ShuffleTest | None = None
    oracle: str | None = None  # what the run was told that the past alone could not tell it
    experts: dict[Any, ExpertRecord] = field(default_factory=dict)
    quantiles: list[QuantileRecord] | None = None
    weighted_interval_score: float | None = None  # twice the mean pinball loss over several levels
    intervals: list[IntervalRecord] | None = None  # by rising level
    sums: SumsRecord | None = None
    targets: dict[str, Audit] | None = None  # each by itself, if a hub has several
    lifetime: Audit | None = None  # if the run went on from a state; the guarantee is then its
    verdict: Verdict | None = None  # an inference, which the rest is not
    ranking: Ranking | None = None  # all that a comparison finds

    @property
    def interval(self) -> IntervalRecord | None:
        """The only one, or the narrowest."""
        return self.intervals[0] if self.intervals else None

    @property
    def comparator(self) -> str:
        """What `regret` and `bound` are about: the guarantee's, or else the best fixed choice."""
        if self.lifetime:
            return self.lifetime.comparator
        fixed = "best_fixed" if "best_fixed" in self.comparators else "best_expert"
        named = self.guarantee.comparator
        return named if named and named in self.comparators else fixed

    @property
    def regret(self) -> float:
        return (self.lifetime or self).comparators[self.comparator].regret

    @property
    def bound(self) -> float | None:
        """The bound on `regret`, or None if no guarantee applies."""
        return self.guarantee.bound

    def __repr__(self) -> str:
        """Short, since a prompt or a notebook shows it. `to_dict` has everything."""
        bound = (
            "" if self.bound is None else f", {self.comparator} regret <= {_rounded(self.bound)}"
        )
        lines = [f"Audit of {self.scored_rows:,} scored rows, with a loss of {_rounded(self.loss)}"]
        lines += [f"{'comparators':<18}{'loss':>18}{'regret':>18}"]
        for name, each in self.comparators.items():
            lines += [f"  {name:<16}{_rounded(each.loss):>18}{_rounded(each.regret):>18}"]
        shown = "loss", "scored_rows", "comparators", "guarantee"
        more = [name for name, value in vars(self).items() if value and name not in shown]
        lines += [f"guarantee: {self.guarantee.verdict}{bound}"]
        return "\n".join(lines + [f"also: {', '.join(more)}"] * bool(more))

    def to_dict(self) -> dict[str, Any]:
        """Plain data for JSON, without the fields that do not apply. Infinity becomes None."""
        found = as_plain_data(self)
        return found | ({"interval": found["intervals"][0]} if self.intervals else {})


def _rounded(value: float) -> str:
    return f"{value:,.0f}" if 1e5 <= abs(value) < 1e13 else f"{value:,.6g}"


def as_plain_data(record: Any) -> dict[str, Any]:
    def plain(items: list[tuple[str, Any]]) -> dict[str, Any]:
        return {
            name: None if isinstance(value, float) and not math.isfinite(value) else value
            for name, value in items
            if value is not None
        }

    return asdict(record, dict_factory=plain)
