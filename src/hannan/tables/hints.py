"""Signs that a column of numbers is a time or a key, and so no forecast."""

import re
from functools import lru_cache

import numpy as np

from hannan.arrays import Floats
from hannan.tables.table import UNNAMED

INDEX_NAME = re.compile(rf"({UNNAMED}0(\.\d+)?|__index_level_\d+__|__null_dask_index__)?")

# Longest first.
_UNITS = {
    "year": "year|yr|fy|yyyy",
    "quarter": "quarter|qtr",
    "month": "month|year ?month|yyyymm",
    "week": "week|wk|year ?week",
    "day": "day|ds|cutoff|dt|(.+ )?date",
    "hour": "hour|hr",
    "minute": "minute",
    "period": "period|t|ts|step|round|time ?step|(.+ )?(datetime|timestamp)|time",
}
# Only these words may stand beside a unit: `last_week` and `day_ahead` are forecasts.
_TIME_NAMES = {
    unit: re.compile(
        rf"((fiscal|calendar|iso|target|forecast|issue|origin|valid|report) )?({names})s?"
        r"( (no|nr|num|number|id|index|key|start|end|ending|of (year|month)))?"
    )
    for unit, names in _UNITS.items()
}
_HORIZON_NAME = re.compile(r"(.+ )?horizon( .+)?|lead( ?time.*| \w+s)?|\w+s ahead")
_KEY_NAME = re.compile(
    r"(.+ )?(id|key|code|sku)|(store|shop|item|product|customer|account|series|group|category"
    r"|department|dept|region|zone|site|station|location|zip|fips|horizon|lead ?time|lead)"
    r"( ?(id|no|nr|nbr|num|number))?"
)
_NEVER_A_FORECAST = re.compile(r"ds|ts|(.+ )?(date|datetime|timestamp)")
_ROWS_AT_A_GLANCE = 1000
_FIRST_MONTH = 190001


@lru_cache(1024)
def unit_of(name: str) -> str | None:
    """The unit of time that a column's name gives, if any."""
    words = words_of(name)
    return next((unit for unit, form in _TIME_NAMES.items() if form.fullmatch(words)), None)


def time_unit(name: str) -> int:
    """Ranks names from the longest unit of time to the shortest; other names come last."""
    return [*_UNITS, None].index(unit_of(name))


def names_a_time(name: str) -> bool:
    return unit_of(name) is not None


def names_a_key(name: str) -> bool:
    return bool(_KEY_NAME.fullmatch(words_of(name)))


def names_a_horizon(name: str) -> bool:
    return bool(_HORIZON_NAME.fullmatch(words_of(name)))


def hints_at_time(name: str, values: Floats) -> bool:
    """Whether the column may be a time. `values` is all NaN for a column of text."""
    first = values[:_ROWS_AT_A_GLANCE]
    if not names_a_time(name) and (_has_fractions(first) or (np.abs(first) < _FIRST_MONTH).any()):
        return False
    known = values[np.isfinite(values)]
    if not names_a_time(name):
        return _are_days(known) or (_are_months(known) and bool(np.ptp(known)))
    if _are_whole(known) or _NEVER_A_FORECAST.fullmatch(words_of(name)):
        return True
    steps = np.diff(known)
    return len(known) > 2 and bool((steps > 0).any() != (steps < 0).any())


def are_plain_dates(name: str, values: Floats) -> bool:
    """20240131 under any name, 202401 under the name of a time, and 2024 as a year."""
    known = values[np.isfinite(values)]
    return (
        _are_days(known)
        or (names_a_time(name) and _are_months(known))
        or (time_unit(name) == 0 and are_years(known))
    )


def are_years(values: Floats) -> bool:
    return _are_between(values, 1900, 2100)


def words_of(name: str) -> str:
    """`storeID`, `Store_Id` and `store.id` alike."""
    return re.sub(r"[\s_.-]+|(?<=[a-z])(?=[A-Z])", " ", name).strip().casefold()


def _are_days(values: Floats) -> bool:
    return (
        _are_between(values, 19000101, 21001231)
        and _are_months(values // 100)
        and _are_between(values % 100, 1, 31)
    )


def _are_months(values: Floats) -> bool:
    return _are_between(values, _FIRST_MONTH, 210012) and _are_between(values % 100, 1, 12)


def _are_between(values: Floats, low: int, high: int) -> bool:
    return (
        len(values) > 0 and bool(low <= values.min() <= values.max() <= high) and _are_whole(values)
    )


def _has_fractions(values: Floats) -> bool:
    return bool((values > np.floor(values)).any())


def _are_whole(values: Floats) -> bool:
    return bool((values == np.floor(values)).all())
