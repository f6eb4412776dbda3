"""One round's combined forecasts, as the rows that pass the checks of hubValidations."""

import math
from collections.abc import Collection, Iterable, Mapping
from datetime import date
from typing import NamedTuple

import polars as pl

from hannan.tables.layouts.hub.config import HORIZON, LEVEL, OUTPUT_TYPE, VALUE, HubConfig
from hannan.tables.layouts.hub.schema import as_type, hub_schema
from hannan.tables.layouts.hub.tasks import (
    CDF,
    MEAN,
    MEDIAN,
    PMF,
    QUANTILE,
    TYPES,
    ModelTask,
    OutputType,
    spelled,
)

_RANK = "_rank"


class Conformed(NamedTuple):
    rows: pl.DataFrame
    dropped: int  # rows that the hub does not allow, or that lack others which must go with them
    refusal: str | None  # why the hub would not take the round


def as_text(combined: pl.DataFrame, kind: str, config: HubConfig) -> pl.DataFrame:
    """A run's rows in the hub's columns, with every id as tasks.json spells it."""
    level = pl.lit(None, pl.String) if kind in (MEAN, MEDIAN) else pl.col(LEVEL)
    if kind == QUANTILE:
        levels = combined[LEVEL].unique()
        level = level.replace_strict(levels, [*map(spelled, levels)], return_dtype=pl.String)
    ids = {
        name: (pl.col(name) if name in combined else pl.lit(None)).cast(pl.String)
        for name in config.task_ids
    }
    output = {OUTPUT_TYPE: pl.lit(kind), LEVEL: level.cast(pl.String), VALUE: pl.col("forecast")}
    return combined.drop_nulls("forecast").select(**ids, **output)


def conform(rows: pl.DataFrame, day: date, config: HubConfig, whole: Collection[str]) -> Conformed:
    """`rows` are as `as_text` gives them. The targets in `whole` are rounded."""
    asked, rest = config.round_on(day), rows
    parts, gaps = list[pl.DataFrame](), list[str]()
    derived = {*asked.derived, *[config.target_date] * (HORIZON in asked.task_ids)}
    for task in asked.tasks:
        is_allowed = pl.all_horizontal(
            pl.col(name).is_in([*map(str, values.allowed)]).fill_null(False)
            if values.allowed
            else pl.col(name).is_null()
            for name, values in task.task_ids.items()
        )
        own = {}
        for kind in (kind for kind in TYPES if kind in task.types):
            belongs = is_allowed & (pl.col(OUTPUT_TYPE) == kind)
            listed = _with_listed_levels(rest.filter(belongs), kind, task.types[kind], config)
            own[kind] = _with_allowed_values(listed, kind, task, config, whole)
            rest = rest.filter(~belongs)
        free = [name for name in task.task_ids if name not in derived]
        gaps += _gaps(own, task, free, {config.round_id: str(day)})
        parts += own.values()

    schema = hub_schema(config)
    columns = (
        as_type(pl.col(name), schema[name]) for name in (*asked.task_ids, OUTPUT_TYPE, LEVEL)
    )
    kept = (
        pl.concat([rows.clear().with_columns(pl.lit(0.0).alias(_RANK)), *parts])
        .select(*columns, pl.col(VALUE).cast(schema[VALUE]), _RANK)
        .sort(*asked.task_ids, OUTPUT_TYPE, _RANK)
        .drop(_RANK)
    )
    if kept.is_empty():
        gaps.insert(0, "tasks.json allows none of its forecasts")
    return Conformed(kept, len(rows) - len(kept), next(iter(gaps), None))


def _with_listed_levels(
    rows: pl.DataFrame, kind: str, rule: OutputType, config: HubConfig
) -> pl.DataFrame:
    """The allowed ones, ranked, of the tasks that have all that are required."""
    allowed, required = ([*map(spelled, ids)] for ids in (rule.ids.allowed, rule.ids.required))
    level = pl.col(LEVEL)
    rank = level.cast(pl.Float64, strict=False)
    if allowed and kind not in (MEAN, MEDIAN):
        is_complete = level.is_in(required).sum().over(*config.task_ids) == len(required)
        rows = rows.filter(level.is_in(allowed), is_complete)
        if pl.Series(allowed).cast(pl.Float64, strict=False).has_nulls():
            rank = level.replace_strict(allowed, range(len(allowed)), return_dtype=pl.Float64)
    return rows.with_columns(rank.alias(_RANK)).sort(_RANK, maintain_order=True)


def _with_allowed_values(
    rows: pl.DataFrame, kind: str, task: ModelTask, config: HubConfig, whole: Collection[str]
) -> pl.DataFrame:
    value, rule, tasks = pl.col(VALUE), task.types[kind].value_rule, list(config.task_ids)
    if kind == PMF:
        share = value.clip(0, 1) / value.clip(0, 1).sum().over(tasks)
        return rows.with_columns(share).drop_nans(VALUE)
    if kind == CDF:
        return rows.with_columns(value.clip(0, 1).sort().over(tasks))
    low, high = rule.get("minimum"), rule.get("maximum")
    is_whole = pl.any_horizontal(
        pl.lit(rule.get("type") == "integer"),
        *(target.rows for target in task.targets if target.name in whole),
    )
    rounded = value.clip(low and math.ceil(low), high and math.floor(high)).round()
    # Clipping and rounding keep the quantiles in order.
    return rows.with_columns(pl.when(is_whole).then(rounded).otherwise(value.clip(low, high)))


def _gaps(
    own: Mapping[str, pl.DataFrame], task: ModelTask, free: list[str], today: Mapping[str, str]
) -> Iterable[str]:
    """What is forecast must be so for every required value, and in every required type."""
    required = {
        name: [*map(str, task.task_ids[name].required)] for name in free if name not in today
    }
    none = pl.DataFrame(schema=dict.fromkeys(free, pl.String))
    present = {kind: rows.select(free).unique() for kind, rows in own.items()}
    basis = [none, *present.values()]
    if all(required[name] or not task.task_ids[name].allowed for name in required) and all(
        day in task.task_ids[name].allowed for name, day in today.items()
    ):  # nothing is optional, so the task must be there
        first = {name: next(iter(required.get(name, [])), today.get(name)) for name in free}
        basis += [pl.DataFrame([first], schema=none.schema)] * any(required.values())
    for kind, rule in task.types.items():
        needed = pl.concat(basis) if rule.is_required else present.get(kind, none)
        for name in filter(required.get, required):
            every = needed.with_columns(pl.lit(required[name]).alias(name)).explode(name)
            needed = pl.concat([needed, every]).unique()
        missing = needed.join(present.get(kind, none), on=free, how="anti", nulls_equal=True)
        for row in missing.sort(free).head(1).iter_rows(named=True):
            where = ", ".join(f"{name} {value!r}" for name, value in row.items() if value)
            why = "no model that was combined has it" if kind in TYPES else "it cannot be combined"
            yield f"the hub requires {kind} output for {where}, and {why}"
