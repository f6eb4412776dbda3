"""What the rows of a model output file are forecasts of."""

from dataclasses import replace

import numpy as np
import polars as pl

from hannan.tables.keys import read_levels
from hannan.tables.layouts.hub.cells import no_task_id, read_dates, read_label, read_task_id
from hannan.tables.layouts.hub.config import HORIZON, LEVEL, OUTPUT_TYPE, HubConfig, Rounds
from hannan.tables.layouts.hub.outcomes import OUTCOME_DATE
from hannan.tables.layouts.hub.tasks import CDF, PMF, QUANTILE, Target
from hannan.tables.layouts.hub.versions import DEADLINE
from hannan.tables.table import Table

TARGET = "\0target"  # no task id or model has this name
LABEL, IS_ASKED, HAS_DATE, _ROW = "_label", "_is_asked", "_has_date", "_row"


def read_keys(table: Table, types: pl.Series, config: HubConfig) -> pl.DataFrame:
    """For each row: every task id of the hub, its output, its outcome's date and its deadline.

    output_type_id holds a quantile's level, and LABEL a pmf's class or a cdf's threshold.
    """
    table = replace(table, notation=replace(table.notation, end_levels=True))
    days = read_dates(table, config.round_id)
    table.refuse(days.is_null().to_numpy(), config.round_id, "the round's date is missing")
    rows, parts = pl.DataFrame([days, types]).with_row_index(_ROW), []
    for (day, kind), own in rows.group_by(config.round_id, OUTPUT_TYPE, maintain_order=True):
        part = _read_round(table.take(own[_ROW].to_numpy()), kind, config.round_on(day), config)
        parts.append(part.with_columns(own[_ROW]))
    return pl.concat(parts).sort(_ROW).drop(_ROW)


def _read_round(table: Table, kind: str, asked: Rounds, config: HubConfig) -> pl.DataFrame:
    given = [name for name in config.task_ids if name in asked.task_ids or table.find(name)]
    absent = {name: no_task_id(name, config) for name in config.task_ids if name not in given}
    targets = asked.targets(kind)
    target = named = _name(targets)
    if config.target_key in absent:  # these rounds have one target, and later ones a column for it
        absent[config.target_key] = target
    elif config.target_key:
        target = target.fill_null(pl.col(config.target_key))
    day = _outcome_date(targets, asked, config)
    is_seasonal = _name([each for each in targets if not each.is_step_ahead]).is_not_null()
    return (
        pl.DataFrame([read_task_id(table, name, config) for name in given])
        .with_columns(**absent)
        .select(
            *config.task_ids,
            pl.lit(kind).alias(OUTPUT_TYPE),
            *_read_ids(table, kind, config),
            target.alias(TARGET),
            day.alias(OUTCOME_DATE),
            asked.deadline.alias(DEADLINE),
            day.is_not_null().alias(HAS_DATE),
            # Quantiles are combined even for a target that the hub no longer lists.
            (day.is_not_null() & (named.is_not_null() | (kind == QUANTILE)) | is_seasonal).alias(
                IS_ASKED
            ),
        )
    )


def _read_ids(table: Table, kind: str, config: HubConfig) -> tuple[pl.Series, pl.Series]:
    levels = pl.Series(np.full(len(table), 0.5))
    labels = pl.repeat(None, len(table), dtype=pl.String, eager=True)
    if kind == QUANTILE:
        levels = read_levels(table, table.column(LEVEL))
    elif kind in (CDF, PMF):
        labels = read_label(table, LEVEL, config.levels(kind))
        table.refuse(labels.is_null().to_numpy(), LEVEL, f"a {kind} needs it in every row")
    return levels.alias(LEVEL), labels.alias(LABEL)


def _name(targets: list[Target]) -> pl.Expr:
    names = (pl.when(target.rows).then(pl.lit(target.name)) for target in targets)
    return pl.coalesce(*names, pl.lit(None, pl.String))


def _outcome_date(targets: list[Target], asked: Rounds, config: HubConfig) -> pl.Expr:
    """The task id that holds it, or else the horizon in its own target's unit."""
    dates = [pl.col(config.target_date) if config.target_date else pl.lit(None, pl.Date)]
    for target in targets:
        if target.time_unit and HORIZON in asked.task_ids:
            steps = pl.col(HORIZON).cast(pl.String) + target.time_unit
            dates.append(pl.when(target.rows).then(pl.col(config.round_id).dt.offset_by(steps)))
    return pl.coalesce(dates)
