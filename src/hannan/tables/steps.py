"""Counting along each series' own steps: hours, business days, weeks, months or plain numbers."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from hannan.arrays import Floats, Ints
from hannan.tables.keys import number_keys
from hannan.tables.moments import DAY, HOUR, MONTH

_FAR = 2**61  # leaves room in an int64 for the time itself
_LENGTHS = {"year": 12 * MONTH, "month": MONTH, "week": 7 * DAY, "day": DAY}
_LENGTHS |= {"hour": HOUR, "minute": HOUR // 60, "second": HOUR // 3600}


@dataclass(frozen=True)
class Steps:
    """The distinct times of every series, in order, each with its count of steps."""

    place: Ints  # of each row among them
    series: Ints
    ticks: Ints
    counts: Ints
    lengths: Ints  # of one step
    name: str | None  # of the first series' step, if its times are dates

    @staticmethod
    def of(series: Ints, ticks: Ints, clock: str, gapless: bool = False) -> Steps:
        """A step is a series' shortest gap. With `gapless`, every gap is one step."""
        place, distinct = number_keys([pl.Series("series", series), pl.Series("tick", ticks)])
        gap, length = pl.col("gap"), pl.col("length")
        distinct = distinct.with_columns(gap=pl.col("tick").diff().over("series"))
        distinct = distinct.with_columns(length=gap.min().over("series"))
        dated, business = clock.endswith("dates"), pl.lit(False)
        if dated:
            # A day may have 23 hours and a month 28 days, so long steps are taken at their mean.
            months, days = (length / MONTH).round(), (length / DAY).round()
            monthly = (length >= 25 * DAY) & (gap % (7 * DAY) > 0).any().over("series")
            mean = pl.when(monthly).then(months * MONTH).when(length >= 23 * HOUR)
            distinct = distinct.with_columns(length=mean.then(days * DAY).otherwise(length))
            # Local midnight may fall on either side of midnight in UTC.
            slack = DAY // 2 if clock.startswith("zoned") else 0
            weekday = ((pl.col("tick") + slack) // DAY + 3) % 7
            business = (length == DAY) & ((weekday < 5).all() & (gap > 2 * DAY).any()).over(
                "series"
            )
        distinct = distinct.with_columns(length.fill_null(length.min()).fill_null(1).cast(pl.Int64))
        # Between business days, a longer gap is a weekend or a holiday, and so one step.
        taken = pl.when(business | gapless).then(1).otherwise((gap / length).round())
        distinct = distinct.with_columns(
            count=taken.fill_null(1).cast(pl.Int64).cum_sum(), business=business
        )
        name = None
        if dated and distinct["gap"].count():
            name = "1 business day" if distinct["business"][0] else _spelt(distinct["length"][0])
        owners, times, counts, lengths = distinct["series", "tick", "count", "length"].to_numpy().T
        return Steps(place, owners, times, counts, lengths, name)

    def moved(self, by: Ints | Floats) -> Ints:
        """Each row's time so many steps later, which need not be a time that its series has."""
        wanted, series = (self.counts[self.place] + by).round(6), self.series[self.place]
        first, end = self.series.searchsorted(series), self.series.searchsorted(series + 1)
        before = (self.counts.searchsorted(wanted, "right") - 1).clip(first, end - 1)
        beyond = np.ceil((wanted - self.counts[before]).round(6) * self.lengths[before])
        moved: Ints = self.ticks[before] + beyond.clip(-_FAR, _FAR).astype(np.int64)
        return moved


def _spelt(length: int) -> str | None:
    for unit, size in _LENGTHS.items():
        if (count := round(length / size)) and abs(length - count * size) < 2:
            return f"{count} {unit}{'s' * (count > 1)}"
    return None
