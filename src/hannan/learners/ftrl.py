"""Follow the regularised leader."""

import math
from dataclasses import KW_ONLY, dataclass
from typing import Any, NamedTuple

import numpy as np

from hannan.arrays import Floats
from hannan.compiling import dot, larger, part
from hannan.errors import require_positive
from hannan.learners.base import Learner, first_point, require_bounded
from hannan.learners.claims import Claim, Trace
from hannan.learners.ogd import constant_step_claim
from hannan.sets.base import ConvexSet


@part
class FTRLState(NamedTuple):
    domain: Any
    step: float
    tuned: bool
    origin: Floats
    total: Floats  # of the gradients
    squares: Floats  # (1,)

    def decide(self, point: Floats) -> None:
        step = self.step / math.sqrt(larger(self.squares[0], 1e-300)) if self.tuned else self.step
        for i in range(len(point)):
            point[i] = self.origin[i] - step * self.total[i]
        self.domain.confine(point)

    def update(self, gradient: Floats) -> None:
        self.squares[0] += dot(gradient, gradient)
        for i in range(len(gradient)):
            self.total[i] += gradient[i]


@dataclass(frozen=True)
class FTRL(Learner):
    """Play the point that minimises (past gradients) · w + |w - start|² / (2 * step).

    With no step it is D / (2 sqrt(the sum of squared gradients)). With entropy in place of the
    squared distance, this rule is `EG`.
    """

    domain: ConvexSet
    step: float | None = None
    _: KW_ONLY
    start_at: Any = None

    def __post_init__(self) -> None:
        require_positive(step=self.step)
        if self.step is None:
            require_bounded(self)

    def start(self, dimension: int) -> FTRLState:
        step, tuned = float(self.step or self.domain.diameter / 2), self.step is None
        origin, total = first_point(self.domain, self.start_at), np.zeros(dimension)
        return FTRLState(self.domain.projector(), step, tuned, origin, total, np.zeros(1))

    def claim(self, trace: Trace) -> Claim:
        longest, assumptions = trace.gradient_limit(None)
        assumptions.append(trace.bounded())
        if self.step is not None:
            return constant_step_claim(trace, self.step, longest, assumptions)
        bound = 2.3 * self.domain.diameter * math.sqrt((trace.norms**2).sum())
        return Claim("2.3 D √(Σ |g|²)", bound, assumptions)
