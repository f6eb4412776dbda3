"""A time on one of the scales of `times`, as a reader would write it."""

from datetime import timedelta
from typing import Any, NamedTuple

import numpy as np


class Moment(NamedTuple):
    place: float  # which compares between a scale and a finer one
    text: str


def moment_of(ticks: Any, clock: str) -> Moment:
    """
    >>> moment_of(86_400_000_000, "dates").text, moment_of(5_400_000_000, "zoned dates").text
    ('1970-01-02', '1970-01-01 01:30 UTC')
    """
    whole = int(ticks)
    if "dates" in clock:
        unit: Any = "ns" if "nanoseconds" in clock else "us"
        text = str(np.datetime_as_string(np.datetime64(whole, unit), unit="auto")).replace("T", " ")
        if "zoned" in clock:
            text += " UTC" if " " in text else " 00:00 UTC"
        return Moment(whole if unit == "ns" else 1000 * whole, text)
    if clock == "durations":
        return Moment(whole, str(timedelta(microseconds=whole)))
    if clock == "numbers":
        value = float(np.sign(whole) * np.int64(abs(whole)).view(np.float64))
        return Moment(value, str(value).removesuffix(".0"))
    return Moment(whole, str(whole))
