"""A date for the outcomes that have none, such as a season's peak: the day that it is over.

A hub declares no seasons. Here one is a run of rounds, and a long pause ends it.
"""

from dataclasses import replace
from datetime import timedelta

import polars as pl

from hannan.tables.layouts.hub.outcomes import AS_OF, OUTCOME_DATE, TargetData

PAUSE = timedelta(weeks=12)
_START, _OVER, _ORDER = "_start", "_over", "_order"


def with_seasons(forecasts: pl.DataFrame, round_id: str) -> pl.DataFrame:
    day = pl.col(round_id)
    season = (day.diff() > PAUSE).fill_null(False).cum_sum()
    rounds = forecasts.select(day.unique().sort()).with_columns(
        day.min().over(season).alias(_START), (day.max().over(season) + PAUSE).alias(OUTCOME_DATE)
    )
    return forecasts.drop(OUTCOME_DATE).join(rounds, on=round_id, maintain_order="left")


def by_season(data: TargetData, forecasts: pl.DataFrame) -> TargetData:
    """Each row belongs to the last season that began by its date, or else by its `as_of`.

    With neither, it is used only if one season forecasts it. A version from before its season's
    last round is only the peak so far, and is dropped.
    """
    keys = [name for name in data.keys if name != OUTCOME_DATE]
    seasons = forecasts.select(*keys, _START, pl.col(OUTCOME_DATE).alias(_OVER)).unique()
    rows = data.rows.with_row_index(_ORDER)
    rows = (
        rows.join(seasons, on=keys, nulls_equal=True) if keys else rows.join(seasons, how="cross")
    )
    stamp = pl.coalesce(OUTCOME_DATE, AS_OF)
    rows = (
        rows.filter((pl.col(_START) <= stamp).fill_null(pl.len().over(_ORDER) == 1))
        .filter(pl.col(_START) == pl.col(_START).max().over(_ORDER))
        .filter((pl.col(AS_OF) > pl.col(_OVER) - PAUSE).fill_null(True))
        .with_columns(pl.col(_OVER).alias(OUTCOME_DATE))
    )
    return replace(data, rows=rows.select(data.rows.columns))
