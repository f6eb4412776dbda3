"""The ways in that users take, each against the plainest way to do as much.

Usage: python benchmarks/paths.py [files] [losses] [features]
"""

import subprocess
import sys
from functools import partial
from itertools import count
from pathlib import Path

import numpy as np
import polars as pl
from harness import SCRATCH, panel, seconds, show, show_header

import hannan

KEYS = {"by": "item", "time": "day"}


def forecast(*data, **options):
    return hannan.combine(*data, **options).forecast


def command(*arguments):
    line = [sys.executable, "-m", "hannan", *arguments]
    return seconds(partial(subprocess.run, line, capture_output=True, check=True), 1)


def saved(table):
    table.write_csv(path := Path(SCRATCH.name, "table.csv"))
    return path


def files():
    one, many = panel(1, 1_000_000).drop("item", "day"), panel(1000, 1000)
    named = pl.format("item {}", "item"), pl.col("day").cast(pl.Date)
    for what, table, keys in [
        ("16 digits", one, {}),
        ("2 decimals", one.select(pl.all().round(2)), {}),
        ("named series and dates", many.with_columns(*named, pl.col(pl.Float64).round(2)), KEYS),
    ]:
        path = saved(table)
        ours = seconds(partial(forecast, path, "y", rule="uniform", **keys), 3)
        ratio = ours / seconds(partial(pl.read_csv, path), 3)
        show(f"a CSV to uniform forecasts, 1,000,000 x 10, {what}", ratio, "`polars.read_csv`", 2)


def losses():
    combine = "combine", saved(panel(1, 5000, experts=500).drop("item", "day")), "--target=y"
    square = command(*combine)
    for what, option in ("absolute", "--loss=absolute"), ("pinball", "--quantile=0.9"):
        ratio = command(*combine, option) / square
        show(f"command, {what} loss, 5,000 x 500", ratio, "the same with square loss", 2)


def with_totals(table):
    """Each ten items have a total."""
    items = table.with_columns(pl.col("item").cast(pl.String), group=pl.col("item") // 10)
    items = items.with_columns(pl.format("group {}", "group").alias("group"))
    groups = items.group_by("day", item="group").agg(pl.col(pl.Float64).sum())
    sums = items.select(total="group", part="item").unique(maintain_order=True)
    return pl.concat([items.drop("group"), groups], how="diagonal"), sums


def as_probabilities(table, classes=4):
    """Each run of days becomes the classes of one outcome."""
    day = pl.col("day") // classes
    table = table.with_columns(day=day, label=pl.col("day") % classes)
    odds, outcome = pl.col("^m.*$").exp(), pl.col("y") == pl.col("y").max()
    return table.with_columns(
        (odds / odds.sum()).over("item", "day"), y=outcome.over("item", "day").cast(pl.Float64)
    )


def features(items=1000, days=200):
    table, state = panel(items, days), Path(SCRATCH.name, "job.hannan")
    future = panel(items, 1, seed=1).with_columns(day=days).drop("y")
    later = count(days)
    summed, sums = with_totals(table)
    promoted = table.with_columns(promotion=np.random.default_rng(0).random(len(table)) < 0.2)
    combined = partial(forecast, target="y", **KEYS)
    run = hannan.combine(table, "y", **KEYS)
    combined(table, state=state)
    plain = seconds(partial(combined, table), 2)
    for what, work in {
        "compare": lambda: hannan.compare(table, "y", **KEYS).to_frame(),
        "a run and its summary": lambda: hannan.combine(table, "y", **KEYS).summary(),
        "a run and its alarms": lambda: hannan.combine(table, "y", **KEYS).alarms,
        "predict a day, from a run": partial(run.predict, future),
        "predict a day, from a state": partial(hannan.predict, future, state=state),
        "a daily update": lambda: combined(future.with_columns(day=next(later), y=10), state=state),
        "sums, with a total for each 10 series": partial(combined, summed, sums=sums),
        "pmf, 4 rows to an outcome": partial(combined, as_probabilities(table), pmf="label"),
        "context": partial(combined, promoted, context="promotion"),
        "an interval": partial(combined, table, interval=0.9),
    }.items():
        ratio = seconds(work, 2) / plain
        show(f"{what}, {items:,} series x {days} x 10", ratio, "the default's forecasts alone")


def main(*names):
    for name in names or ["files", "losses", "features"]:
        globals()[name]()


if __name__ == "__main__":
    show_header()
    main(*sys.argv[1:])
