"""Least squares, one row at a time."""

import math
from typing import NamedTuple

import numpy as np

from hannan.arrays import Floats
from hannan.compiling import dot, part, saved

# Equal columns leave ever smaller rounding errors, and below this their squares underflow.
_NEGLIGIBLE = 1e-150


@part
@saved("factor", "rotated_targets")
class LeastSquares(NamedTuple):
    """A QR factorisation kept by rotations, which stays accurate where an inverse would drift.

    The problem is to minimise ½ |R x - z|², with R the factor and z the rotated targets. Vectors
    that are shorter than the factor use its leading block.
    """

    factor: Floats  # upper triangular
    rotated_targets: Floats

    def absorb(self, features: Floats, target: float) -> None:
        """Add one row. `features` is overwritten."""
        for i in range(len(features)):
            if abs(features[i]) < _NEGLIGIBLE:
                continue
            line = self.factor[i]
            length = math.sqrt(line[i] ** 2 + features[i] ** 2)
            cosine, sine = line[i] / length, features[i] / length
            kept, new = line[i:], features[i:]
            for j in range(len(new)):
                kept[j], new[j] = cosine * kept[j] + sine * new[j], cosine * new[j] - sine * kept[j]
            rotated = self.rotated_targets[i]
            self.rotated_targets[i] = cosine * rotated + sine * target
            target = cosine * target - sine * rotated

    def solve(self, solution: Floats) -> None:
        """Write the best coefficients, with 0 for a feature that has always been 0."""
        for i in range(len(solution) - 1, -1, -1):
            line, later = self.factor[i][i + 1 :], solution[i + 1 :]
            rest = self.rotated_targets[i]
            for j in range(len(later)):
                rest -= line[j] * later[j]
            solution[i] = rest / self.factor[i, i] if self.factor[i, i] > 0 else 0.0

    def solve_transposed(self, vector: Floats) -> None:
        """Replace `vector` by the w for which R'w = vector."""
        for i in range(len(vector)):
            solved = vector[i] / self.factor[i, i]
            line, later = self.factor[i][i + 1 :], vector[i + 1 :]
            for j in range(len(later)):
                later[j] -= solved * line[j]
            vector[i] = solved

    def differentiate(self, point: Floats, gradient: Floats) -> None:
        """Write R'(R point - z)."""
        gradient[:] = 0.0
        for i in range(len(point)):
            line, later = self.factor[i][i:], gradient[i:]
            residual = dot(line, point[i:]) - self.rotated_targets[i]
            for j in range(len(later)):
                later[j] += residual * line[j]

    def recentre(self, point: Floats) -> None:
        """Change the targets so that `point` is the solution."""
        for i in range(len(point)):
            self.rotated_targets[i] = dot(self.factor[i][i:], point[i:])

    def forget_rows(self, features: int) -> None:
        """Start an empty problem in the leading block."""
        for i in range(features):
            self.factor[i][:features] = 0.0
            self.rotated_targets[i] = 0.0


def least_squares(features: int, penalty: float = 0.0) -> LeastSquares:
    return LeastSquares(math.sqrt(penalty) * np.eye(features), np.zeros(features))
