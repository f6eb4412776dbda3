"""Losses on labels: a number, one of two classes, or one of several."""

import math
from typing import NamedTuple

from hannan.arrays import Floats
from hannan.compiling import exp, larger, part
from hannan.errors import InputError
from hannan.losses.forecast import LOG, ForecastLoss, forecast_loss

NAMES = ("square", "absolute", "pinball", "logistic")

_SUREST = 35.0  # the largest score or lead in score, which keeps probabilities off 0 and 1


@part
class LabelLoss(NamedTuple):
    """A model has one output for a number or for two classes, and otherwise one to a class.

    A class is its position among the classes. With two, the output is the second's probability.
    """

    loss: ForecastLoss

    def classifies(self) -> bool:
        return self.loss.kind == LOG

    def link(self, scores: Floats) -> None:
        """Turn linear scores into predictions, in place."""
        if not self.classifies():
            return
        if len(scores) == 1:
            scores[0] = 1 / (1 + exp(min(max(-scores[0], -_SUREST), _SUREST)))
            return
        top, total = -math.inf, 0.0
        for c in range(len(scores)):
            top = larger(top, scores[c])
        for c in range(len(scores)):
            scores[c] = exp(larger(scores[c] - top, -_SUREST))
            total += scores[c]
        for c in range(len(scores)):
            scores[c] /= total

    def cost(self, predictions: Floats, label: float) -> float:
        if len(predictions) > 1:
            return -math.log(predictions[int(label)])
        if self.classifies():
            return -math.log(predictions[0] if label else 1 - predictions[0])
        return self.loss.value(predictions[0], label)

    def pull(self, predictions: Floats, output: int, label: float) -> float:
        """Minus the loss's slope in this output's score; for square loss, half of that."""
        if self.loss.is_kinked():
            return -self.loss.slope(predictions[0], label)
        return (label if len(predictions) == 1 else 1.0 * (label == output)) - predictions[output]

    def headline(self, predictions: Floats) -> float:
        """The one output, or else the likeliest class."""
        best = 0
        for c in range(1, len(predictions)):
            best = c if predictions[c] > predictions[best] else best
        return predictions[0] if len(predictions) == 1 else float(best)


def label_loss(name: str | None, level: float | None = None) -> LabelLoss:
    name = name and str(name).lower()
    if name is not None and name not in NAMES:
        raise InputError(f"unknown loss {name!r}; choose from {', '.join(NAMES)}")
    return LabelLoss(forecast_loss("log" if name == "logistic" else name, level))


def outputs_for(classes: int) -> int:
    return classes if classes > 2 else 1
