"""A model of labels as something that the driver can run, on dense rows or on sparse ones."""

import math
from typing import Any, NamedTuple, Protocol

from hannan.arrays import LARGEST, Floats
from hannan.compiling import part, saved
from hannan.learners.linear.features import Dense, Sparse


class Model(Protocol):
    """`train` and `outputs` always follow `infer` on the same row."""

    def infer(self, row: Any) -> float: ...

    def train(self, row: Any, label: float) -> None: ...

    def outputs(self, predictions: Floats) -> None: ...


@part
@saved("model")
class OnDense(NamedTuple):
    model: Model

    def predict(self, row: Floats, cache: Floats) -> float:
        return self.model.infer(Dense(row))

    def learn(self, row: Floats, forecast: float, outcome: float, cache: Floats) -> None:
        self.model.train(Dense(row), outcome)

    def emit(self, row: Floats, output: Floats) -> None:
        self.model.outputs(output)


@part
@saved("model")
class OnSparse(NamedTuple):
    """The driver's row is where the features start and stop in these arrays."""

    model: Model
    values: Floats
    columns: Any

    def predict(self, row: Floats, cache: Floats) -> float:
        features, huge = self.between(row), False
        for i in range(len(features.values)):
            huge |= abs(features.values[i]) > LARGEST
        return math.inf if huge else self.model.infer(features)

    def learn(self, row: Floats, forecast: float, outcome: float, cache: Floats) -> None:
        self.model.train(self.between(row), outcome)

    def emit(self, row: Floats, output: Floats) -> None:
        self.model.outputs(output)

    def between(self, row: Floats) -> Sparse:
        start, stop = int(row[0]), int(row[1])
        return Sparse(self.values[start:stop], self.columns[start:stop])
