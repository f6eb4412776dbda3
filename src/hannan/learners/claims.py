"""What a rule promises, and the record of a run that the promise is evaluated on.

docs/proofs.md proves each bound. A claim reads the record and never the learner's own state, so
the audit can catch a learner that does not do what its proof assumes.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hannan.arrays import Floats, Ints
from hannan.sets.base import ConvexSet

ROUNDING = 1e-9  # the relative slack that a check allows
LOSS_ROUNDING = 1e-12  # and the part of a loss's own size that it puts down to rounding
NO_LEAST_LOSS = "the search found no floor to the loss, or no point that reaches it"


@dataclass(frozen=True)
class Assumption:
    name: str
    holds: bool
    detail: str  # what was found in the data
    found: float | None = None  # the figure in it: a count of rows, or the largest of something


@dataclass(frozen=True)
class Claim:
    """Regret against `comparator` is at most `bound`, if the assumptions hold."""

    formula: str
    bound: float
    assumptions: Sequence[Assumption] = ()
    comparator: str = "best_fixed"  # a rule over experts says "best_expert" or "switching"
    sharper: float | None = None  # a smaller bound that uses more of what happened
    rounding: float = 0.0  # the regret that rounding in the run's own forecasts can explain


def at_most(name: str, found: float, limit: float) -> Assumption:
    holds = bool(found <= limit * (1 + ROUNDING))
    detail = f"{found:.6g}, where at most {limit:.6g} is assumed"
    return Assumption(name, holds, detail, float(found))


def measured(name: str, found: float, wording: str = "at most") -> Assumption:
    """No limit is assumed: the bound uses what was found."""
    return Assumption(name, True, f"{wording} {found:.6g}", float(found))


def worst(assumptions: Iterable[Assumption]) -> list[Assumption]:
    """Of those with one name: one that fails, if any does, and the one that found the most."""
    by_name: dict[str, list[Assumption]] = {}
    for assumption in assumptions:
        by_name.setdefault(assumption.name, []).append(assumption)
    return [max(same, key=lambda one: (not one.holds, one.found or 0)) for same in by_name.values()]


def underflow(gradients: Floats) -> list[Assumption]:
    """An unmet assumption if the numbers are so small that their squares round to 0."""
    size = float(max(gradients.max(), -gradients.min()))
    unmet = Assumption("numbers above 1e-140", False, f"{size:g}", size)
    return [unmet] if 0 < size < 1e-140 else []


@dataclass(frozen=True)
class Trace:
    """A run of online convex optimisation, beside the comparator's points on the same rounds."""

    domain: ConvexSet
    points: Floats  # (rounds, dimension)
    gradients: Floats
    values: Floats
    rival: Callable[[str], tuple[Floats, Floats]]  # a comparator's points and losses, by round
    switches: int = 0  # allowed to the switching comparator
    segments: Sequence[int] = ()  # where the best per segment picks anew

    @property
    def rounds(self) -> int:
        return len(self.values)

    @cached_property
    def norms(self) -> Floats:
        """The length of each round's gradient."""
        return np.sqrt(np.einsum("ij,ij->i", self.gradients, self.gradients))

    @cached_property
    def best(self) -> Floats:
        """The best fixed point."""
        return self.rival("best_fixed")[0][0]

    def during(self, start: int, stop: int, fixed: str) -> "Trace":
        """These rounds alone, with the comparator `fixed` standing as the best fixed point."""
        rounds = slice(start, stop)

        def rival(name: str) -> tuple[Floats, Floats]:
            points, values = self.rival(fixed if name == "best_fixed" else name)
            return points[rounds], values[rounds]

        record = self.points[rounds], self.gradients[rounds], self.values[rounds]
        return Trace(self.domain, *record, rival, self.switches)

    def attained(self) -> Assumption:
        exists = bool(self.rival("best_fixed")[1][0] > -math.inf)
        return Assumption("a best point exists", exists, "found" if exists else NO_LEAST_LOSS)

    def bounded(self) -> Assumption:
        diameter = self.domain.diameter
        apart = np.linalg.norm(self.points - self.best, axis=1).max()
        if apart > diameter * (1 + 1e-6) + LOSS_ROUNDING * np.abs(self.best).max():
            return at_most("diameter", apart, diameter)
        return Assumption("bounded set", diameter < math.inf, f"its diameter is {diameter:.6g}")

    def gradient_limit(self, declared: float | None) -> tuple[float, list[Assumption]]:
        """G: the declared limit, to be checked, or else the longest gradient of the run."""
        longest = float(self.norms.max())
        if declared is None:
            return longest, [measured("gradient norm", longest)]
        return declared, [at_most("gradient norm", longest, declared)]

    def curved(self, name: str, margin: Floats | float, rival: str = "best_fixed") -> Assumption:
        """Whether each loss, at the comparator, is at least `margin` above its tangent."""
        points, values = self.rival(rival)
        rise = (self.gradients * (points - self.points)).sum(axis=1)
        size = (np.abs(self.gradients) * (np.abs(points) + np.abs(self.points))).sum(axis=1)
        slack = LOSS_ROUNDING * (np.abs(values) + np.abs(self.values) + size)
        failed = np.flatnonzero(~(values - self.values - rise >= margin - slack))
        where = f"fails in round {failed[0] + 1}" if len(failed) else "seen in every round"
        return Assumption(name, len(failed) == 0, f"{where}, between the run and the comparator")


@dataclass(frozen=True)
class ExpertTrace:
    """A run over experts who are all present. Its bounds add up over the series."""

    regrets: Floats  # (rounds, experts), as in `Feedback`
    paid: Floats
    bounds: Ints  # series s is bounds[s]:bounds[s + 1], and none is empty
    prior: Floats  # adds up to 1
    switches: int  # allowed to the switching comparator

    @property
    def rounds(self) -> Ints:
        return np.diff(self.bounds)

    @cached_property
    def spreads(self) -> Floats:
        """Each round's largest loss minus its smallest."""
        return np.ptp(self.regrets, axis=1)

    @property
    def surprise(self) -> float:
        """ln(1 / p) for the least prior weight p: ln K if the prior is even."""
        return -math.log(self.prior.min())

    def loss_range(self, declared: float | None = None) -> Assumption:
        widest = float(self.spreads.max())
        if declared is None:
            return measured("loss range", widest, "a round's losses differ by at most")
        return at_most("loss range", widest, declared)

    def total(self, each_round: Floats) -> Floats:
        return np.add.reduceat(each_round, self.bounds[:-1])

    def largest(self, each_round: Floats) -> Floats:
        return np.maximum.reduceat(each_round, self.bounds[:-1])
