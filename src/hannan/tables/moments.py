"""A time on one of the scales of `times`, as a date or a number again."""

from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple

import numpy as np

# In the ticks of dates, which are microseconds.
HOUR = 3_600_000_000
DAY = 24 * HOUR
MONTH = 2_629_746_000_000  # on average


class Moment(NamedTuple):
    place: float  # which compares between a scale and a finer one
    value: Any  # a date, a datetime, a timedelta or a number

    @property
    def text(self) -> str:
        return str(self.value).replace("+00:00", " UTC").removesuffix(".0")


def moment_of(ticks: Any, clock: str) -> Moment:
    """
    >>> moment_of(DAY, "dates").text, moment_of(5_400_000_000, "zoned dates").text
    ('1970-01-02', '1970-01-01 01:30:00 UTC')
    """
    whole = int(ticks)
    if "dates" in clock:
        nanoseconds = whole if "nanoseconds" in clock else 1000 * whole
        return Moment(nanoseconds, _date_of(nanoseconds, "zoned" in clock))
    if clock == "durations":
        return Moment(whole, timedelta(microseconds=whole))
    number = float(amounts_of(whole, clock)) if clock == "numbers" else whole
    return Moment(number, number)


def amounts_of(ticks: Any, clock: str) -> Any:
    """Floats whose differences are lengths of time. Dates are counted in days."""
    if clock == "numbers":
        return np.sign(ticks) * np.abs(ticks).view(np.float64)
    return ticks / (1000 * DAY if "nanoseconds" in clock else DAY if "dates" in clock else 1)


def _date_of(nanoseconds: int, is_zoned: bool) -> Any:
    exact = np.datetime64(nanoseconds // 1000, "us")
    if not isinstance(at := exact.item(), datetime):  # beyond the year 9999
        return exact
    if is_zoned:
        return at.replace(tzinfo=UTC)
    return at if nanoseconds % (1000 * DAY) else at.date()
