"""The checks of hubValidations' `validate_submission`, worked out from a hub's JSON alone."""

import json
import re
from collections import defaultdict
from itertools import product

import polars as pl

OUTPUT = ["output_type", "output_type_id", "value"]


def text(value):
    return None if value is None else f"{value:.15g}" if isinstance(value, float) else str(value)


def values(entry, kinds=("required", "optional")):
    return [text(value) for kind in kinds for value in entry.get(kind) or []]


def validate(hub, file):
    """Return the file's rows, as text."""
    config, admin = (
        json.loads((hub / "hub-config" / name).read_text()) for name in ("tasks.json", "admin.json")
    )
    (entry,) = config["rounds"]
    tasks, round_id = entry["model_tasks"], entry["round_id"]
    day, model = re.fullmatch(r"(\d{4}-\d\d-\d\d)-(\w+-\w+)", file.stem, re.ASCII).groups()
    assert file.parent.name == model  # check_file_location
    assert file.suffix[1:] in entry.get("file_format", admin["file_format"])  # check_file_format
    assert len(list(file.parent.glob(f"{day}-*"))) == 1  # check_file_n

    if file.suffix == ".csv":
        frame = pl.read_csv(file, infer_schema=False, null_values="NA")
    else:
        frame = (pl.read_parquet if file.suffix == ".parquet" else pl.read_ipc)(file)
        check_types(frame, config)
    ids = list(tasks[0]["task_ids"])
    assert sorted(frame.columns) == sorted([*ids, *OUTPUT])  # check_tbl_colnames
    rows = [tuple(map(text, row)) for row in frame.select(*ids, *OUTPUT[:2]).rows()]
    assert {row[ids.index(round_id)] for row in rows} == {day}  # check_tbl_match_round_id
    assert len(set(rows)) == len(rows)  # check_tbl_rows_unique
    forecasts = defaultdict(dict)
    for (*task, kind, level), value in zip(rows, frame["value"].cast(pl.Float64), strict=True):
        forecasts[tuple(task), kind][level] = value

    derived = config.get("derived_task_ids", [])
    free = [k for k, name in enumerate(ids) if name not in derived]
    present = {(tuple(task[k] for k in free), kind) for task, kind in forecasts}
    for (task, kind), by_level in forecasts.items():
        (own,) = (each for each in tasks if allows(each, ids, task, kind))  # check_tbl_values
        check_values(by_level, kind, own["output_type"][kind])
        # check_tbl_values_required
        choices = [[task[k], *values(own["task_ids"][ids[k]], ["required"])] for k in free]
        kinds = [kind, *(name for name, each in own["output_type"].items() if each["is_required"])]
        assert set(product(product(*choices), kinds)) <= present
    return frame


def allows(model_task, ids, task, kind):
    allowed = (values(model_task["task_ids"][name]) or [None] for name in ids)
    return kind in model_task["output_type"] and all(
        map(list.__contains__, allowed, task, strict=True)
    )


def check_values(by_level, kind, rule):
    levels = values(rule["output_type_id"]) or [None]
    assert set(by_level) == set(levels)
    numbers, limits = [by_level[level] for level in levels], rule["value"]
    for number in numbers:  # check_tbl_value_col
        assert limits.get("minimum", number) <= number <= limits.get("maximum", number)
        assert limits["type"] == "double" or number.is_integer()
    if kind in ("quantile", "cdf"):  # check_tbl_value_col_ascending
        assert numbers == sorted(numbers)
    if kind == "pmf":  # check_tbl_value_col_sum1, with the tolerance of R's all.equal
        assert abs(sum(numbers) - 1) < 1.5e-8


def check_types(frame, config):
    """check_tbl_col_types"""
    tasks = config["rounds"][0]["model_tasks"]

    def widest(entries):
        found = [v for each in entries for k in ("required", "optional") for v in each.get(k) or []]
        kinds = set(map(type, found))
        return pl.Int32 if kinds == {int} else pl.Float64 if {float} == kinds - {int} else pl.String

    for name in tasks[0]["task_ids"]:
        expected = pl.Date if "date" in name else widest(task["task_ids"][name] for task in tasks)
        assert frame[name].dtype == expected
    rules = [rule for task in tasks for rule in task["output_type"].values()]
    declared = {"character": pl.String, "double": pl.Float64}
    found = widest(rule.get("output_type_id", {}) for rule in rules)
    level = declared.get(config.get("output_type_id_datatype"), found)
    is_whole = all(rule["value"]["type"] == "integer" for rule in rules)
    assert frame[OUTPUT].dtypes == [pl.String, level, pl.Int32 if is_whole else pl.Float64]
