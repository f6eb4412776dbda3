"""The outcome of each forecast, in the form that its type of output is scored on."""

from collections.abc import Iterable
from dataclasses import replace

import polars as pl

from hannan.tables.layouts.hub.config import LEVEL, HubConfig
from hannan.tables.layouts.hub.outcomes import OUTCOME, OUTCOME_DATE, TargetData
from hannan.tables.layouts.hub.seasons import by_season
from hannan.tables.layouts.hub.tasks import CDF, PMF
from hannan.tables.layouts.hub.versions import REPORTED, Calendar, with_outcomes


def choose_data(
    offers: Iterable[TargetData], forecasts: pl.DataFrame, kind: str, is_seasonal: bool
) -> TargetData | None:
    """The first that has an outcome of these forecasts."""
    for data in offers:
        if LEVEL in data.keys and kind == PMF:
            data = _as_classes(data, forecasts)
        elif LEVEL not in data.keys and kind == CDF and _thresholds(forecasts).has_nulls():
            continue
        if is_seasonal:
            data = by_season(data, forecasts)
        if data.rows.join(forecasts, on=data.keys, how="semi", nulls_equal=True).height:
            return data
    return None


def with_scored_outcomes(
    forecasts: pl.DataFrame,
    kind: str,
    data: TargetData,
    calendar: Calendar,
    lag: int,
    config: HubConfig,
) -> pl.DataFrame:
    """As `with_outcomes`. For a pmf or a cdf, an outcome is 1 if the row's event happened, or 0."""
    rows = with_outcomes(forecasts, data.versions_of(forecasts), calendar, lag)
    outcomes = pl.col(OUTCOME, REPORTED)
    if kind == PMF:
        happened = outcomes == _class_number(forecasts)
        is_listed = happened.any().over(*config.task_ids, OUTCOME_DATE)
        return rows.with_columns(pl.when(is_listed).then(happened).cast(pl.Float64))
    if kind == CDF and LEVEL not in data.keys:
        return rows.with_columns((outcomes <= _thresholds(rows)).cast(pl.Float64))
    return rows


def _as_classes(data: TargetData, forecasts: pl.DataFrame) -> TargetData:
    """One outcome for all of a pmf's rows, so that they are never of different versions."""
    number = pl.when(pl.col(OUTCOME) == 1).then(_class_number(forecasts))
    return replace(data, rows=data.rows.with_columns(number.alias(OUTCOME)).drop(LEVEL))


def _class_number(forecasts: pl.DataFrame) -> pl.Expr:
    classes = forecasts[LEVEL].unique().sort()
    numbers = range(len(classes))
    return pl.col(LEVEL).replace_strict(classes, numbers, default=-1, return_dtype=pl.Float64)


def _thresholds(forecasts: pl.DataFrame) -> pl.Series:
    return forecasts[LEVEL].cast(pl.Float64, strict=False)
