"""A daily job: its first run on a machine with nothing compiled, and a state of many series."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import polars as pl
from harness import HERE, panel, seconds, show, show_header, watched

HANNAN = [sys.executable, "-m", "hannan", "combine"]
ROLES = ["--target=y", "--time=day", "--by=item", "--state=job.hannan", "--out=out.csv"]
CAP = 2 << 30


def run(line, folder, cache=None):
    environment = os.environ | ({"HANNAN_CACHE": cache} if cache else {})
    subprocess.run(line, cwd=folder, env=environment, check=True, capture_output=True)


def cold(line, folder):
    with tempfile.TemporaryDirectory() as cache:
        run(line, folder, cache)


def with_history(series, days, folder):
    """Run the first 34 days, and yield the command for each later one."""
    table = panel(series, 34 + days)
    table.filter(pl.col("day") < 34).write_parquet(folder / "history.parquet")
    run([*HANNAN, "history.parquet", *ROLES], folder)
    for day in range(34, 34 + days):
        table.filter(day=day).write_csv(folder / f"{day}.csv")
    return iter([[*HANNAN, f"{day}.csv", *ROLES] for day in range(34, 34 + days)])


def first_runs(folder):
    line = [*HANNAN, HERE.parent / "examples/demand.csv", "--target=demand", "--report=report.html"]
    run(["env", "HANNAN_TIER=compiled", *line], folder)
    ratio = seconds(lambda: cold(line, folder), 3) / seconds(lambda: run(line, folder), 3)
    show("the README's command, with an empty cache", ratio, "the same, with a full one", 2)
    days = with_history(300, 6, folder)
    imports = seconds(lambda: run([sys.executable, "-c", "import numba, polars"], folder))
    ratio = seconds(lambda: cold(next(days), folder), 5) / imports
    show("a day of 300 series x 10, with an empty cache", ratio, "importing Numba and Polars", 3)


def many_series(folder, series=50_000):
    days, state = with_history(series, 5, folder), folder / "job.hannan"

    def copy():
        with (folder / "copy").open("wb") as file:
            file.write(state.read_bytes())
            file.flush()
            os.fsync(file.fileno())

    started = time.perf_counter()
    peak, first = watched(next(days), CAP, folder), time.perf_counter() - started
    least = min(first, seconds(lambda: run(next(days), folder), 3))
    what = f"a day of {series:,} series x 10"
    show(what, least / seconds(copy, 3), "reading the state's bytes and writing them", 3)
    show(f"peak memory, {what}", peak / CAP, "a cap of 2 GB", 1)
    show("the state of one of those series", state.stat().st_size / series / 1000, "1 kB")


def main():
    for measure in first_runs, many_series:
        with tempfile.TemporaryDirectory() as folder:
            measure(Path(folder))


if __name__ == "__main__":
    show_header()
    main()
