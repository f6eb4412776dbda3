"""The features that a second-order model has met, packed together, shifted and kept in range."""

import math
from typing import Any, NamedTuple

import numpy as np

from hannan.arrays import Floats, Ints
from hannan.compiling import larger, part, saved

LEAST, NEXT_LEAST, NEXT_MOST, MOST = range(4)

_REACH = 3.0  # a value is clipped this many widths beyond its feature's range
_LOPSIDED = 100.0  # a range this many times its inner range comes from one wild value


@part
@saved("places", "counts", "origin", "sums", "since", "extremes")
class Frame(NamedTuple):
    """Place 0 is the constant. A feature gets the next place when it is first not 0."""

    places: Ints  # by feature: its place, or else minus the rows in which it was missing
    counts: Ints  # (2,) the places in use, which may exceed the room; the rounds
    origin: Floats  # from here on, by place. Values are kept less the origin, for precision
    sums: Floats
    since: Floats  # the round from which the sums run
    extremes: Floats  # (4, room)
    packed: Floats  # scratch: the row

    def width(self) -> int:
        """The places in use, or 0 once there has been no room."""
        return self.counts[0] if self.counts[0] <= len(self.packed) else 0

    def gather(self, row: Any) -> None:
        packed, least, most = self.packed[: self.width()], self.extremes[LEAST], self.extremes[MOST]
        for p in range(len(packed)):
            packed[p] = -self.origin[p]
        for i in range(len(row.values) if len(packed) else 0):
            place, value = self.places[row.column(i)], row.values[i]
            if place > 0 and math.isnan(value):
                packed[place] = self.sums[place] / larger(self.counts[1] - self.since[place], 1.0)
            elif place > 0:
                packed[place] = value - self.origin[place]
        for p in range(len(packed)):
            reach = _REACH * (most[p] - least[p])
            clipped = min(max(packed[p], least[p] - reach), most[p] + reach)
            packed[p] = clipped if reach > 0 else packed[p]

    def admit(self, row: Any) -> bool:
        """Give places to this row's new features, and say whether there were any."""
        before = self.counts[0]
        for i in range(len(row.values) if self.width() else 0):
            column, value = row.column(i), row.values[i]
            if self.places[column] > 0 or value == 0:
                continue
            if math.isnan(value):
                self.places[column] -= 1
                continue
            place, never_zero = self.counts[0], -self.places[column] == self.counts[1]
            self.counts[0] += 1
            if place < len(self.packed):
                self.places[column], self.origin[place] = place, value if never_zero else 0.0
                if never_zero:
                    self.since[place] = self.counts[1]
                    self.extremes[LEAST, place], self.extremes[MOST, place] = math.inf, -math.inf
        return self.counts[0] > before

    def tally(self) -> None:
        self.counts[1] += 1
        least, next_least = self.extremes[LEAST], self.extremes[NEXT_LEAST]
        next_most, most = self.extremes[NEXT_MOST], self.extremes[MOST]
        for p in range(self.width()):
            value = self.packed[p]
            self.sums[p] += value
            next_least[p] = min(next_least[p], max(value, least[p]))
            next_most[p] = max(next_most[p], min(value, most[p]))
            least[p], most[p] = min(least[p], value), max(most[p], value)

    def span(self, place: int) -> float:
        return self.extremes[MOST, place] - self.extremes[LEAST, place]

    def is_spoilt(self, place: int) -> bool:
        """Whether a wild value came before there was a range to clip it to."""
        inner = self.extremes[NEXT_MOST, place] - self.extremes[NEXT_LEAST, place]
        settled = self.counts[1] - self.since[place] >= 10
        return settled and self.span(place) > _LOPSIDED * inner > 0

    def restart(self, place: int) -> None:
        self.origin[place] += (
            self.extremes[NEXT_LEAST, place] + self.extremes[NEXT_MOST, place]
        ) / 2
        inner = (self.extremes[NEXT_MOST, place] - self.extremes[NEXT_LEAST, place]) / 2
        self.sums[place], self.since[place] = 0.0, self.counts[1]
        for end in range(4):
            self.extremes[end, place] = inner if end >= NEXT_MOST else -inner


def frame(features: int, room: int) -> Frame:
    origin, sums, since, packed = np.zeros((4, room))
    origin[0] = -1.0
    extremes = np.zeros((4, room))
    extremes[NEXT_LEAST], extremes[NEXT_MOST] = math.inf, -math.inf
    extremes[:, 0] = 1.0
    places = np.zeros(features, dtype=np.int64)
    return Frame(places, np.array([1, 0]), origin, sums, since, extremes, packed)
