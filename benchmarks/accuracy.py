"""The default rule on real tables, beside its peers and without each kind of help.

Every figure is a loss over the plain mean's. It needs the tables in ../shared.
"""

import json
import sys
from pathlib import Path

import numpy as np
import polars as pl

import hannan

TABLES = Path(__file__).parents[2] / "shared" / "data" / "forecasts"
if not TABLES.is_dir():
    sys.exit(f"Skipped: {TABLES} is absent.")
TASKS = {
    name: task | {"path": listing.with_name(f"{name}.parquet")}
    for listing in TABLES.rglob("tasks.json")
    for name, task in json.loads(listing.read_text()).items()
}
PEERS = "median", "mlpoly", "opera", "greedy", "boosted"
COLUMNS = "`auto`", "0.1", *PEERS, "no pool", "`convex`"


def losses(table, forecast, loss):
    error = table["y"].cast(float).to_numpy() - forecast
    if loss == "square":
        return error**2
    level = table["quantile"].to_numpy() if loss == "pinball" else 0.5
    return np.maximum(level * error, (level - 1) * error)


def ratio(task, **options):
    """With `score_by`, it is the geometric mean of each series' ratio."""
    table, loss = pl.read_parquet(task["path"]), task["loss"]
    roles = {role: task[role] for role in ("by", "pool", "id", "context", "loss")}
    roles |= {"time": "time", "known_at": "known_at"}
    level = "quantile" if loss == "pinball" else None
    forecast = hannan.combine(table, "y", quantile=level, **roles | options).forecast.to_numpy()
    mean = np.nanmean(table[:, table.columns.index("y") + 1 :].cast(pl.Float64).to_numpy(), axis=1)
    series = table[task["score_by"]].rank("dense") if "score_by" in task else [0] * len(table)
    ours, theirs = (np.bincount(series, losses(table, each, loss)) for each in (forecast, mean))
    scored = (ours > 0) & (theirs > 0)
    return np.exp(np.log(ours[scored] / theirs[scored]).mean())


def scores(task):
    peers = [task["peers"].get(peer, np.nan) for peer in PEERS]
    variants = ratio(task, pool=None), ratio(task, rule="convex")
    return [ratio(task), task["released"], *peers, *variants]


def show(name, row):
    print(f"| {name} |", *("|" if np.isnan(x) else f"{x:.3f} |" for x in row), flush=True)


print("| |", *(f"{column} |" for column in COLUMNS))
print("|---|" + "--:|" * len(COLUMNS))
logs = {}
for half, first in ("design half", 0), ("held-out half", 1):
    names = sorted(TASKS)[first::2]
    for name in names:
        logs[name] = np.log(scores(TASKS[name]))
        show(name.replace("_", " "), np.exp(logs[name]))
    show(f"**{half}**", np.exp(np.mean([logs[name] for name in names], axis=0)))
show("**all**", np.exp(np.mean([*logs.values()], axis=0)))
