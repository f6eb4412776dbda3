"""A model of labels as something that the driver can run, on dense rows or on sparse ones."""

import math
from typing import Any, NamedTuple, Protocol

from hannan.arrays import LARGEST, Floats
from hannan.compiling import inline, part, saved
from hannan.learners.linear.features import Dense, Sparse


class Model(Protocol):
    """`write_cache`, `train` and `outputs` always follow `infer` on the same row."""

    def infer(self, row: Any) -> float: ...

    def write_cache(self, cache: Floats) -> None: ...

    def has_moved_on(self, cache: Floats) -> bool:
        """Whether it has inferred or learned anything since it wrote this cache."""

    def judge_members(self, cache: Floats, label: float, weight: float) -> None: ...

    def train(self, row: Any, label: float, weight: float) -> None: ...

    def outputs(self, predictions: Floats) -> None: ...


@inline
def ask(model: Model, row: Any, cache: Floats) -> float:
    answer = model.infer(row)
    model.write_cache(cache)
    return answer


@inline
def teach(
    model: Model, row: Any, label: float, weight: float, cache: Floats, is_stale: bool
) -> None:
    if is_stale:
        model.infer(row)
    model.judge_members(cache, label, weight)
    model.train(row, label, weight)


@part
@saved("model")
class OnDense(NamedTuple):
    model: Model

    def predict(self, row: Floats, cache: Floats) -> float:
        return ask(self.model, Dense(row), cache)

    def learn(self, row: Floats, forecast: float, outcome: float, cache: Floats) -> None:
        teach(self.model, Dense(row), outcome, 1.0, cache, self.model.has_moved_on(cache))

    def emit(self, row: Floats, output: Floats) -> None:
        self.model.outputs(output)

    def features_in(self, row: Floats) -> Dense:
        return Dense(row)


@part
@saved("model")
class OnSparse(NamedTuple):
    """The driver's row is where the features start and stop in these arrays."""

    model: Model
    values: Floats
    columns: Any

    def predict(self, row: Floats, cache: Floats) -> float:
        features, huge = self.features_in(row), False
        for i in range(len(features.values)):
            huge |= abs(features.values[i]) > LARGEST
        return math.inf if huge else ask(self.model, features, cache)

    def learn(self, row: Floats, forecast: float, outcome: float, cache: Floats) -> None:
        teach(
            self.model, self.features_in(row), outcome, 1.0, cache, self.model.has_moved_on(cache)
        )

    def emit(self, row: Floats, output: Floats) -> None:
        self.model.outputs(output)

    def features_in(self, row: Floats) -> Sparse:
        start, stop = int(row[0]), int(row[1])
        return Sparse(self.values[start:stop], self.columns[start:stop])


@part
class WithRows(NamedTuple):
    """Models of labels, whose features are the driver's rows."""

    bank: Any

    def pick(self, series: int) -> OnDense:
        return OnDense(self.bank.pick(series))
