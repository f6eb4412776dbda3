"""The horizontal axis that all of a run's series share."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hannan.arrays import Floats, Ints
from hannan.tables.steps import DAY

_FIRST_DAY, _LAST_DAY = -719_000, 2_932_000  # Matplotlib knows only the years 1 to 9999
_UNITS = {"days": DAY, "hours": DAY / 24, "seconds": 1e6}


@dataclass(frozen=True)
class Clock:
    """A step is one distinct time, or without times one round number."""

    places: Floats  # of each step, rising; dates count days since 1970, as in Matplotlib
    label: str
    has_dates: bool = False

    def __len__(self) -> int:
        return len(self.places)

    @cached_property
    def pace(self) -> float:
        """The usual distance between steps."""
        return float(np.median(np.diff(self.places))) if len(self) > 1 else 1.0

    @cached_property
    def spells(self) -> Ints:
        """For each step, how many long pauses came before it. No line is drawn across one."""
        longest = max(4 * self.pace, np.ptp(self.places) / 40)
        return np.append(0, np.cumsum(np.diff(self.places) > longest))

    @cached_property
    def lengths(self) -> Floats:
        """How long each step lasts: until the next one, unless a pause comes first."""
        until_next = np.where(np.diff(self.spells), self.pace, np.diff(self.places))
        return np.append(until_next, self.pace)


def read_clock(ticks: Ints, scale: str, label: str) -> tuple[Clock, Ints]:
    """The clock of times on one of the scales of `tables.times`, and each row's step on it."""
    distinct, steps = np.unique(ticks, return_inverse=True)
    if "dates" in scale:
        days = distinct / (DAY * 1000 if "nanoseconds" in scale else DAY)
        if not _FIRST_DAY < days[0] - np.ptp(days) <= days[-1] + np.ptp(days) < _LAST_DAY:
            return Clock(1970 + days / 365.2425, f"{label} (year)"), steps
        return Clock(days, label + " (UTC)" * ("zoned" in scale), has_dates=True), steps
    if scale == "durations":
        unit = next((name for name in _UNITS if np.ptp(distinct) > 2 * _UNITS[name]), "seconds")
        return Clock(distinct / _UNITS[unit], f"{label} ({unit})"), steps
    if scale == "numbers":
        return Clock(np.sign(distinct) * np.abs(distinct).view(np.float64), label), steps
    return Clock(distinct.astype(float), label), steps
