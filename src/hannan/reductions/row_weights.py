"""Models of labels on rows that end with their weight."""

from typing import Any, NamedTuple

from hannan.arrays import Floats
from hannan.compiling import part
from hannan.reductions.supervised import teach


@part
class OnWeighted(NamedTuple):
    reader: Any  # an `OnDense` or an `OnSparse`

    def predict(self, row: Floats, cache: Floats) -> float:
        return self.reader.predict(row[:-1], cache)

    def learn(self, row: Floats, forecast: float, outcome: float, cache: Floats) -> None:
        model, features = self.reader.model, self.reader.features_in(row[:-1])
        if row[-1] > 0:
            teach(model, features, outcome, row[-1], cache, model.has_moved_on(cache))

    def emit(self, row: Floats, output: Floats) -> None:
        self.reader.emit(row[:-1], output)


@part
class WithWeights(NamedTuple):
    bank: Any

    def pick(self, series: int) -> OnWeighted:
        return OnWeighted(self.bank.pick(series))
