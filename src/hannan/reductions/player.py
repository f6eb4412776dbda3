"""A learner and a kind of loss, as something that the driver can run."""

from typing import NamedTuple

from hannan.arrays import Floats
from hannan.compiling import copy, part
from hannan.learners.base import Decider
from hannan.losses.sequence import Evaluator


@part
class Player(NamedTuple):
    """A row describes one round's loss. The learner decides before the row is looked at."""

    learner: Decider
    loss: Evaluator
    point: Floats  # scratch
    gradient: Floats  # scratch

    def predict(self, row: Floats, cache: Floats) -> float:
        self.learner.decide(self.point)
        return self.loss.evaluate(self.point, row, self.gradient)

    def learn(self, row: Floats, forecast: float, outcome: float, cache: Floats) -> None:
        self.learner.update(self.gradient)

    def emit(self, row: Floats, output: Floats) -> None:
        """Record the point, and then the gradient."""
        copy(output[: len(self.point)], self.point)
        copy(output[len(self.point) :], self.gradient)
