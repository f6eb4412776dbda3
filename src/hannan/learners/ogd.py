"""Projected online gradient descent."""

import math
from dataclasses import KW_ONLY, dataclass
from typing import Any, NamedTuple

import numpy as np

from hannan.arrays import Floats
from hannan.compiling import copy, dot, larger, part, saved
from hannan.errors import InputError, require_positive
from hannan.learners.base import Learner, first_point, require_bounded
from hannan.learners.claims import Assumption, Claim, Trace, at_most
from hannan.sets.base import ConvexSet


@part
@saved("domain", "point", "rounds", "largest_gradient")
class OGDState(NamedTuple):
    """The step of round t is step / t^decay, over the largest gradient so far if `normalised`."""

    domain: Any
    step: float
    decay: float  # 0, 1/2 or 1
    normalised: bool
    point: Floats
    rounds: Floats  # (1,)
    largest_gradient: Floats  # (1,)

    def decide(self, point: Floats) -> None:
        copy(point, self.point)

    def update(self, gradient: Floats) -> None:
        self.rounds[0] += 1
        step = self.step
        if self.decay > 0:
            step /= self.rounds[0] if self.decay == 1 else math.sqrt(self.rounds[0])
        if self.normalised:
            length = math.sqrt(dot(gradient, gradient))
            self.largest_gradient[0] = larger(self.largest_gradient[0], length)
            step /= larger(self.largest_gradient[0], 1e-200)
        for i in range(len(gradient)):
            self.point[i] -= step * gradient[i]
        self.domain.confine(self.point)


def descent(domain: Any, point: Floats, step: float, decay: float, normalised: bool) -> OGDState:
    return OGDState(domain, float(step), float(decay), normalised, point, np.zeros(1), np.zeros(1))


def constant_step_bound(distance: Any, step: float, squared_gradients: Any) -> Any:
    return distance**2 / (2 * step) + step * squared_gradients / 2


def constant_step_claim(
    trace: Trace, step: float, longest: float, assumptions: list[Assumption]
) -> Claim:
    distance = np.linalg.norm(trace.points[0] - trace.best)
    bound = constant_step_bound(trace.domain.diameter, step, longest**2 * trace.rounds)
    sharper = constant_step_bound(distance, step, (trace.norms**2).sum())
    return Claim("D² / (2η) + η G² T / 2", bound, assumptions, sharper=sharper)


def shrinking_step_bound(distance: Any, reach: Any, longest: Any, rounds: Any) -> Any:
    """For the steps reach / (G sqrt t)."""
    return (distance**2 / (2 * reach) + reach) * longest * np.sqrt(rounds)


@dataclass(frozen=True)
class OGD(Learner):
    """The next point is the projection of point - step * gradient (Zinkevich, 2003).

    With D the diameter and G = `lipschitz`, a limit on the gradients' length, round t's step is:

    - `step`, if given;
    - D / (G sqrt T), given the `horizon` T and G;
    - 1 / (mu t), given the losses' `strong_convexity` mu;
    - otherwise D / (G sqrt t), where G is the longest gradient so far if it is not given.

    >>> import hannan
    >>> learner = OGD(hannan.Box([-1], [1]), step=0.5)
    >>> hannan.play(learner, hannan.LinearLosses([1, 1, 1, -1])).points.ravel()
    array([ 0. , -0.5, -1. , -1. ])
    """

    domain: ConvexSet
    step: float | None = None
    _: KW_ONLY
    lipschitz: float | None = None
    horizon: int | None = None
    strong_convexity: float | None = None
    start_at: Any = None

    def __post_init__(self) -> None:
        choices = {name: getattr(self, name) for name in ("step", "horizon", "strong_convexity")}
        require_positive(lipschitz=self.lipschitz, **choices)
        if sum(value is not None for value in choices.values()) > 1:
            raise InputError("give OGD only one of step, horizon and strong_convexity")
        if self.horizon and not self.lipschitz:
            raise InputError("a step for a known horizon needs lipschitz, the longest gradient")
        if not (self.step or self.strong_convexity):
            require_bounded(self)

    def start(self, dimension: int) -> OGDState:
        if self._constant_step:
            schedule = self._constant_step, 0.0, False
        elif self.strong_convexity:
            schedule = 1 / self.strong_convexity, 1.0, False
        else:
            schedule = self.domain.diameter / (self.lipschitz or 1), 0.5, self.lipschitz is None
        point = first_point(self.domain, self.start_at)
        return descent(self.domain.projector(), point, *schedule)

    def claim(self, trace: Trace) -> Claim:
        longest, assumptions = trace.gradient_limit(self.lipschitz)
        diameter, rounds = self.domain.diameter, trace.rounds
        if mu := self.strong_convexity:
            margin = mu / 2 * ((trace.points - trace.best) ** 2).sum(axis=1)
            assumptions.append(trace.curved("strongly convex losses", margin))
            bound = longest**2 * (1 + math.log(rounds)) / (2 * mu)
            return Claim("G² (1 + ln T) / (2μ)", bound, assumptions)
        assumptions.append(trace.bounded())
        if not (step := self._constant_step):
            return Claim("(3/2) D G √T", 1.5 * diameter * longest * math.sqrt(rounds), assumptions)
        if self.horizon:
            assumptions.append(at_most("horizon", rounds, self.horizon))
        return constant_step_claim(trace, step, longest, assumptions)

    @property
    def _constant_step(self) -> float | None:
        if self.horizon and self.lipschitz:
            return self.domain.diameter / (self.lipschitz * math.sqrt(self.horizon))
        return self.step
