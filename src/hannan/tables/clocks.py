"""The time of day in a cell, and its zone."""

from typing import Literal
from zoneinfo import available_timezones

import polars as pl

from hannan.errors import CellError

CLOCK = r"\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?:\s*[ap]m\b)?"
_ZONE_NAME = r"[a-z]+(?:/[-+a-z0-9_]+)+|[a-z]{2,5}"
ZONE = rf"(?:Z|(?:UTC|GMT)?[-+]\d\d?:?(?:\d\d)?|[(\[]?(?:{_ZONE_NAME})[)\]]?)"
DAY_AND_CLOCK = (
    r"(?i)^(?P<day>.+?)(?:[T\s,]+(?P<hour>[01]?[0-9]|2[0-4])[AB]?:(?P<minute>[0-5][0-9])"
    r"(?::(?P<second>[0-5][0-9](?:[.,][0-9]+)?))?\s*(?P<half>[ap]m\b)?\s*"
    r"(?:(?:A|B|DST)\b|\*)?\s*"  # marks the hour that comes twice in autumn
    r"(?:(?P<utc>Z\b)|(?:UTC|GMT)?(?P<sign>[-+])(?P<zone_hour>[01]?[0-9]|2[0-4]):?"
    r"(?P<zone_minute>[0-9]{2})??)?"
    rf"\s*(?:[(\[]?(?P<name>{_ZONE_NAME})[)\]]?)?)?$"
)
# North America's are those of RFC 5322. Any other, such as IST, may stand for several zones.
_HOURS_EAST = {
    "UTC": 0,
    "GMT": 0,
    "BST": 1,
    "WET": 0,
    "WEST": 1,
    "CET": 1,
    "CEST": 2,
    "EET": 2,
    "EEST": 3,
    "EST": -5,
    "EDT": -4,
    "CST": -6,
    "CDT": -5,
    "MST": -7,
    "MDT": -6,
    "PST": -8,
    "PDT": -7,
    "MEZ": 1,
    "MESZ": 2,
    "AEST": 10,
    "AEDT": 11,
    "NZST": 12,
    "NZDT": 13,
}


def split_clock(text: pl.Series) -> pl.DataFrame:
    """The groups of `DAY_AND_CLOCK`."""
    parts = text.str.extract_groups(DAY_AND_CLOCK).struct.unnest()
    return _without_ends(parts)


def since_midnight(parts: pl.DataFrame) -> pl.Series:
    """24:00 is the instant that ends the day."""
    return parts.select(_duration(60 * _minutes() + _number("second"))).to_series()


def stated_offsets(parts: pl.DataFrame) -> pl.Series:
    """How far ahead of UTC each clock is, or null where that is unsaid or depends on the date."""
    east = pl.when(pl.col("sign") == "-").then(-1).otherwise(1)
    hours = pl.col("name").str.to_uppercase().replace_strict(_HOURS_EAST, default=None)
    minutes = (
        pl.when(pl.col("sign").is_not_null() | pl.col("utc").is_not_null())
        .then(east * _zone_minutes())
        .otherwise(60.0 * hours)
    )
    return parts.select(_duration(60 * minutes)).to_series()


def offsets(parts: pl.DataFrame, local: pl.Series) -> pl.Series:
    """As `stated_offsets`, and also for the zones of places, such as Europe/Paris."""
    known = stated_offsets(parts)
    names = parts["name"].filter(known.is_null()).drop_nulls().unique(maintain_order=True)
    places = available_timezones() if len(names) else set()
    for name in names:
        rows = parts["name"].eq_missing(name) & known.is_null()
        if name in places and "/" in name:
            known = _offsets_in(name, local.set(~rows, None)).zip_with(rows, known)
        elif parts["name"].drop_nulls().n_unique() > 1:  # a single one is just the table's clock
            problem = f"the time zone {name!r} is not known; write it like +01:00 or Europe/Paris"
            raise CellError(rows.arg_true()[0], None, problem)
    return known


def _offsets_in(zone: str, local: pl.Series) -> pl.Series:
    """An hour that comes twice is told apart by the order of its rows, where that is plain."""

    def offset(which: Literal["earliest", "latest"]) -> pl.Series:
        moments = local.dt.replace_time_zone(zone, ambiguous=which, non_existent="null")
        return (moments.dt.base_utc_offset() + moments.dt.dst_offset()).cast(pl.Duration("us"))

    first, second = offset("earliest"), offset("latest")
    if (skipped := first.is_null() & local.is_not_null()).any():
        row = skipped.arg_true()[0]
        raise CellError(row, None, f"the clocks of {zone} skip {local[row]}; correct the time")
    twice = first.ne_missing(second)
    steps = local.filter(~twice).drop_nulls().diff().to_physical().sign().drop_nulls()
    if (steps == 0).any():  # with several rows to a time, only their keys could tell
        return first
    moment, visit = pl.col("local"), pl.col("twice").rle_id()
    later = moment.is_first_distinct() if steps.sum() < 0 else moment.is_last_distinct()
    rows = pl.DataFrame({"local": local, "twice": twice})
    return second.zip_with(rows.select((later & moment.is_duplicated()).over(visit))[:, 0], first)


def _without_ends(parts: pl.DataFrame) -> pl.DataFrame:
    """In 01:00-02:00 and 02:00-03:00, what follows the dash moves with the clock: it is no zone."""
    if not parts["sign"].eq_missing("-").any():
        return parts
    timed = parts.filter(pl.col("hour").is_not_null())
    lengths = timed.select(((_zone_minutes() - _minutes()) % 1440).n_unique()).item()
    ends = timed.select(_zone_minutes().n_unique()).item()
    if lengths == 1 < ends and timed["second"].is_null().all():
        return parts.with_columns(sign=pl.lit(None, pl.String))
    return parts


def _minutes() -> pl.Expr:
    half = pl.col("half").str.to_lowercase()
    hour = pl.when(half.is_null()).then(_number("hour")).otherwise(_number("hour") % 12)
    return 60 * (hour + 12 * half.eq_missing("pm")) + _number("minute")


def _zone_minutes() -> pl.Expr:
    return 60 * _number("zone_hour") + _number("zone_minute")


def _number(part: str) -> pl.Expr:
    return pl.col(part).str.replace(",", ".").cast(pl.Float64).fill_null(0)


def _duration(seconds: pl.Expr) -> pl.Expr:
    return (seconds * 1e6).round().cast(pl.Int64).cast(pl.Duration("us"))
