"""The quantile forecasts in one of a hub's model output files."""

from dataclasses import replace

import polars as pl

from hannan.tables.keys import read_levels
from hannan.tables.layouts.hub.cells import no_task_id, read_dates, read_task_id
from hannan.tables.layouts.hub.config import HORIZON, LEVEL, VALUE, HubConfig, Rounds
from hannan.tables.layouts.hub.outcomes import OUTCOME_DATE
from hannan.tables.layouts.hub.versions import DEADLINE
from hannan.tables.table import Table

ROW, TARGET = "_row", "\0target"  # no task id or model has the second name


def read_quantiles(table: Table, rows: pl.Series, config: HubConfig) -> pl.DataFrame:
    """These rows, each with every task id of the hub, its target, outcome date and deadline."""
    table = replace(table, notation=replace(table.notation, end_levels=True))
    quantiles = table.take(rows.to_numpy())
    days = read_dates(quantiles, config.round_id)
    quantiles.refuse(days.is_null().to_numpy(), config.round_id, "the round's date is missing")
    parts = []
    for day in days.unique(maintain_order=True):
        own = rows.filter(days == day)
        part = _read_round(table.take(own.to_numpy()), config.round_on(day), config)
        parts.append(part.with_columns(own.alias(ROW)))
    return pl.concat(parts)


def _read_round(table: Table, asked: Rounds, config: HubConfig) -> pl.DataFrame:
    given = [name for name in config.task_ids if name in asked.task_ids or table.find(name)]
    levels = read_levels(table, table.column(LEVEL)).alias(LEVEL)
    values = pl.Series(VALUE, table.numbers([VALUE])[:, 0])
    absent = {name: no_task_id(name, config) for name in config.task_ids if name not in given}
    target = _target_name(asked)
    if config.target_key in absent:  # these rounds have one target, and later ones a column for it
        absent[config.target_key] = target
    elif config.target_key:
        target = target.fill_null(pl.col(config.target_key))
    return (
        pl.DataFrame([*(read_task_id(table, name, config) for name in given), levels, values])
        .with_columns(**absent)
        .select(
            *config.task_ids,
            LEVEL,
            VALUE,
            target.alias(TARGET),
            _outcome_date(asked, config).alias(OUTCOME_DATE),
            asked.deadline.alias(DEADLINE),
        )
    )


def _target_name(asked: Rounds) -> pl.Expr:
    names = (pl.when(target.rows).then(pl.lit(target.name)) for target in asked.targets)
    return pl.coalesce(*names, pl.lit(None, pl.String))


def _outcome_date(asked: Rounds, config: HubConfig) -> pl.Expr:
    """The task id that holds it, or else the horizon in its own target's unit."""
    dates = [pl.col(config.target_date) if config.target_date else pl.lit(None, pl.Date)]
    for target in asked.targets:
        if target.time_unit and HORIZON in asked.task_ids:
            steps = pl.col(HORIZON).cast(pl.String) + target.time_unit
            dates.append(pl.when(target.rows).then(pl.col(config.round_id).dt.offset_by(steps)))
    return pl.coalesce(dates)
