"""Many series, many cores, and a table larger than memory.

Usage: python benchmarks/scale.py [series] [cores] [pool] [summary] [larger_than_memory]
[one_long_series]. The last two are left out by default: each needs 30 GB of disk.
"""

import os
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import polars as pl
from harness import SCRATCH, panel, seconds, show, show_header, watched

import hannan

KEYS = {"by": "item", "time": "day"}
COMMAND = [sys.executable, "-m", "hannan", "combine", "--target=y", "--by=item", "--time=day"]
CAP = 2_000_000_000


def forecast(*data, **options):
    return hannan.combine(*data, **options).forecast


def series():
    one = panel(1, 10_000_000).drop("item")
    alone = seconds(partial(forecast, one, "y", time="day", rule="mlpoly"), 3)
    for order, keys in ("series", ["item", "day"]), ("time", ["day", "item"]):
        table = panel(100_000, 100).sort(keys)
        taken = seconds(partial(forecast, table, "y", **KEYS, rule="mlpoly"), 3)
        what = f"100,000 series x 100 x 10 in order of {order}, mlpoly"
        show(what, taken / alone, "one series of that size", 2)


def cores():
    work, taken = partial(forecast, panel(20_000, 100), "y", **KEYS), {}
    for count in "1", "2":
        os.environ["HANNAN_THREADS"] = count
        taken[count] = seconds(work, 3)
    del os.environ["HANNAN_THREADS"]
    show("two cores, 20,000 series x 100 x 10, auto", taken["2"] / taken["1"], "one core", 1 / 1.7)


def pool():
    table = panel(20_000, 50)
    apart, pooled = (
        seconds(partial(forecast, table, "y", time="day", **{role: "item"}), 3)
        for role in ("by", "pool")
    )
    show("a pool of 20,000 series x 50 x 10, auto", pooled / apart, "the same series apart", 1.5)


def summary():
    source, out = Path(SCRATCH.name, "in.parquet"), Path(SCRATCH.name, "out.parquet")
    for count in 20_000, 100_000:
        panel(count, 100).write_parquet(source)

        def without_audit():
            table = pl.read_parquet(source)
            hannan.combine(table, "y", **KEYS).to_frame().write_parquet(out)

        run = partial(subprocess.run, [*COMMAND, source, "--out", out], capture_output=True)
        ratio = seconds(partial(run, check=True), 2) / seconds(without_audit, 2)
        show(f"command, {count:,} series x 100 x 10", ratio, "reading, learning and writing", 2)


def larger_than_memory(items=1_000_000, days=100):
    """A file for each day, so that every series is spread over all of them."""
    folder, out = Path(SCRATCH.name, "days"), Path(SCRATCH.name, "out.parquet")
    folder.mkdir()
    for day in range(days):
        panel(items, 1, seed=day).with_columns(day=day).write_parquet(folder / f"{day}.parquet")

    start = time.perf_counter()
    peak = watched([*COMMAND, folder, "--out", out], CAP)
    taken = time.perf_counter() - start

    some = pl.col("item") % 100 == 0
    sample = pl.concat(
        pl.read_parquet(folder / f"{day}.parquet").filter(some) for day in range(days)
    )
    in_memory = hannan.combine(sample, "y", **KEYS).to_frame()
    assert in_memory.equals(pl.scan_parquet(out).filter(some).collect())
    what = f"command, {items * days:,} rows x 10 in Parquet files"
    show(f"peak memory, {what}", peak / CAP, "a cap of 2 GB", 1)
    per_row = seconds(partial(forecast, sample, "y", **KEYS), 2) / len(sample)
    show(what, taken / (per_row * items * days), "the learning alone, in memory")
    print(f"\nIt took {taken:.0f} s, and every 100th series has its in-memory forecasts.")


def one_long_series(files=100, rows=1_000_000):
    folder, out = Path(SCRATCH.name, "chunks"), Path(SCRATCH.name, "out.parquet")
    folder.mkdir()
    for k in range(files):
        table = panel(1, rows, seed=k).with_columns(pl.col("day") + k * rows)
        table.write_parquet(folder / f"{k}.parquet")
    start = time.perf_counter()
    peak = watched([*COMMAND, folder, "--out", out], CAP)
    taken = time.perf_counter() - start
    in_memory = hannan.combine(pl.read_parquet(folder / "0.parquet"), "y", **KEYS).to_frame()
    assert in_memory.equals(pl.read_parquet(out, n_rows=rows))
    show(f"peak memory, one series of {files * rows:,} rows x 10", peak / CAP, "a cap of 2 GB", 1)
    print(f"\nIt took {taken:.0f} s, and its first file has its in-memory forecasts.")


def main(*names):
    for name in names or ["series", "cores", "pool", "summary"]:
        globals()[name]()


if __name__ == "__main__":
    show_header()
    main(*sys.argv[1:])
