"""What each category or bin of the user's context adds to a forecast."""

import math
from typing import NamedTuple

import numpy as np

from hannan.arrays import Floats
from hannan.compiling import exp, part, saved
from hannan.reductions.auto.cells import Cells

# The odds against a cell having any offset are long: a few columns make many cells, and rows that
# err together can look like an effect.
_ODDS_AGAINST = 100.0
_VARIANCE = 0.5  # of an offset that is there


@part
@saved("sums", "precisions")
class Offsets(NamedTuple):
    """In typical errors. Most context does nothing, and some, like a holiday, does much.

    No normal prior suits both. This one is a spike at 0 and a wide slab, so an offset stays near 0
    until it stands out from the noise, and is then taken almost in full.
    """

    first: int  # the first cell of the user's context
    sums: Floats  # of the offsets that would have been right, weighted by their precisions
    precisions: Floats

    def offset_in(self, cells: Cells) -> float:
        total = 0.0
        for cell in cells.found[: cells.size[0]]:
            total += self.offset_of(cell) if cell >= self.first else 0.0
        return total

    def offset_of(self, cell: int) -> float:
        """The posterior mean."""
        narrowing = 1 + _VARIANCE * self.precisions[cell]
        if_any = _VARIANCE * self.sums[cell] / narrowing
        odds = _ODDS_AGAINST * math.sqrt(narrowing) * exp(-if_any * self.sums[cell] / 2)
        return if_any / (1 + odds)

    def refit_in(self, cells: Cells, unit: float, error: float, noise: float) -> None:
        """Learn from a row that was forecast with this typical error, and missed by `error`."""
        for cell in cells.found[: cells.size[0]]:
            if cell >= self.first and noise > 1e-280:
                self.sums[cell] += unit * (unit * self.offset_of(cell) + error) / noise
                self.precisions[cell] += unit * unit / noise


def offsets(cells: int, first: int) -> Offsets:
    return Offsets(first, *np.zeros((2, cells)))
