"""The probability simplex."""

import math
from typing import NamedTuple

import numpy as np

from hannan.arrays import Flags, Floats
from hannan.compiling import inline, larger, part, saved
from hannan.errors import require_count
from hannan.sets.base import CompiledSet


@inline
def project_on_simplex(point: Floats, total: float) -> None:
    """Lower every coordinate by one threshold and cut at 0, so that they add up to `total`.

    The threshold is the root of a convex, piecewise linear function. Newton's method reaches it
    from below in a few passes, with no sorting.
    """
    top = -math.inf
    for i in range(len(point)):
        top = larger(top, point[i])
    threshold, previous = -total, len(point) + 1  # measured from the top, to keep precision
    while True:
        excess, count = -total, 0
        for i in range(len(point)):
            if point[i] - top > threshold:
                excess += point[i] - top
                count += 1
        if count >= previous or count == 0:
            break
        threshold, previous = excess / count, count
    for i in range(len(point)):
        point[i] = larger(point[i] - top - threshold, 0.0)


@part
@saved("allowed")
class SimplexProjector(NamedTuple):
    allowed: Flags  # the other coordinates are held at 0

    def confine(self, point: Floats) -> None:
        for i in range(len(point)):
            if not self.allowed[i]:
                point[i] = -math.inf
        project_on_simplex(point, 1.0)


class Simplex(CompiledSet):
    """Weights that are not negative and add up to 1.

    >>> Simplex(3).project([1, 0.5, -2])
    array([0.75, 0.25, 0.  ])
    """

    def __init__(self, dimension: int) -> None:
        require_count("the dimension", dimension)
        self.dimension, self.diameter = dimension, math.sqrt(2) if dimension > 1 else 0.0

    def __repr__(self) -> str:
        return f"Simplex({self.dimension})"

    def lowest(self, direction: Floats) -> Floats:
        return (np.arange(self.dimension) == direction.argmin()).astype(float)

    @property
    def centre(self) -> Floats:
        return np.full(self.dimension, 1 / self.dimension)

    def projector(self) -> SimplexProjector:
        return SimplexProjector(np.ones(self.dimension, dtype=bool))
