"""What a hub's configuration says about its folders, columns, deadlines and targets."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any, TypeVar

import polars as pl

from hannan.errors import InputError
from hannan.tables.rounds import round_length

CONFIG, MODEL_OUTPUT, TARGET_DATA = HUB_FOLDERS = "hub-config", "model-output", "target-data"
# The names that are the same in every hub.
OUTPUT_TYPE, LEVEL, VALUE, QUANTILE = "output_type", "output_type_id", "value", "quantile"
HORIZON = "horizon"

Described = TypeVar("Described")


def is_hub(path: Path) -> bool:
    return any((path / name).is_dir() for name in HUB_FOLDERS)


@dataclass(frozen=True)
class Target:
    """A target with quantile forecasts."""

    name: str
    rows: pl.Expr  # whether a row of model output is of this target
    time_unit: str | None  # of a horizon, as Polars spells it
    value_rule: Mapping[str, Any]  # its type and range


@dataclass(frozen=True)
class Rounds:
    """An entry of `rounds` in tasks.json: the dates that share their tasks."""

    dates: frozenset[date]
    task_ids: Sequence[str]
    targets: Sequence[Target]
    deadline: pl.Expr  # of a row of model output


@dataclass(frozen=True)
class HubConfig:
    task_ids: Mapping[str, list[str]]  # the columns of all rounds, with the values each may hold
    round_id: str
    target_date: str | None  # the task id that dates an outcome
    target_key: str | None  # the task id that names a target
    date_column: str | None  # of the target data, if the hub declares it
    rounds: Sequence[Rounds]

    @property
    def series_ids(self) -> list[str]:
        return [name for name in self.task_ids if name not in (self.round_id, self.target_date)]

    def round_on(self, day: date) -> Rounds:
        """A date that the hub does not list goes by the nearest one that it does."""
        return min(
            self.rounds,
            key=lambda each: min(abs(day - listed) for listed in each.dates or [date.min]),
        )


def read_config(hub: Path) -> HubConfig:
    tasks, target_data = hub / CONFIG / "tasks.json", hub / CONFIG / "target-data.json"
    if not tasks.is_file():
        raise InputError(f"cannot read {hub}: it is a folder, but no hub: it lacks {tasks}")
    date_column = _read(target_data, _date_column) if target_data.is_file() else None
    return _read(tasks, lambda config: _describe(config["rounds"], date_column))


def model_folder(hub: Path) -> Path:
    admin = hub / CONFIG / "admin.json"
    return hub / (_read(admin, _model_folder) if admin.is_file() else MODEL_OUTPUT)


def _read(path: Path, describe: Callable[[Any], Described]) -> Described:
    try:
        return describe(json.loads(path.read_bytes()))
    except KeyError as absent:
        raise InputError(f"cannot read {path}: it lacks {absent}") from None
    except (OSError, ValueError, TypeError, AttributeError) as problem:
        raise InputError(f"cannot read {path}: {problem}") from None


def _date_column(config: Any) -> str | None:
    name = config.get("date_col")
    return None if name is None else str(name)


def _model_folder(config: Any) -> Path:
    folder = Path(config.get("model_output_dir") or MODEL_OUTPUT)
    if folder.anchor or ".." in folder.parts:
        raise ValueError("model_output_dir must be a path within the hub")
    return folder


def _describe(entries: list[Any], date_column: str | None) -> HubConfig:
    round_ids = {each["round_id"] if each["round_id_from_variable"] else None for each in entries}
    tasks = [task for each in entries for task in each["model_tasks"]]
    task_ids = _task_ids(tasks)
    if len(round_ids) != 1 or (round_id := round_ids.pop()) not in task_ids:
        raise ValueError("every round must take its date from the same task id")
    rounds = [_describe_rounds(each, round_id) for each in entries]

    dates = [name for name in task_ids if name != round_id and _are_dates(task_ids[name])]
    if date_column in task_ids and date_column != round_id:
        dates = [date_column]
    dates = [name for name in dates if name.startswith("target")] or dates
    stepped = any(target.time_unit for each in rounds for target in each.targets)
    if len(dates) != 1 and not (HORIZON in task_ids and stepped):
        raise ValueError("neither one task id nor a horizon gives the date of an outcome")
    keys = (key for _, target in _quantile_targets(tasks) for key in target["target_keys"] or ())
    return HubConfig(
        task_ids=task_ids,
        round_id=round_id,
        target_date=dates[0] if len(dates) == 1 else None,
        target_key=next(keys, None),
        date_column=date_column,
        rounds=rounds,
    )


def _describe_rounds(entry: Any, round_id: str) -> Rounds:
    task_ids, due = _task_ids(entry["model_tasks"]), entry["submissions_due"]
    if "relative_to" not in due:
        # Past dates are often all due on one late day, which is no leave to know their future.
        deadline = pl.col(round_id).clip(upper_bound=date.fromisoformat(due["end"]))
    elif due["relative_to"] == round_id or _are_dates(task_ids.get(due["relative_to"], [])):
        deadline = pl.col(due["relative_to"]).cast(pl.Date) + pl.duration(days=int(due["end"]))
    else:
        raise ValueError(f"a deadline is relative to {due['relative_to']!r}, which holds no dates")
    targets = [_describe_target(*each) for each in _quantile_targets(entry["model_tasks"])]
    dates = frozenset(map(date.fromisoformat, task_ids[round_id]))
    return Rounds(dates, list(task_ids), targets, deadline)


def _describe_target(task: Any, target: Any) -> Target:
    keys = target["target_keys"] or {}
    unit = target.get("time_unit") if target.get("is_step_ahead", True) else None
    return Target(
        name=", ".join(map(str, keys.values())) or target["target_id"],
        rows=pl.all_horizontal(True, *(pl.col(key) == str(name) for key, name in keys.items())),
        time_unit=unit and round_length(unit).removeprefix("1"),
        value_rule=task["output_type"][QUANTILE][VALUE],
    )


def _quantile_targets(tasks: list[Any]) -> list[tuple[Any, Any]]:
    with_quantiles = (task for task in tasks if task["output_type"].get(QUANTILE))
    return [(task, target) for task in with_quantiles for target in task["target_metadata"]]


def _task_ids(tasks: list[Any]) -> dict[str, list[str]]:
    task_ids: dict[str, list[str]] = defaultdict(list)
    for name, values in (each for task in tasks for each in task["task_ids"].items()):
        task_ids[name] += map(str, (values["required"] or []) + (values["optional"] or []))
    return dict(task_ids)


def _are_dates(values: list[str]) -> bool:
    return bool(values) and all(re.fullmatch(r"\d{4}-\d\d-\d\d", value) for value in values)
