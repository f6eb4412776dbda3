"""The types of a submission's columns, as hubData's `create_hub_schema` works them out."""

from collections.abc import Sequence
from typing import Any

import polars as pl

from hannan.tables.layouts.hub.config import LEVEL, OUTPUT_TYPE, VALUE, HubConfig
from hannan.tables.layouts.hub.tasks import are_dates, task_ids_of

# From the widest to the narrowest.
_R_TYPES = {
    "character": pl.String(),
    "Date": pl.Date(),
    "double": pl.Float64(),
    "integer": pl.Int32(),
    "logical": pl.Boolean(),
}
_R_NAMES = {str: "character", float: "double", int: "integer", bool: "logical"}


def hub_schema(config: HubConfig) -> dict[str, pl.DataType]:
    """Every round and output type has a say, even those that a file does not hold."""
    types = [each for task in config.tasks for each in task.types.values()]
    levels = _names([level for each in types for level in each.ids.allowed])
    levels += [each.sample_id_type for each in types if each.sample_id_type]
    return {
        **{
            name: pl.Date() if are_dates(values) else _widest(_names(values))
            for name, values in task_ids_of(config.tasks).items()
        },
        OUTPUT_TYPE: pl.String(),
        LEVEL: _R_TYPES.get(config.level_type or "auto", _widest(levels)),
        VALUE: _widest([each.value_rule.get("type", "double") for each in types]),
    }


def as_type(text: pl.Expr, dtype: pl.DataType) -> pl.Expr:
    if dtype == pl.Date:
        return text.str.to_date("%F")
    if dtype == pl.Boolean:
        return text.str.to_lowercase() == "true"
    return text.cast(pl.Float64).cast(dtype) if dtype.is_integer() else text.cast(dtype)


def _names(values: Sequence[Any]) -> list[str]:
    return [_R_NAMES[type(value)] for value in values]


def _widest(names: Sequence[str]) -> pl.DataType:
    return next((dtype for name, dtype in _R_TYPES.items() if name in names), pl.String())
