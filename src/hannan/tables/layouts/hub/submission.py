"""Combined quantiles as a hub's model output."""

import re
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

import polars as pl

from hannan.errors import InputError
from hannan.tables.layouts.hub.config import (
    LEVEL,
    OUTPUT_TYPE,
    QUANTILE,
    VALUE,
    Rounds,
    model_folder,
    read_config,
)
from hannan.tables.outputs import check_outputs, write_outputs

_FORMATS = ".csv", ".parquet", ".arrow"
_TEAM_AND_MODEL = r"[\w+]+-[\w+]+"
_DEFAULT_NAME = "hannan-ensemble"


def write_hub(run: Any, hub: str | Path, destination: str | Path) -> list[Path]:
    """Write a run of `combine` on `hub`: its latest round to a file, or each round to a folder."""
    hub, destination = Path(hub), Path(destination)
    check_submission(hub, destination)
    files = prepare_submission(run.to_frame(), hub, destination, run.weights.columns)
    write_outputs(files)
    return list(files)


def check_submission(hub: Path, destination: Path, other_outputs: Sequence[Path] = ()) -> None:
    if not hub.is_dir():
        raise InputError(f"--hub-out is for a hub's folder, and {hub} is not one")
    if _is_folder(destination):
        if destination.is_file() or not destination.parent.is_dir():
            raise InputError(f"cannot write {destination}: no folder can be made there")
    elif destination.suffix.lower() not in _FORMATS:
        raise InputError(f"cannot write {destination}: a hub takes {', '.join(_FORMATS)}")
    elif destination.resolve() in map(Path.resolve, other_outputs):
        raise InputError(f"cannot write {destination}: two outputs have this path")
    elif _model_at(destination.parent, hub) is None:
        check_outputs([destination], [], hub)


def prepare_submission(
    combined: pl.DataFrame, hub: Path, destination: Path, experts: Collection[Any]
) -> dict[Path, pl.DataFrame]:
    """The files to write, whose folder is made if need be."""
    model = _model_at(destination if _is_folder(destination) else destination.parent, hub)
    if model in experts:
        raise InputError(
            f"cannot write {destination}: {model!r} is one of the models combined; "
            f"if it is your own, add --ignore {model}"
        )
    config = read_config(hub)
    if absent := [name for name in (*config.task_ids, LEVEL) if name not in combined]:
        raise InputError(f"the hub's model output needs {absent[0]!r}, which this run has not kept")
    by_date = combined.drop_nulls("forecast").partition_by(config.round_id, as_dict=True)
    rounds = {day: _as_model_output(rows, config.round_on(day)) for (day,), rows in by_date.items()}
    if not rounds:
        raise InputError(f"cannot write {destination}: there is no forecast")
    if not _is_folder(destination):
        return {destination: rounds[max(rounds)]}
    try:
        destination.mkdir(exist_ok=True)
    except OSError as problem:
        raise InputError(f"cannot write {destination}: {problem.strerror}") from None
    name = destination.resolve().name
    name = name if re.fullmatch(_TEAM_AND_MODEL, name) else _DEFAULT_NAME
    return {destination / f"{day}-{name}.csv": rounds[day] for day in sorted(rounds)}


def _as_model_output(combined: pl.DataFrame, asked: Rounds) -> pl.DataFrame:
    value = forecast = pl.col("forecast")
    # Clipping and rounding keep the quantiles in order.
    for target in asked.targets:
        rule = target.value_rule
        allowed = forecast.clip(rule.get("minimum"), rule.get("maximum"))
        allowed = allowed.round() if rule.get("type") == "integer" else allowed
        value = pl.when(target.rows).then(allowed).otherwise(value)
    if {target.value_rule.get("type") for target in asked.targets} == {"integer"}:
        value = value.cast(pl.Int64)
    output = pl.lit(QUANTILE).alias(OUTPUT_TYPE), LEVEL, value.alias(VALUE)
    return combined.select(*asked.task_ids, *output).sort(*asked.task_ids, LEVEL)


def _is_folder(destination: Path) -> bool:
    return destination.is_dir() or not destination.suffix


def _model_at(folder: Path, hub: Path) -> str | None:
    """The hub's model whose folder this is."""
    folder = folder.resolve()
    return folder.name if folder.parent == model_folder(hub).resolve() else None
