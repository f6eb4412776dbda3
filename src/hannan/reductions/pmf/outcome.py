"""How the driver, which takes one row to a step, runs outcomes with any number of classes."""

from typing import Any, NamedTuple

from hannan.arrays import Floats
from hannan.compiling import copy, part

# The rows of a sheet: two of scratch, the forecast as it was issued, and then each member's.
LATEST, SPARE, ISSUED, MEMBERS = range(4)


class ClassRows(NamedTuple):
    """One outcome's share of the arrays that have an entry for every class of every outcome."""

    experts: Floats  # (classes, experts)
    sheet: Floats  # (pmfs, classes)


@part
class OnClasses(NamedTuple):
    """The driver's row says where the classes start and stop, and its outcome which happened."""

    model: Any
    experts: Floats
    sheet: Floats

    def predict(self, row: Floats, cache: Floats) -> float:
        return self.model.predict(self.classes(row), cache)

    def learn(self, row: Floats, forecast: float, outcome: float, cache: Floats) -> None:
        self.model.learn(self.classes(row), forecast, outcome, cache)

    def emit(self, row: Floats, weights: Floats) -> None:
        """The driver may predict a row again to learn from it, but it emits only once."""
        classes = self.classes(row)
        copy(classes.sheet[ISSUED], classes.sheet[LATEST])
        if len(weights):
            self.model.emit(classes, weights)

    def classes(self, row: Floats) -> ClassRows:
        start, stop = int(row[0]), int(row[1])
        return ClassRows(self.experts[start:stop], self.sheet[:, start:stop])


@part
class WithClasses(NamedTuple):
    """A bank of models, and the classes that the driver's rows point into."""

    bank: Any
    experts: Floats
    sheet: Floats

    def pick(self, series: int) -> OnClasses:
        return OnClasses(self.bank.pick(series), self.experts, self.sheet)
