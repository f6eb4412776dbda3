"""Dates and times written as text."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import date, datetime, timedelta
from functools import lru_cache

import polars as pl

from hannan.errors import CellError
from hannan.tables.clocks import (
    CLOCK,
    DAY_AND_CLOCK,
    ZONE,
    offsets,
    since_midnight,
    split_clock,
    stated_offsets,
)
from hannan.tables.notation import DATE_ORDERS

_UNTIL = r"(?:\s+(?:-|to)\s+|\s*[\u2013\u2014]\s*)"
_DIGITS_DAY = r"\d{1,4}[-/.]\d\d?[-/.]\d{1,4}"
# Each leaves a day, and then perhaps a clock and a zone.
_RESPELLINGS = {
    rf"(?i)^(\d{{4}}-\d\d-\d\d[T ]\d\d)(\s*{ZONE}|)$": "${1}:00${2}",
    r"^(\d{8}T\d\d)(\d\d)(\d\d)": "${1}:${2}:${3}",
    r"^(\d{8}T\d\d)(\d\d)": "${1}:${2}",
    rf"^({_DIGITS_DAY}) (?:UTC|[A-Z]{{1,3}}T)$": "${1}",
    rf"(?i)^([a-z ]+ \d\d?) ({CLOCK}(?: {ZONE})?) (\d{{4}})$": "${1} ${3} ${2}",  # as `date` prints
    # A range is its start, in the zone of its end if it has none of its own.
    rf"^[\[(]({_DIGITS_DAY}[^,]*), ?{_DIGITS_DAY}[^,]*[\])]$": "${1}",  # a pandas interval
    rf"(?i)^(.*?{CLOCK}\s*{ZONE})(?:{_UNTIL}|/).*{CLOCK}\s*{ZONE}?$": "${1}",
    rf"(?i)^(.*?{CLOCK})(?:(?:{_UNTIL}|/).*?|-{_DIGITS_DAY}[T ]){CLOCK}(\s*{ZONE}|)$": "${1}${2}",
    rf"^({_DIGITS_DAY})(?:{_UNTIL}|[-/]){_DIGITS_DAY}$": "${1}",
    rf"^([^:]*\d{{4}}[^:]*?){_UNTIL}[^:]*\d{{4}}[^:]*$": "${1}",
}
_TWO_YEARS = r"^(?:FY ?)?(\d{4}) ?[-/\u2013] ?(?:\d\d)?(\d\d)$"
MONTH_DOT_YEAR = r"^(0?[1-9]|1[0-2])\.(19|20)\d\d$"
_ISO_FORMATS = {
    r"^\d{4}-\d\d-\d\d$": "%Y-%m-%d",
    r"^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d$": "%Y-%m-%d %H:%M:%S",
    r"^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?$": "%Y-%m-%dT%H:%M:%S%.f",
}
# Of days whose parts `_parse_day` has joined with spaces.
_DAY_FORMATS = ("%Y %m %d", "%d %b %Y", "%b %d %Y", "%d %b %y", "%b %d %y", "%Y %b %d")
_MONTH_FORMATS = ("%Y %m", "%m %Y", "%b %Y", "%Y %b", "%Y m %m")
_ORDERED_FORMATS = {"day-first": ("%d %m %Y", "%d %m %y"), "month-first": ("%m %d %Y", "%m %d %y")}
_YEAR_LAST = r"^\d\d?([-/. ])\s*\d\d?[-/. ]\s*(\d\d|\d{4})\b"
_MONTH_AND_TWO_DIGITS = (
    r"(?i)^(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
    r"(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?[-/ ']+(\d\d)$"
)
_NO_MEANING = {"mon", "tue", "wed", "thu", "fri", "sat", "sun", "st", "nd", "rd", "th", "of"}
_LONGEST = 100
_CELLS_AT_A_GLANCE = 12
ACROSS = (
    "the dates run across the columns; transpose or unpivot the table, so that each date has a row "
    "and the outcome and each forecast a column"
)


@lru_cache(1024)
def looks_like_date(cell: str) -> bool:
    if len(cell) > _LONGEST or re.fullmatch(r"[-+]?\d*[.,]?\d*([eE][-+]?\d+)?|\D*", cell):
        return False
    if (years := re.match(_TWO_YEARS, cell)) and (int(years[1]) + 1) % 100 == int(years[2]):
        return True
    for pattern, kept in _RESPELLINGS.items():
        cell = re.sub(pattern, kept.replace("${", r"\g<").replace("}", ">"), cell)
    parts = re.match(DAY_AND_CLOCK, cell)
    return parts is not None and any(_parse_day(parts["day"], order) for order in DATE_ORDERS)


def run_across(labels: Sequence[str]) -> bool:
    """Whether a header is mostly dates or years, as if each column were a time."""
    last = labels[-_CELLS_AT_A_GLANCE:]
    dated = sum(bool(re.fullmatch(r"(19|20)\d\d", each)) or looks_like_date(each) for each in last)
    return dated > 1 and 2 * dated >= len(last)


def dotted_months(cells: pl.Series, is_time: bool = False) -> pl.Series | None:
    """01.2020 as January 2020, if the whole column is so.

    1.2020 may be an exchange rate, so without a leading zero it must be known as a time or run by
    months. So must floats, which is what other programs make of such a column.
    """
    if cells.dtype.is_float():
        if len(cells) and cells[0] is not None and not 1 < cells[0] < 13:
            return None
        sample = cells.head(_CELLS_AT_A_GLANCE).drop_nulls().to_list()
        fits = sample and all(re.match(MONTH_DOT_YEAR, f"{x:.4f}") for x in sample)
        if not (fits and (cells.round(4) == cells).all()):
            return None
        cells, is_time = cells.cast(pl.Decimal(scale=4), strict=False).cast(pl.String), False
    if not (cells.count() and cells.str.contains(MONTH_DOT_YEAR).all()):
        return None
    months = ("01." + cells.str.zfill(7)).str.to_date("%d.%m.%Y").alias(cells.name)
    plain = is_time or cells.str.starts_with("0").any()
    return months if plain or (months.n_unique() > 2 and _runs_by_months(months)) else None


def find_date_order(columns: Iterable[pl.Series]) -> str | None:
    """Whether the day or the month comes first in dates such as 01/02/2024, if any cell tells."""
    for text in columns:
        for day in text.str.extract(_YEAR_LAST, 0).drop_nulls().unique(maintain_order=True):
            if re.fullmatch(r"\d\d-\d\d-\d\d", day):
                continue  # the year may as well be first
            fits = [order for order in DATE_ORDERS if _parse_day(day, order)]
            if len(fits) == 1:
                return fits[0]
            if "." in day:
                return "day-first"  # no country puts the month first with dots
    return None


def parse_iso(text: pl.Series) -> pl.Series | None:
    """The quick way, for a column that is all in one ISO 8601 form."""
    first = str(text.first(ignore_nulls=True))
    for pattern, form in _ISO_FORMATS.items():
        if re.match(pattern, first) and text.str.contains(pattern).all():
            parsed = text.str.strptime(pl.Datetime if "%H" in form else pl.Date, form, strict=False)
            return parsed if parsed.null_count() == text.null_count() else None
    return None


def parse_dates(text: pl.Series, order: str | None) -> pl.Series:
    """Dates, or datetimes if a cell has a time of day; in UTC if the cells name their zones."""
    if (years := _fiscal_years(text)) is not None:
        return years
    parts = split_clock(_respelled(text))
    local = _local_times(text, parts, order)
    if local.dtype == pl.Date:
        return local
    ahead = offsets(parts, local)
    if not ahead.count():
        return local
    if (unzoned := text.is_not_null() & ahead.is_null()).any():
        row = unzoned.arg_true()[0]
        raise CellError(row, None, f"{text[row]!r} has no time zone, but other rows have one")
    return (local - ahead).dt.replace_time_zone("UTC")


def zone_offsets(text: pl.Series, order: str | None = None) -> pl.Series:
    """How far ahead of UTC each cell's clock is."""
    parts = split_clock(_respelled(text))
    ahead = stated_offsets(parts)
    if ahead.count() < text.count():
        ahead = offsets(parts, _local_times(text, parts, order or find_date_order([text])))
    return ahead.fill_null(timedelta())


def _respelled(text: pl.Series) -> pl.Series:
    if text.str.contains("|".join(f"(?:{pattern})" for pattern in _RESPELLINGS)).any():
        for pattern, kept in _RESPELLINGS.items():
            text = text.str.replace(pattern, kept)
    return text


def _local_times(text: pl.Series, parts: pl.DataFrame, order: str | None) -> pl.Series:
    days = _parse_days(parts["day"].fill_null(text).alias(text.name), order)
    if parts["hour"].is_null().all():
        return days.alias(text.name)
    return (days.cast(pl.Datetime("us")) + since_midnight(parts)).alias(text.name)


def _fiscal_years(text: pl.Series) -> pl.Series | None:
    """The first of January of 2001 for 2001-02, if every cell names a year and the next."""
    if not re.match(_TWO_YEARS, str(text.first(ignore_nulls=True))):
        return None
    first, second = (text.str.extract(_TWO_YEARS, k).cast(pl.Int32, strict=False) for k in (1, 2))
    if ((first + 1) % 100 == second).sum() < text.count():
        return None
    may_be_a_month = text.n_unique() == 1 and _parse_day(text[0], None)
    if may_be_a_month and not re.search(r"(?i)^(fiscal.?)?year$|^fy$|season", text.name):
        return None
    return first.to_frame().select(pl.date(pl.first(), 1, 1).alias(text.name)).to_series()


def _runs_by_months(days: pl.Series) -> bool:
    """Or by quarters, and without a gap."""
    months = days.unique().sort()
    steps = (12 * months.dt.year() + months.dt.month()).diff().drop_nulls().unique()
    return steps.to_list() in ([1], [3])


def _parse_days(text: pl.Series, order: str | None) -> pl.Series:
    """Each distinct day is parsed once: a century has only 36,525 of them."""
    days = {}
    for cell in text.drop_nulls().unique(maintain_order=True):
        days[cell] = _parse_day(cell, order)
        if days[cell] is None:
            raise CellError((text == cell).arg_true()[0], None, _why_unreadable(cell, order))
    parsed = text.replace_strict(days, default=None, return_dtype=pl.Date)
    _refuse_days_without_year(text, parsed)
    return parsed


def _refuse_days_without_year(text: pl.Series, parsed: pl.Series) -> None:
    """Mar-24 is a month only if the column's name says so, or it runs by months or quarters."""
    short = text.str.contains(_MONTH_AND_TWO_DIGITS)
    if not short.any() or re.search(r"(?i)month|quarter|year", text.name):
        return
    if not _runs_by_months(parsed.filter(short)):
        row = short.arg_true()[0]
        problem = f"{text[row]!r} may end in a day or a year; write the year with four digits"
        raise CellError(row, None, problem)


def _parse_day(cell: str, order: str | None) -> date | None:
    """The day, or the first day of a week, month or quarter."""
    with suppress(ValueError):
        return date.fromisoformat(cell)
    if month := re.match(_MONTH_AND_TWO_DIGITS, cell):
        return datetime.strptime(f"{month[1]} {month[2]}", "%b %y").date()
    words = (word[:3] if word.isalpha() else word for word in re.findall(r"\d+|[^\W\d]+", cell))
    day = " ".join(word for word in map(str.lower, words) if word not in _NO_MEANING)
    day = re.sub(r"^(q [1-4]) (\d{4})$", r"\2 \1", day)
    day = re.sub(r"q ([1-4])$", lambda quarter: str(3 * int(quarter[1]) - 2), day)
    for form in (*_ORDERED_FORMATS.get(order or "", ()), *_DAY_FORMATS, *_MONTH_FORMATS):
        with suppress(ValueError):
            return datetime.strptime(day, form).date()
    return None


def _why_unreadable(cell: str, order: str | None) -> str:
    if not looks_like_date(cell):
        return f"{cell[:_LONGEST]!r} is not a date; write it like 2024-01-31 or 2024-01-31 14:30"
    if order is None:
        return (
            f"{cell!r} may have the day or the month first; "
            "say --date-order day-first or --date-order month-first"
        )
    return f"{cell!r} is not a {order} date like the others; correct it, or set --date-order"
