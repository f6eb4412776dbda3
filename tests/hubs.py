"""Small synthetic hubs."""

import json
from datetime import date, timedelta
from itertools import product

import numpy as np
import polars as pl

DAY, WEEK = timedelta(days=1), timedelta(weeks=1)
SATURDAYS = [date(2024, 1, 6) + k * WEEK for k in range(8)]
WEDNESDAY_BEFORE = {"relative_to": "origin", "start": -6, "end": -3}


def rounds(days, units=None, due=WEDNESDAY_BEFORE, **more_ids):
    """An entry of tasks.json. `units` has each target's time unit, if `what` names targets."""
    ids = {"origin": days, **({"what": [*units]} if units else {}), "horizon": [-1, 0, 1]}
    targets = [{"target_keys": {"what": n}, "time_unit": u} for n, u in (units or {}).items()]
    only = {"target_id": "cases", "target_keys": None, "time_unit": "week"}
    task = {
        "task_ids": {n: {"required": None, "optional": v} for n, v in (ids | more_ids).items()},
        "output_type": {"quantile": {"value": {"type": "double"}}},
        "target_metadata": targets or [only],
    }
    named = {"round_id_from_variable": True, "round_id": "origin"}
    return named | {"submissions_due": due, "model_tasks": [task]}


def build(hub, entries, outcomes, value=None, levels=(0.25, 0.75)):
    """The models `low` and `high` forecast every task, with `value(task, model)` as the median."""
    (hub / "hub-config").mkdir(parents=True)
    (hub / "hub-config" / "tasks.json").write_text(json.dumps({"rounds": entries}, default=str))
    value = value or (lambda task, model: {"low": 5, "high": 25}[model])
    for entry, model in product(entries, ["low", "high"]):
        ids = {n: v["optional"] for n, v in entry["model_tasks"][0]["task_ids"].items()}
        tasks = [dict(zip(ids, each, strict=True)) for each in product(*ids.values())]
        rows = [
            task
            | {"output_type": "quantile", "output_type_id": float(level)}
            | {"value": value(task, model) * (0.5 + level)}
            for task, level in product(tasks, levels)
        ]
        for (day,), file in pl.DataFrame(rows).group_by("origin"):
            save(file, hub / "model-output" / model / f"{day}-{model}.csv")
    if outcomes is not None:
        save(outcomes, hub / "target-data" / "time-series.csv")
    return hub


def save(frame, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    (frame.write_csv if path.suffix == ".csv" else frame.write_parquet)(path)


def weekly(**columns):
    days = [SATURDAYS[0] + k * WEEK for k in range(-1, 9)]
    return pl.DataFrame({"date": days, "observation": np.arange(10.0, 20)}).with_columns(**columns)


def ragged_versions(seed):
    """Each outcome has up to four versions, on any days. Some withdraw it."""
    random = np.random.default_rng(seed)
    rows = [
        (day, day + int(wait) * DAY, None if random.random() < 0.2 else random.uniform(0, 30))
        for day in weekly()["date"]
        for wait in random.choice(30, random.integers(5), replace=False)
    ]
    return pl.DataFrame(rows, ["date", "as_of", "observation"], orient="row")
