"""Several ways to weigh the experts, and a learner over them."""

import math
from typing import Any, NamedTuple

import numpy as np

from hannan.arrays import Floats, Ints
from hannan.compiling import at, copy, inline, part, saved, stack
from hannan.learners.kalman import kalman
from hannan.learners.mlewa import MLEWA, mlewa
from hannan.losses.forecast import ForecastLoss, difference
from hannan.reductions.error_scale import ErrorScale
from hannan.reductions.mixture import Mixture, mixture

# A ridge takes time and memory in the square of its experts. Past this many, the ridges retire.
MOST_RIDGE_EXPERTS = 128

_AVERAGES = 2  # the mean and the median come first among the members


class ScaledFeedback(NamedTuple):
    """An outcome, and how much to make of it."""

    outcome: float
    unit: float  # the series' typical error, which is the ridges' constant feature
    scale: ErrorScale
    importance: float  # the factor on this row's losses
    noise: float  # the variance of its error, as the ridges should take it


@part
@saved("mixtures", "ridges", "combiner", "places", "placed")
class Ensemble(NamedTuple):
    """Its cache holds the members' forecasts, and then its own."""

    mixtures: Any  # a stack of ML-EWA
    memories: Floats
    ridges: Any  # a stack; they regress the mean's error on a constant and on deviations from it
    combiner: Mixture
    places: Ints  # each expert's place among the ridges' features; 0 until it is seen
    placed: Ints  # (1,)
    deviations: Floats  # scratch

    def cache_size(self) -> int:
        return len(self.combiner.prior) + 1

    def propose(
        self, row: Floats, mean: float, median: float, unit: float, within: Any, cache: Floats
    ) -> float:
        cache[0], cache[1] = mean, median
        for j in range(len(self.memories)):
            cache[_AVERAGES + j] = at(self.mixtures, j).predict(row, cache[:0])
        features, first = (
            self.deviations[: self.deviate(row, mean, unit)],
            _AVERAGES + len(self.memories),
        )
        for j in range(len(self.ridges.memory)):
            cache[first + j] = clip(mean + at(self.ridges, j).estimate(features), within)
        members = len(self.combiner.prior)
        cache[members] = self.combiner.predict(cache[:members], cache[:0])
        return cache[members]

    def review(self, row: Floats, mean: float, feedback: ScaledFeedback, cache: Floats) -> None:
        """The members try the row again, but the combiner judges what they said at the time."""
        outcome, members = feedback.outcome, len(self.combiner.prior)
        for j in range(len(self.memories)):
            learner = at(self.mixtures, j)
            learner.study(row, learner.predict(row, cache[:0]), outcome, feedback.importance)
        judge(self.combiner, cache[:members], cache[members], feedback)
        self.place_experts(row)
        features = self.deviations[: self.deviate(row, mean, feedback.unit)]
        for j in range(len(self.ridges.memory)):
            ridge = at(self.ridges, j)
            error = feedback.scale.surprise(mean + ridge.estimate(features), outcome)
            ridge.correct(features, error, feedback.noise)

    def place_experts(self, row: Floats) -> None:
        for k in range(len(row) if self.placed[0] < len(row) else 0):
            if self.places[k] == 0 and not math.isnan(row[k]):
                self.placed[0] += 1
                self.places[k] = self.placed[0]

    def age(self) -> None:
        for j in range(len(self.memories)):
            at(self.mixtures, j).rule.forget(self.memories[j])
        for j in range(len(self.ridges.memory)):
            at(self.ridges, j).drift(self.features())

    def features(self) -> int:
        return self.placed[0] + 1 if self.placed[0] < len(self.deviations) else 0

    def deviate(self, row: Floats, mean: float, unit: float) -> int:
        """Fill in the ridges' features, and count them."""
        self.deviations[0] = unit
        for k in range(len(row) if self.features() else 0):
            if self.places[k]:
                self.deviations[self.places[k]] = difference(row[k], mean)
        return self.features()

    def credit(self, row: Floats, share: float, weights: Floats) -> tuple[float, float]:
        """Add `share` of the latest proposal's weights. Returns the mean's and the median's."""
        trust, first = self.combiner.scores, _AVERAGES + len(self.memories)
        for j in range(len(self.memories)):
            for k in range(len(row)):
                weights[k] += share * trust[_AVERAGES + j] * self.mixtures.scores[j, k]
        on_mean = trust[0]
        for j in range(len(self.ridges.memory)):
            on_mean += trust[first + j]
            for k in range(len(row) if self.features() else 0):
                if self.places[k] and not math.isnan(row[k]):
                    weight = trust[first + j] * self.ridges.coefficients[j, self.places[k]]
                    weights[k] += share * weight
                    on_mean -= weight
        return share * on_mean, share * trust[1]


@inline
def clip(value: float, within: tuple[float, float]) -> float:
    return min(max(value, within[0]), within[1])


@inline
def judge(combiner: Mixture, members: Floats, forecast: float, feedback: ScaledFeedback) -> None:
    """Its members are always there, so it need not weigh them again to learn."""
    copy(combiner.present, combiner.prior)
    combiner.study(members, forecast, feedback.outcome, feedback.importance)


def cautious_combiner(loss: ForecastLoss, members: int, boldness: float) -> Mixture:
    """`mlewa` at a share of its rate: the members are close, and their average is hard to beat."""
    combiner = mixture(MLEWA(), loss, np.ones(members), on_gradient=True)
    return combiner._replace(rule=mlewa(members, boldness))


def ensemble(
    loss: ForecastLoss,
    prior: Floats,
    mixtures: list[tuple[bool, float]],
    ridges: list[tuple[float, float]],
    boldness: float,
) -> Ensemble:
    """A mixture is (on gradient, memory), and a ridge is (memory, prior variance)."""
    room = 1 + (min(len(prior), MOST_RIDGE_EXPERTS) if ridges else 0)
    filters = [kalman(room, *settings) for settings in ridges or [(1.0, 1.0)]]
    members = _AVERAGES + len(mixtures) + len(ridges)
    return Ensemble(
        mixtures=stack([mixture(MLEWA(), loss, prior, gradient) for gradient, _ in mixtures]),
        memories=np.array([memory for _, memory in mixtures]),
        ridges=stack(filters, slice(len(ridges))),
        combiner=cautious_combiner(loss, members, boldness),
        places=np.zeros(len(prior), dtype=np.int64),
        placed=np.zeros(1, dtype=np.int64),
        deviations=np.zeros(room),
    )
