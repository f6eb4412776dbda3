"""A fit to all rows: Fixed Share over a constant, a first-order and some Newton models."""

import math
from typing import Any, NamedTuple

import numpy as np

from hannan.arrays import Floats
from hannan.compiling import clear, copy, larger, part, saved
from hannan.learners.base import Feedback
from hannan.learners.hedge import HedgeState, exponential_weights
from hannan.learners.linear.diagonal import CENTRE, Diagonal, diagonal
from hannan.learners.linear.label_range import LabelRange, label_range
from hannan.learners.linear.newton import Newton, newton
from hannan.learners.linear.opening import Opening, opening
from hannan.losses.forecast import difference
from hannan.losses.label import LabelLoss

CONSTANT, DIAGONAL, NEWTON = range(3)
ROUNDS, REFITTED, ERROR, SQUARED_ERROR = range(4)

# In rows at the ends of a feature's range: next to no penalty, a light one and a heavy one.
_PENALTIES = [0.01, 1.0, 100.0]
_DIAGONAL_PENALTY = 8.0  # in rows of a feature's typical size
_BOLDNESS = 0.3  # members are judged on batches of rows, among which one wild label can decide
_REFIT_AFTER = 1 / 32  # of the rounds so far: regret rises by about as much, and solving is cheap
_OUTLIER = 20.0  # in typical errors
_PATIENCE = 4.0  # in typical losses: how far behind the constant a batch of rows may fall


@part
@saved(
    "constant",
    "diagonal",
    "newton",
    "opening",
    "labels",
    "top",
    "prior",
    "weights",
    "gains",
    "totals",
    "excess",
)
class LinearEnsemble(NamedTuple):
    loss: LabelLoss
    constant: Floats  # the running prediction of a model without features
    diagonal: Diagonal
    newton: Newton
    opening: Opening
    labels: LabelRange
    top: HedgeState
    prior: Floats  # 0 for the Newton models once they retire
    weights: Floats
    gains: Floats  # minus each member's loss since the latest refit
    totals: Floats
    excess: Floats  # (1,) the rows' summed weights, less their count
    scores: Floats  # scratch: (members, outputs)
    members: Floats  # scratch: their predictions
    predictions: Floats  # scratch

    def infer(self, row: Any) -> float:
        self.diagonal.score(row, self.scores[DIAGONAL])
        self.newton.score_each(row, self.scores[NEWTON:])
        copy(self.members[CONSTANT], self.constant)
        for j in range(DIAGONAL, len(self.weights)):
            if self.loss.classifies():
                copy(self.members[j], self.scores[j])
                self.loss.link(self.members[j])
            else:
                self.members[j, 0] = self.labels.rein(self.scores[j, 0], self.constant[0])
        for c in range(len(self.predictions)):
            total = 0.0
            for j in range(len(self.weights)):
                total += self.weights[j] * self.members[j, c]
            self.predictions[c] = total
        return self.loss.headline(self.predictions)

    def fit_row(self, row: Any, label: float, weight: float) -> None:
        """Learn a label that has been `tempered`."""
        for j in range(len(self.gains)):
            self.gains[j] -= weight * self.loss.cost(self.members[j], label)
        self.totals[ROUNDS] += 1
        self.excess[0] += weight - 1
        rounds, unit = self.totals[ROUNDS], self.usual_curvature()
        mass = larger(rounds + self.excess[0], weight)
        self.diagonal.survey(row)
        grew = self.newton.frame.admit(row)
        if grew:
            self.newton.frame.gather(row)
        self.newton.frame.tally()

        # The Newton models take each loss's quadratic around their joint score.
        joint, trust = self.scores[CONSTANT], 0.0
        for j in range(NEWTON, len(self.weights)):
            trust += self.weights[j] + 1e-100
        for c in range(len(joint)):
            joint[c] = 0.0
            for j in range(NEWTON, len(self.weights)):
                joint[c] += (self.weights[j] + 1e-100) / trust * self.scores[j, c]
        copy(self.predictions, joint)
        self.loss.link(self.predictions)
        # A member learns from its own error, even if it was reined in.
        first_order = self.members[DIAGONAL] if self.loss.classifies() else self.scores[DIAGONAL]
        for c in range(len(joint)):
            pull, curvature = self.quadratic(self.predictions, c, label, unit)
            self.newton.add_quadratic(c, joint[c], weight * pull, weight * curvature)
            pull, curvature = self.quadratic(first_order, c, label, unit)
            self.diagonal.step(row, c, weight * pull, weight * curvature, unit)
            pull = weight * self.loss.pull(self.members[CONSTANT], c, label)
            if self.loss.loss.is_kinked():
                slowing = math.sqrt(rounds * math.sqrt(rounds))  # much faster than a power
                self.constant[c] += pull / (unit * slowing) * (rounds / mass)
            else:
                self.constant[c] += pull / (mass + self.loss.classifies())
        if rounds == 1 and not self.loss.classifies():  # exactly, however high the labels' level
            self.constant[0] = self.diagonal.intercepts[0, 0] = label
        retired = grew and self.newton.frame.width() == 0
        is_due = rounds >= self.totals[REFITTED] * (1 + _REFIT_AFTER)
        if retired or is_due or self.trails_constant():
            self.reweigh(unit)
        if not self.loss.classifies() and self.opening.ends_spoilt(label):
            self.unlearn()

    def trails_constant(self) -> bool:
        """Whether the weights have become too costly to keep until the next refit is due."""
        typical = 1.0 if self.loss.classifies() else self.totals[SQUARED_ERROR]
        if self.loss.loss.is_kinked():  # ERROR fades too fast between rare labels
            typical = math.sqrt(typical)
        behind = 0.0
        for j in range(DIAGONAL, len(self.gains)):
            behind += self.weights[j] * (self.gains[CONSTANT] - self.gains[j])
        return behind > _PATIENCE * typical > 0

    def unlearn(self) -> None:
        self.diagonal.unlearn()
        self.newton.unlearn()
        top = self.top
        for array in top.rounds, top.leak, top.rate, top.gap, top.lead, top.seen:
            clear(array)
        for array in self.constant, self.gains, self.totals, self.excess:
            clear(array)
        top.weigh(self.prior, self.weights)
        level = self.opening.median()  # for the forecasts that come before the next label
        self.constant[0] = self.diagonal.intercepts[0, 0] = level
        for j in range(len(self.newton.coefficients)):
            self.newton.coefficients[j, 0, 0] = level

    def tempered(self, label: float) -> float:
        """Track the errors' size, and cap a wild label."""
        if self.loss.classifies():
            return label
        width = self.labels.width()
        self.labels.take(label)
        if self.totals[ROUNDS] == 0:
            self.totals[ERROR] = abs(label)
            return label
        if self.totals[ROUNDS] >= 3:
            # With no error yet, the labels' first move only sets the scale for their second.
            squared = self.totals[SQUARED_ERROR]
            label = self.capped(label, _OUTLIER * (math.sqrt(squared) if squared > 0 else width))
        error, pace = label - self.predictions[0], 1 / min(self.totals[ROUNDS], 1000.0)
        squared = difference(label, self.predictions[0]) ** 2
        self.totals[SQUARED_ERROR] += pace * (squared - self.totals[SQUARED_ERROR])
        self.totals[ERROR] += larger(pace, 0.05) * (abs(error) - self.totals[ERROR])
        return label

    def capped(self, label: float, limit: float) -> float:
        """Within a limit of some member, so that a wild forecast cannot make a label look wild."""
        if abs(label - self.predictions[0]) <= limit:
            return label
        least = most = self.constant[0]
        for j in range(DIAGONAL, len(self.prior)):
            if self.prior[j] > 0:
                least, most = min(least, self.scores[j, 0]), max(most, self.scores[j, 0])
        return min(max(label, least - limit), most + limit)

    def usual_curvature(self) -> float:
        if not self.loss.loss.is_kinked():
            return 0.25 if self.loss.classifies() else 1.0
        below, above = self.loss.loss.kink(1.0)
        return -below * above / (above - below) / larger(self.totals[ERROR], 1e-100)

    def quadratic(
        self, predictions: Floats, c: int, label: float, unit: float
    ) -> tuple[float, float]:
        """The loss's pull and curvature in one output."""
        pull = self.loss.pull(predictions, c, label)
        if self.loss.classifies():  # the floor limits the step after a confident mistake
            return pull, larger(predictions[c] * (1 - predictions[c]), abs(pull) / 4)
        if not self.loss.loss.is_kinked():
            return pull, 1.0
        # The quadratic whose minimum is at the label, unless that is within a usual error.
        distance = larger(abs(label - predictions[c]), self.totals[ERROR])
        return (pull, abs(pull) / distance) if distance > 0 else (0.0, 0.0)

    def reweigh(self, unit: float) -> None:
        # Quadratics taken around early, poor scores fade. Those of square loss are exact.
        exact = not (self.loss.classifies() or self.loss.loss.is_kinked())
        kept = math.sqrt(larger(self.totals[REFITTED], 1.0) / self.totals[ROUNDS])
        self.newton.refit(1.0 if exact else kept, unit)
        self.totals[REFITTED] = self.totals[ROUNDS]
        for j in range(len(self.gains) - 1, -1, -1):
            self.gains[j] = difference(self.gains[j], self.gains[0])
            if j >= NEWTON and self.newton.frame.width() == 0:
                self.prior[j] = self.gains[j] = 0.0
        self.top.weigh(self.prior, self.weights)
        self.top.observe(Feedback(self.prior, self.weights, self.gains, 0.0))
        self.top.weigh(self.prior, self.weights)
        for j in range(len(self.gains)):
            self.gains[j] = 0.0

    def _batch_model(self) -> tuple[Floats, Floats, Floats]:
        """The members' weighted average; and the value that stands for a missing feature."""
        first, second = self.diagonal._batch_model(), self.newton._batch_model()
        constant = self.constant
        if self.loss.classifies():
            constant = np.log(constant / (1 - constant) if len(constant) == 1 else constant)
        coefficients, intercepts = (
            self.weights[DIAGONAL] * one + np.tensordot(self.weights[NEWTON:], others, 1)
            for one, others in zip(first, second, strict=True)
        )
        fills = self.diagonal.records[:, CENTRE].copy()
        return coefficients, intercepts + self.weights[CONSTANT] * constant, fills

    def _admit_class(self, known: int) -> None:
        """Make the constant a distribution again, after growing from this many classes."""
        if known == 2:
            self.constant[1] = 1 - self.constant[0]
        self.constant[known:] = 0.5 / (self.totals[ROUNDS] + 1)
        self.constant[:] /= self.constant.sum()


def linear_ensemble(loss: LabelLoss, features: int, outputs: int) -> LinearEnsemble:
    members = NEWTON + len(_PENALTIES)
    return LinearEnsemble(
        loss=loss,
        constant=np.full(outputs, 1 / max(outputs, 2) if loss.classifies() else 0.0),
        diagonal=diagonal(features, outputs, _DIAGONAL_PENALTY),
        newton=newton(features, outputs, _PENALTIES),
        opening=opening(),
        labels=label_range(),
        top=exponential_weights(members, None, share=None, boldness=_BOLDNESS),
        prior=np.ones(members),
        weights=np.full(members, 1 / members),
        gains=np.zeros(members),
        totals=np.zeros(4),
        excess=np.zeros(1),
        scores=np.zeros((members, outputs)),
        members=np.zeros((members, outputs)),
        predictions=np.zeros(outputs),
    )
