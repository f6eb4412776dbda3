"""Density estimation by running means: play the parameters that fit the samples so far.

A gradient is the model's mean of phi minus phi(x), so it gives the sample's statistic away.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from hannan.arrays import Floats
from hannan.compiling import copy, part
from hannan.learners.base import Decider, Learner, first_point
from hannan.learners.claims import Claim, Trace
from hannan.losses.families import Family
from hannan.losses.likelihood import Fitter, GaussianModel
from hannan.losses.sequence import Evaluator


@part
class RunningMeanState(NamedTuple):
    model: Evaluator
    fitter: Fitter
    point: Floats
    sums: Floats  # of phi; this and `rounds` start from the family's prior
    rounds: Floats  # (1,)
    zeros: Floats
    mean: Floats  # scratch

    def decide(self, point: Floats) -> None:
        copy(point, self.point)

    def update(self, gradient: Floats) -> None:
        self.model.evaluate(self.point, self.zeros, self.mean)  # the model's mean of phi
        self.rounds[0] += 1
        for i in range(len(gradient)):
            self.sums[i] += self.mean[i] - gradient[i]
            self.mean[i] = self.sums[i] / self.rounds[0]
        self.fitter.most_likely(self.mean, self.point)


@part
class RunningVarianceState(NamedTuple):
    """For a Gaussian. A pseudo-sample would have a place and a scale, which data need not share."""

    fitter: Fitter
    point: Floats
    row: Floats  # the mean and the variance that `point` stands for
    squares: Floats  # (1,) the sum of squared deviations from the mean
    rounds: Floats  # (1,)

    def decide(self, point: Floats) -> None:
        copy(point, self.point)

    def update(self, gradient: Floats) -> None:
        self.rounds[0] += 1
        n, error = self.rounds[0], gradient[0]
        self.row[0] -= error / n
        self.squares[0] += error * error * (n - 1) / n
        size, spread = self.row[0] ** 2, self.squares[0] / n
        if n > 3 and spread > 1e-28 * size:  # less is rounding among equal samples
            self.row[1] = spread * (n + 1) / (n - 3)  # the multiple with the least expected loss
        else:
            self.row[1] = (1 + size + spread) / n  # too wide costs far less than too narrow
        self.fitter.most_likely(self.row, self.point)


@dataclass
class RunningMean(Learner):
    """For the `DensityLosses` of this family only. docs/proofs.md proves the bound."""

    family: Family

    def __post_init__(self) -> None:
        self.domain = self.family.domain

    def start(self, dimension: int) -> Decider:
        domain = self.family.domain
        model = self.family.model(domain.projector())
        if isinstance(model, GaussianModel):
            standard = np.array([0, -0.5]), np.array([0.0, 1.0])
            return RunningVarianceState(model, *standard, np.zeros(1), np.zeros(1))
        (each, count), (zeros, mean) = self.family.prior, np.zeros((2, dimension))
        point, prior = first_point(domain, zeros), (np.full(dimension, each), np.full(1, count))
        return RunningMeanState(model, self.fitter(model), point, *prior, zeros, mean)

    def fitter(self, model: Any) -> Fitter:
        return model

    def claim(self, trace: Trace) -> Claim | None:
        if (k := self.family.outcomes) is None:
            return None
        bound = np.log1p((k - 1) / (2 * np.arange(trace.rounds) + 1)).sum()
        return Claim("Σ ln((2t + k) / (2t + 1)) over 0 ≤ t < T", float(bound))
