"""Which kinds of row a row belongs to: a cell for each of its traits and columns of context."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hannan.arrays import LARGEST, Floats, Ints
from hannan.compiling import inline, part, saved
from hannan.losses.forecast import difference

TRAITS = 3  # the forecast's level, the experts' spread, and the latest error

_BINS = 7
_WIDTH = 0.701  # standard deviations; no round ratio falls on an edge, for rounding to decide
_BUILT_IN = 1 + TRAITS * _BINS  # the first cell holds every row


@part
@saved("keys", "moments")
class Cells(NamedTuple):
    """A number falls in one of a few bins. A category gets its own cell while there is room."""

    starts: Ints  # where each column's cells begin, and where the last one's end
    keys: Floats  # each cell's category; 0 while it has none
    moments: Floats  # (columns, 3) of each column's numbers
    found: Ints  # scratch
    size: Ints  # (1,) scratch

    def locate_traits(self, traits: Floats) -> None:
        """With `locate_context`, put the row's `size` cells in `found`. Traits are standardised."""
        for j in range(TRAITS):
            self.found[1 + j] = 1 + j * _BINS + _bin(traits[j])

    def locate_context(self, context: Floats) -> None:
        count = 1 + TRAITS
        for column in range(len(self.moments)):
            place = self.place_of(column, context[column])
            self.found[count] = self.starts[column] + place
            count += int(place >= 0)
        self.size[0] = count

    def place_of(self, column: int, value: float) -> int:
        """Among the column's own cells; -1 if the value is missing or has none."""
        if value <= LARGEST:
            return _bin(standardised(self.moments[column], value))
        keys = self.keys[self.starts[column] : self.starts[column + 1]]
        for place in range(0 if math.isnan(value) else len(keys)):
            if keys[place] == value or keys[place] == 0:
                return place
        return -1

    def enrol(self, context: Floats) -> None:
        for column in range(len(self.moments)):
            value, place = context[column], self.place_of(column, context[column])
            if value <= LARGEST:
                add_to_moments(self.moments[column], value)
            elif place >= 0:
                self.keys[self.starts[column] + place] = value


@inline
def add_to_moments(moments: Floats, value: float) -> None:
    """They are the count, the mean, and the sum of squared deviations."""
    gap = difference(value, moments[1])
    moments[0] += 1
    moments[1] += gap / moments[0]
    moments[2] += gap * gap * (1 - 1 / moments[0])


@inline
def standardised(moments: Floats, value: float) -> float:
    if moments[0] == 0:
        return 0.0
    return difference(value, moments[1]) / max(math.sqrt(moments[2] / moments[0]), 1e-200)


@inline
def _bin(deviations: float) -> int:
    return int(min(max(deviations / _WIDTH + _BINS / 2, 0.0), _BINS - 1.0))


def cells(rooms: Sequence[int]) -> Cells:
    """`rooms` gives each column's most categories. One that holds numbers needs at least 7."""
    starts = np.cumsum([_BUILT_IN, *rooms])
    found = np.zeros(1 + TRAITS + len(rooms), dtype=np.int64)
    return Cells(starts, np.zeros(starts[-1]), np.zeros((len(rooms), 3)), found, found[:1].copy())
