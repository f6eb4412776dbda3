"""Ridge-regularised Newton learners that share one Hessian and differ in their penalty."""

import math
from typing import Any, NamedTuple

import numpy as np

from hannan.arrays import Floats
from hannan.compiling import clear, dot, inline, part, saved
from hannan.learners.linear.frame import Frame, frame

# A row takes time in the square of the features. Past this many, these learners retire.
_WIDEST = 256


@part
@saved("frame", "hessians", "moments", "coefficients")
class Newton(NamedTuple):
    """Each row adds a quadratic model of its loss. The learners minimise the sum, plus a penalty.

    The penalty is set anew from each feature's range whenever they are solved, so that no early
    guess at a scale lasts. A range, unlike a variance, does not leave a rare feature unchecked.
    """

    penalties: Floats
    frame: Frame
    hessians: Floats  # (outputs, room, room), in the lower triangle
    moments: Floats  # (outputs, room)
    coefficients: Floats  # (learners, outputs, room)
    factor: Floats  # scratch

    def score_each(self, row: Any, scores: Floats) -> None:
        self.frame.gather(row)
        packed = self.frame.packed[: self.frame.width()]
        for j in range(len(scores)):
            for c in range(scores.shape[1]):
                scores[j, c] = dot(packed, self.coefficients[j, c])

    def add_quadratic(self, output: int, score: float, pull: float, curvature: float) -> None:
        packed, hessian = self.frame.packed[: self.frame.width()], self.hessians[output]
        for p in range(len(packed)):
            if packed[p] != 0:
                self.moments[output, p] += packed[p] * (curvature * score + pull)
                weight, line = curvature * packed[p], hessian[p]
                for q in range(min(p | 7, len(packed) - 1) + 1):  # whole vectors are faster
                    line[q] += weight * packed[q]

    def refit(self, kept: float, unit: float) -> None:
        """Solve anew, first scaling the past by `kept`. Penalties are in curvatures of `unit`."""
        width = self.frame.width()
        for p in range(1, width):
            if self.frame.is_spoilt(p):
                self.frame.restart(p)
                self.erase(p)
        for c in range(len(self.moments) if width else 0):
            for p in range(width):
                self.moments[c, p] *= kept
                for q in range(width):
                    self.hessians[c, p, q] *= kept
            for j in range(len(self.penalties)):
                for p in range(width):
                    for q in range(p + 1):
                        self.factor[p, q] = self.hessians[c, p, q]
                    size = self.frame.span(p) ** 2 if p else 0.0
                    self.factor[p, p] += self.penalties[j] * unit * size
                _solve(self.factor, self.moments[c], self.coefficients[j, c][:width])

    def erase(self, place: int) -> None:
        for c in range(len(self.moments)):
            self.moments[c, place] = 0.0
            for q in range(self.frame.width()):
                self.hessians[c, place, q] = self.hessians[c, q, place] = 0.0

    def unlearn(self) -> None:
        """Forget the labels, but not what is known of the features."""
        clear(self.hessians)
        clear(self.moments)
        clear(self.coefficients)

    def _batch_model(self) -> tuple[Floats, Floats]:
        """Each learner's coefficients and intercepts, in the features' own terms."""
        places = self.frame.places
        coefficients = np.where(places > 0, self.coefficients[:, :, places.clip(0)], 0.0)
        return coefficients, -self.coefficients @ self.frame.origin


@inline
def _solve(matrix: Floats, target: Floats, solution: Floats) -> None:
    """By Cholesky, in place in the lower triangle. A direction with no weight gets 0."""
    for p in range(len(solution)):
        line = matrix[p]
        for q in range(p):
            line[q] = (line[q] - dot(line[:q], matrix[q])) * matrix[q, q]
        rest = line[p] - dot(line[:p], line)
        line[p] = 1 / math.sqrt(rest) if rest > 1e-14 * line[p] > 0 else 0.0  # kept inverted
        solution[p] = (target[p] - dot(line[:p], solution)) * line[p]
    for p in range(len(solution) - 1, -1, -1):
        solution[p] *= matrix[p, p]
        for q in range(p):
            solution[q] -= matrix[p, q] * solution[p]


def newton(features: int, outputs: int, penalties: list[float]) -> Newton:
    room = 1 + min(features, _WIDEST)
    return Newton(
        penalties=np.array(penalties),
        frame=frame(features, room),
        hessians=np.zeros((outputs, room, room)),
        moments=np.zeros((outputs, room)),
        coefficients=np.zeros((len(penalties), outputs, room)),
        factor=np.zeros((room, room)),
    )
