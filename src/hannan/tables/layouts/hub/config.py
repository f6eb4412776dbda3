"""What a hub's configuration says about its folders, columns, deadlines and targets."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any

import polars as pl

from hannan.errors import InputError
from hannan.tables.layouts.hub.tasks import (
    QUANTILE,
    ModelTask,
    Target,
    are_dates,
    spelled,
    task_ids_of,
)

CONFIG, MODEL_OUTPUT, TARGET_DATA = HUB_FOLDERS = "hub-config", "model-output", "target-data"
# The names that are the same in every hub.
OUTPUT_TYPE, LEVEL, VALUE, HORIZON = "output_type", "output_type_id", "value", "horizon"
FORMATS = "csv", "parquet", "arrow"


def is_hub(path: Path) -> bool:
    return any((path / name).is_dir() for name in HUB_FOLDERS)


@dataclass(frozen=True)
class Rounds:
    """An entry of `rounds` in tasks.json: the dates that share their tasks."""

    dates: frozenset[date]
    task_ids: Sequence[str]
    tasks: Sequence[ModelTask]
    deadline: pl.Expr  # of a row of model output
    formats: Sequence[str]  # if they differ from the hub's
    derived: Sequence[str]  # the task ids that follow from others

    def targets(self, output_type: str) -> list[Target]:
        return [each for task in self.tasks if output_type in task.types for each in task.targets]


@dataclass(frozen=True)
class HubConfig:
    task_ids: Mapping[str, list[str]]  # the columns of all rounds, with the values each may hold
    round_id: str
    target_date: str | None  # the task id that dates an outcome
    target_key: str | None  # the task id that names a target
    date_column: str | None  # of the target data, if the hub declares it
    level_type: str | None  # R's name for the type of output_type_id, if the hub declares it
    rounds: Sequence[Rounds]

    @property
    def tasks(self) -> list[ModelTask]:
        return [task for each in self.rounds for task in each.tasks]

    @property
    def series_ids(self) -> list[str]:
        return [name for name in self.task_ids if name not in (self.round_id, self.target_date)]

    @property
    def target_values(self) -> list[str]:
        """Those of `target_key`. In rounds from before that task id, a target has its own name."""
        if self.target_key is None:
            return []
        earlier = (each.name for task in self.tasks for each in task.targets if not each.keys)
        return sorted({*self.task_ids.get(self.target_key, ()), *earlier})

    @property
    def has_dates(self) -> bool:
        """Whether any target's outcomes do."""
        return any(target.is_step_ahead for task in self.tasks for target in task.targets)

    def levels(self, output_type: str) -> list[str]:
        """The values of output_type_id, in the hub's order."""
        types = (task.types[output_type] for task in self.tasks if output_type in task.types)
        return list(dict.fromkeys(spelled(level) for each in types for level in each.ids.allowed))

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
    return _read(tasks, lambda config: _describe(config, date_column))


def model_folder(hub: Path) -> Path:
    admin = hub / CONFIG / "admin.json"
    return hub / (_read(admin, _model_folder) if admin.is_file() else MODEL_OUTPUT)


def file_formats(hub: Path, asked: Rounds) -> Sequence[str]:
    """Those that the hub takes in these rounds, with CSV first."""
    admin = hub / CONFIG / "admin.json"
    usual = _read(admin, lambda config: config.get("file_format")) if admin.is_file() else None
    return [name for name in FORMATS if name in (asked.formats or usual or ())] or FORMATS


def _read[Described](path: Path, describe: Callable[[Any], Described]) -> Described:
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


def _describe(config: Any, date_column: str | None) -> HubConfig:
    entries = config["rounds"]
    round_ids = {each["round_id"] if each["round_id_from_variable"] else None for each in entries}
    tasks = [ModelTask.of(task) for each in entries for task in each["model_tasks"]]
    task_ids = {name: [*map(str, values)] for name, values in task_ids_of(tasks).items()}
    if len(round_ids) != 1 or (round_id := round_ids.pop()) not in task_ids:
        raise ValueError("every round must take its date from the same task id")

    dates = [name for name in task_ids if name != round_id and are_dates(task_ids[name])]
    if date_column in task_ids and date_column != round_id:
        dates = [date_column]
    dates = [name for name in dates if name.startswith("target")] or dates
    tasks.sort(key=lambda task: QUANTILE not in task.types)
    targets = [target for task in tasks for target in task.targets]
    stepped = HORIZON in task_ids and any(target.time_unit for target in targets)
    if len(dates) != 1 and not stepped and any(target.is_step_ahead for target in targets):
        raise ValueError("neither one task id nor a horizon gives the date of an outcome")
    derived = config.get("derived_task_ids") or ()
    return HubConfig(
        task_ids=task_ids,
        round_id=round_id,
        target_date=dates[0] if len(dates) == 1 else None,
        target_key=next((key for target in targets for key in target.keys), None),
        date_column=date_column,
        level_type=config.get("output_type_id_datatype"),
        rounds=[_describe_rounds(each, round_id, derived) for each in entries],
    )


def _describe_rounds(entry: Any, round_id: str, derived: Sequence[str]) -> Rounds:
    tasks, due = [*map(ModelTask.of, entry["model_tasks"])], entry["submissions_due"]
    task_ids = task_ids_of(tasks)
    if "relative_to" not in due:
        # Past dates are often all due on one late day, which is no leave to know their future.
        deadline = pl.col(round_id).clip(upper_bound=date.fromisoformat(due["end"]))
    elif due["relative_to"] == round_id or are_dates(task_ids.get(due["relative_to"], [])):
        deadline = pl.col(due["relative_to"]).cast(pl.Date) + pl.duration(days=int(due["end"]))
    else:
        raise ValueError(f"a deadline is relative to {due['relative_to']!r}, which holds no dates")
    return Rounds(
        dates=frozenset(map(date.fromisoformat, task_ids[round_id])),
        task_ids=list(task_ids),
        tasks=tasks,
        deadline=deadline,
        formats=entry.get("file_format") or (),
        derived=entry.get("derived_task_ids") or derived,
    )
