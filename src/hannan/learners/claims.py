"""What a rule promises, and the record of a run that the promise is evaluated on.

docs/proofs.md proves each bound. A claim reads the record and never the learner's own state, so
the audit can catch a learner that does not do what its proof assumes.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from hannan.arrays import Floats, Ints
from hannan.compiling import entry, larger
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
    on_tangents: float | None = None  # the regret that the proof bounds, if above the comparator's
    corrections: float = 0.0  # what the issued forecasts lost beyond those of the learner's replay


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
    size = float(max(gradients.max(initial=0), -gradients.min(initial=0)))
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

    def during(self, start: int, stop: int, fixed: str) -> Trace:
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


# The columns of `ExpertTrace.totals`, and the layers of `ExpertTrace.by_expert`.
_ROUNDS, _SQUARED_SPREADS, _WIDEST, _LONGEST_GRADIENT, _LARGEST_REGRET = range(5)
_REGRETS, _SQUARES, _POTENTIAL = range(3)


@dataclass(frozen=True)
class ExpertTrace:
    """A run over experts who are all present, as each series' running totals.

    A round's spread is its largest loss minus its smallest. Bounds add up over the series.
    """

    totals: Floats  # (series, 5)
    by_expert: Floats  # (series, 3, experts)
    prior: Floats  # adds up to 1
    switches: int = 0  # allowed to the switching comparator

    @classmethod
    def empty(cls, series: int, prior: Floats, switches: int = 0) -> ExpertTrace:
        totals, by_expert = np.zeros((series, 5)), np.zeros((series, 3, len(prior)))
        return cls(totals, by_expert, prior / prior.sum(), switches)

    def extended(self, regrets: Floats, paid: Floats, bounds: Ints) -> ExpertTrace:
        """With more rounds, as in `Feedback`. Those of series s are bounds[s]:bounds[s + 1]."""
        totals, by_expert = self.totals.copy(), self.by_expert.copy()
        _add_rounds(regrets, paid, bounds, totals, by_expert)
        return replace(self, totals=totals, by_expert=by_expert)

    def started(self) -> ExpertTrace:
        """The series that have a round, which are those that a claim can be about."""
        some = self.rounds > 0
        return replace(self, totals=self.totals[some], by_expert=self.by_expert[some])

    @property
    def rounds(self) -> Floats:
        return self.totals[:, _ROUNDS]

    @property
    def squared_spreads(self) -> Floats:
        return self.totals[:, _SQUARED_SPREADS]

    @property
    def widest(self) -> Floats:
        return self.totals[:, _WIDEST]

    @property
    def longest_gradient(self) -> Floats:
        return self.totals[:, _LONGEST_GRADIENT]

    @property
    def largest_regret(self) -> Floats:
        """In size, in any one round."""
        return self.totals[:, _LARGEST_REGRET]

    @property
    def regrets(self) -> Floats:
        return self.by_expert[:, _REGRETS]

    @property
    def squared_regrets(self) -> Floats:
        return self.by_expert[:, _SQUARES]

    @property
    def potential(self) -> Floats:
        """ML-Poly's Φ: the squared regrets, each at the rate of its round."""
        return self.by_expert[:, _POTENTIAL] @ self.prior

    @property
    def surprise(self) -> float:
        """ln(1 / p) for the least prior weight p: ln K if the prior is even."""
        return -math.log(self.prior.min())

    def loss_range(self, declared: float | None = None) -> Assumption:
        widest = float(self.widest.max(initial=0))
        if declared is None:
            return measured("loss range", widest, "a round's losses differ by at most")
        return at_most("loss range", widest, declared)


@entry
def _add_rounds(
    regrets: Floats, paid: Floats, bounds: Ints, totals: Floats, by_expert: Floats
) -> None:
    for s in range(len(bounds) - 1):
        own, sums, squares = totals[s], by_expert[s, _REGRETS], by_expert[s, _SQUARES]
        potential = by_expert[s, _POTENTIAL]
        for t in range(bounds[s], bounds[s + 1]):
            row, most, gain, length = regrets[t], -math.inf, -math.inf, 0.0
            for k in range(len(row)):
                most, gain = larger(most, row[k]), larger(gain, -row[k])
                length += (paid[t] - row[k]) ** 2
            before = larger(own[_LARGEST_REGRET] ** 2, 1e-300)
            own[_ROUNDS] += 1
            own[_SQUARED_SPREADS] += (most + gain) ** 2
            own[_WIDEST] = larger(own[_WIDEST], most + gain)
            own[_LONGEST_GRADIENT] = larger(own[_LONGEST_GRADIENT], math.sqrt(length))
            own[_LARGEST_REGRET] = larger(own[_LARGEST_REGRET], larger(most, gain))
            largest = larger(own[_LARGEST_REGRET] ** 2, before)
            for k in range(len(row)):
                scale = before + squares[k] if sums[k] > 0 else largest + squares[k] + row[k] ** 2
                potential[k] += row[k] ** 2 / scale
                sums[k] += row[k]
                squares[k] += row[k] ** 2
