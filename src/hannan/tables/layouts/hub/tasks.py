"""What a hub asks for in a round: its model tasks, with their targets and types of output."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import polars as pl

from hannan.tables.rounds import round_length

# The types that can be combined. Samples cannot: a mean of draws is no draw from a mixture.
QUANTILE, MEAN, MEDIAN, CDF, PMF = TYPES = "quantile", "mean", "median", "cdf", "pmf"


class Output(NamedTuple):
    """What one run combines. The quantiles of all targets that have a date are one output."""

    type: str
    target: str | None = None

    def __str__(self) -> str:
        return self.type if self.target is None else f"{self.type} of {self.target}"


@dataclass(frozen=True)
class Values:
    """Those that a column may hold, as JSON has them. With none, the column is left empty."""

    required: Sequence[Any]
    allowed: Sequence[Any]

    @staticmethod
    def of(entry: Any) -> Values:
        required, optional = (
            [value for value in entry.get(name) or () if value not in (None, "NA")]
            for name in ("required", "optional")
        )
        return Values(required, required + optional)


@dataclass(frozen=True)
class OutputType:
    ids: Values
    is_required: bool
    value_rule: Mapping[str, Any]  # its type and range
    sample_id_type: str | None

    @staticmethod
    def of(entry: Any) -> OutputType:
        ids = entry.get("output_type_id") or {}
        samples = entry.get("output_type_id_params") or {}
        # Before version 4 of the schema, a type was required if one of its ids was.
        is_required = entry.get("is_required", samples.get("is_required", ids.get("required")))
        return OutputType(Values.of(ids), bool(is_required), entry["value"], samples.get("type"))


@dataclass(frozen=True)
class Target:
    name: str
    rows: pl.Expr  # whether a row of model output is of this target
    keys: Sequence[str]  # the task ids that name it
    time_unit: str | None  # of a horizon, as Polars spells it
    is_step_ahead: bool

    @staticmethod
    def of(entry: Any) -> Target:
        keys, is_step_ahead = entry["target_keys"] or {}, entry.get("is_step_ahead", True)
        unit = entry.get("time_unit") if is_step_ahead else None
        return Target(
            name=", ".join(map(str, keys.values())) or entry["target_id"],
            rows=pl.all_horizontal(True, *(pl.col(key) == str(name) for key, name in keys.items())),
            keys=list(keys),
            time_unit=unit and round_length(unit).removeprefix("1"),
            is_step_ahead=is_step_ahead,
        )


@dataclass(frozen=True)
class ModelTask:
    task_ids: Mapping[str, Values]
    types: Mapping[str, OutputType]
    targets: Sequence[Target]

    @staticmethod
    def of(entry: Any) -> ModelTask:
        return ModelTask(
            {name: Values.of(each) for name, each in entry["task_ids"].items()},
            {name: OutputType.of(each) for name, each in entry["output_type"].items() if each},
            [Target.of(each) for each in entry["target_metadata"]],
        )


def task_ids_of(tasks: Sequence[ModelTask]) -> dict[str, list[Any]]:
    """The values that any of these tasks allows."""
    task_ids: dict[str, list[Any]] = {}
    for name, values in (each for task in tasks for each in task.task_ids.items()):
        task_ids.setdefault(name, []).extend(values.allowed)
    return task_ids


def are_dates(values: Sequence[Any]) -> bool:
    return bool(values) and all(re.fullmatch(r"\d{4}-\d\d-\d\d", str(value)) for value in values)


def spelled(value: Any) -> str:
    """As R spells a value of tasks.json when it compares a file with it: 1.0 is 1."""
    return f"{value:.15g}" if isinstance(value, float) else str(value)
