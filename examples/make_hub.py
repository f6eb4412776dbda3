"""Write a small synthetic hub, with two seasons and every type of output that can be combined."""

import json
from datetime import date, timedelta
from itertools import product
from pathlib import Path
from statistics import NormalDist

import numpy as np
import polars as pl

WEEK = timedelta(weeks=1)
SEASONS = [[start + k * WEEK for k in range(6)] for start in (date(2024, 1, 6), date(2025, 1, 4))]
WEEKS = [season[0] + k * WEEK for season in SEASONS for k in range(7)]
PLACES = {"06": 200, "US": 2000}
LEVELS, THRESHOLDS, CLASSES = [0.1, 0.5, 0.9], [100, 500, 1500], ["low", "middle", "high"]
BIASES = {"Hub-baseline": 0.6, "Hub-ensemble": 0.9, "north-sir": 1.05, "south-trend": 1.5}
IDS = ["reference_date", "target", "horizon", "location", "target_end_date"]


def admissions(day, place):
    return round(PLACES[place] * np.exp(-(((WEEKS.index(day) % 7 - 3) / 2.5) ** 2)))


def peak(place):
    return PLACES[place]


def class_of(day, place):
    return CLASSES[np.digitize(admissions(day, place) / PLACES[place], [0.4, 0.8])]


def model_task(target, types, is_step_ahead=True):
    ids = {
        "reference_date": [day for season in SEASONS for day in season],
        "target": [target],
        "horizon": [0, 1] if is_step_ahead else None,
        "target_end_date": WEEKS if is_step_ahead else None,
    }
    task_ids = {name: {"required": None, "optional": ids.get(name)} for name in IDS}
    task_ids["location"] = {"required": ["US"], "optional": ["06"]}
    outputs = {
        name: {
            "output_type_id": {"required": levels},
            "is_required": name == "quantile",
            "value": {"type": "double", "minimum": 0},
        }
        for name, levels in types.items()
    }
    about = {"target_id": target, "target_keys": {"target": target}, "is_step_ahead": is_step_ahead}
    about |= {"time_unit": "week"} if is_step_ahead else {}
    return {"task_ids": task_ids, "output_type": outputs, "target_metadata": [about]}


def forecasts(day, bias):
    for place, horizon in product(PLACES, [0, 1]):
        end = day + horizon * WEEK
        belief = NormalDist(bias, 0.3) * admissions(end, place)
        task = day, "admissions", horizon, place, end
        yield from ((*task, "quantile", str(q), belief.inv_cdf(q)) for q in LEVELS)
        yield from ((*task, "cdf", str(x), belief.cdf(x)) for x in THRESHOLDS)
        yield from ((*task, kind, None, belief.mean) for kind in ("mean", "median"))
        shares = np.diff([0, *(belief.cdf(x * PLACES[place]) for x in (0.4, 0.8)), 1])
        for name, share in zip(CLASSES, shares, strict=True):
            yield day, "activity", horizon, place, end, "pmf", name, float(share)
    for place, level in product(PLACES, LEVELS):
        value = NormalDist(bias, 0.3).inv_cdf(level) * peak(place)
        yield day, "peak admissions", None, place, None, "quantile", str(level), value


def oracle():
    for day, place, name in product(WEEKS, PLACES, CLASSES):
        yield "activity", place, day, "pmf", name, int(name == class_of(day, place)), day + WEEK / 2
    for place in PLACES:
        yield "peak admissions", place, None, "quantile", None, peak(place), date(2024, 6, 1)


def make_hub(hub):
    def write(name, rows, columns):
        (hub / name).parent.mkdir(parents=True, exist_ok=True)
        pl.DataFrame(list(rows), columns, orient="row", infer_schema_length=None).write_csv(
            hub / name
        )

    weekly = {"quantile": LEVELS, "cdf": THRESHOLDS, "mean": None, "median": None}
    rounds = {
        "round_id_from_variable": True,
        "round_id": "reference_date",
        "submissions_due": {"relative_to": "reference_date", "start": -6, "end": -3},
        "model_tasks": [
            model_task("admissions", weekly),
            model_task("activity", {"pmf": CLASSES}),
            model_task("peak admissions", {"quantile": LEVELS}, is_step_ahead=False),
        ],
    }
    (hub / "hub-config").mkdir(parents=True, exist_ok=True)
    tasks = {"rounds": [rounds], "derived_task_ids": ["target_end_date"]}
    (hub / "hub-config" / "tasks.json").write_text(json.dumps(tasks, default=str, indent=1))
    (hub / "hub-config" / "admin.json").write_text('{"file_format": ["parquet", "csv"]}')

    output = ["output_type", "output_type_id"]
    for model, day in product(BIASES, SEASONS[0] + SEASONS[1]):
        name = f"model-output/{model}/{day}-{model}.csv"
        write(name, forecasts(day, BIASES[model]), [*IDS, *output, "value"])
    keys = ["target", "location", "target_end_date"]
    seen = (
        ("admissions", place, day, admissions(day, place), day + WEEK / 2)
        for day, place in product(WEEKS, PLACES)
    )
    write("target-data/time-series.csv", seen, [*keys, "observation", "as_of"])
    write("target-data/oracle-output.csv", oracle(), [*keys, *output, "oracle_value", "as_of"])
    return hub


if __name__ == "__main__":
    make_hub(Path("flu-hub"))
