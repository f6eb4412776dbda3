"""Which version of its outcome a forecast is learned from, and from which round on."""

from dataclasses import dataclass
from datetime import timedelta

import polars as pl

from hannan.tables.layouts.hub.outcomes import AS_OF, OUTCOME, OUTCOME_DATE

DEADLINE, KNOWN_AT = "_deadline", "known_at"
REPORTED = "\0reported"  # no task id or model has this name


@dataclass(frozen=True)
class Calendar:
    """A hub's rounds in order. They are numbered from 0, and one more is to come."""

    round_id: str
    dates: pl.Series
    deadlines: pl.Series

    @staticmethod
    def of(forecasts: pl.DataFrame, round_id: str) -> Calendar:
        rounds = forecasts.group_by(round_id).agg(pl.col(DEADLINE).min()).sort(round_id)
        # What one round has learned, all later ones know, even if they are due sooner.
        deadlines = rounds[DEADLINE].fill_null(rounds[round_id]).cum_min(reverse=True)
        return Calendar(round_id, rounds[round_id], deadlines)

    def first_round(self, day: pl.Expr) -> pl.Expr:
        """The first whose forecasts are due on this day or later."""
        return pl.lit(self.deadlines).search_sorted(day, side="left").cast(pl.Int64)

    def next_round(self) -> pl.Expr:
        """The one after a forecast's own."""
        return pl.lit(self.dates).search_sorted(pl.col(self.round_id), side="right").cast(pl.Int64)

    def date_of(self, number: pl.Expr, day: pl.Expr) -> pl.Expr:
        """For the round to come, the first date on which a round could use a report of `day`."""
        last = self.dates[-1]
        to_come = (day + (last - self.deadlines[-1])).clip(lower_bound=last + timedelta(days=1))
        return number.replace_strict(range(len(self.dates)), self.dates, default=None).fill_null(
            to_come
        )


def with_outcomes(
    forecasts: pl.DataFrame, versions: pl.DataFrame, calendar: Calendar, lag: int
) -> pl.DataFrame:
    """Add each row's latest outcome, the first round that may learn from it, and how it then stood.

    That is the first round after the row's own, even for a forecast of the past, that is due when
    a version is out and `lag` days have passed since the outcome's date. `versions` has each
    outcome's oldest first. A version without a value withdraws the one before it.
    """
    keys = versions.drop(AS_OF, OUTCOME).columns
    soonest = pl.col(OUTCOME_DATE) + pl.duration(days=lag)
    latest = versions.unique(keys, keep="last").drop(AS_OF).with_row_index("_outcome")
    standing = (
        versions.join(latest.drop(OUTCOME), on=keys, nulls_equal=True, maintain_order="left")
        .select("_outcome", pl.col(OUTCOME).alias(REPORTED), _out=pl.max_horizontal(AS_OF, soonest))
        .with_columns(_from=calendar.first_round(pl.col("_out")))
        .with_columns(_to=(pl.col("_from") - 1).shift(-1).over("_outcome"))
        .with_columns(pl.col("_to").fill_null(len(calendar.dates)))
        .filter(pl.col("_from") <= pl.col("_to"), pl.col(REPORTED).is_not_null())
    )
    rows = (
        forecasts.join(latest, on=keys, how="left", nulls_equal=True, maintain_order="left")
        .with_columns(_next=calendar.next_round())
        .with_row_index("_order")
        .sort("_next")
        .join_asof(
            standing.sort("_to"),
            left_on="_next",
            right_on="_to",
            by="_outcome",
            strategy="forward",
            check_sortedness=False,
        )
        .sort("_order")
    )
    out = pl.coalesce("_out", soonest)
    known_at = calendar.date_of(pl.max_horizontal(calendar.first_round(out), "_next"), out)
    return rows.select(*forecasts.columns, OUTCOME, REPORTED, known_at.alias(KNOWN_AT))
