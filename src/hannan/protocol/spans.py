"""A schedule cut into spans of whole series, which can be worked on side by side."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from hannan.arrays import Ints
from hannan.protocol.schedule import Schedule


class Span(NamedTuple):
    series: slice
    steps: slice


def spans(schedule: Schedule, pools: Ints, most_series: int, most_steps: int) -> Iterator[Span]:
    """A span passes a limit only to finish a pool. `pools` is by series, and never falls."""
    count = len(pools)
    ends = np.bincount(schedule.series, minlength=count).cumsum()
    ends[-1], first, step = schedule.rows, 0, 0
    while first < count:
        last = min(first + most_series - 1, int(ends.searchsorted(step + most_steps)), count - 1)
        stop = int(pools.searchsorted(pools[max(last, first)], side="right"))
        yield Span(slice(first, stop), slice(step, int(ends[stop - 1])))
        first, step = stop, int(ends[stop - 1])
