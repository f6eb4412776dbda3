"""Dask frames, and a real scheduler with worker processes on loopback."""

import json
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from time import sleep

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pytest
from distributed import Client, LocalCluster
from polars.testing import assert_frame_equal
from support import assert_alike, command, shops

import hannan

OPTIONS = {"by": ["region", "shop"], "time": "day", "rule": "mlpoly"}
FLAGS = "--target=y", "--by=region", "--by=shop", "--time=day", "--rule=mlpoly"


@pytest.fixture(scope="module")
def cluster():
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with LocalCluster(n_workers=2, processes=True, **local) as running:
        yield running


def test_a_dask_frame_gives_dask_results():
    table = shops().to_pandas().set_axis(np.arange(960) * 2)
    frame = dd.from_pandas(table, npartitions=5)
    frame, table = frame[~frame.day.between(8, 15)], table[~table.day.between(8, 15)]
    whole = hannan.combine(table, "y", **OPTIONS)
    forecast = hannan.combine(frame, "y", **OPTIONS).forecast
    assert forecast.divisions == frame.divisions
    pd.testing.assert_series_equal(
        frame.assign(forecast=forecast).compute().forecast, whole.forecast
    )
    run = hannan.combine(frame, "y", **OPTIONS)
    pd.testing.assert_frame_equal(run.weights.compute(), whole.weights)
    assert_alike(run.audit().to_dict(), whole.audit().to_dict())


def test_a_dask_frame_of_many_files_keeps_its_partitions(tmp_path):
    table = shops().to_pandas()
    dd.from_pandas(table, npartitions=6).to_parquet(tmp_path, write_index=False)
    frame = dd.read_parquet(tmp_path)
    both = frame.assign(forecast=hannan.combine(frame, "y", **OPTIONS).forecast).compute()
    wanted = hannan.combine(table, "y", **OPTIONS).forecast
    np.testing.assert_array_equal(both.forecast, wanted)
    narrow = frame.assign(forecast=hannan.combine(frame, "y", **OPTIONS).forecast)[
        ["y", "forecast"]
    ]
    np.testing.assert_array_equal(narrow.compute().forecast, wanted)


def test_results_are_not_lined_up_with_rows_that_have_moved():
    table = shops().to_pandas()
    frame = dd.from_map(
        lambda rows: rows.sample(frac=1, ignore_index=True), [table], meta=table[:0]
    )
    run = hannan.combine(frame, "y", **OPTIONS)
    assert len(run.to_frame().compute()) == len(table)
    with pytest.raises(hannan.InputError, match="persist the frame"):
        run.forecast.compute()


def test_a_dask_frame_may_be_one_series_with_dates_as_its_index(cluster):
    table = shops(count=1).drop("region", "shop", "day").to_pandas()
    table.index = pd.date_range("2026-01-01", periods=len(table), name="date")
    frame = dd.from_pandas(table, npartitions=3)
    run = hannan.combine(frame, "y", rule="mlpoly", scheduler=cluster.scheduler_address)
    whole = hannan.combine(table, "y", rule="mlpoly")
    pd.testing.assert_frame_equal(run.to_frame().compute(), whole.to_frame(), check_freq=False)


def test_the_command_runs_on_a_cluster_with_a_state(cluster, tmp_path):
    table, audits = shops(), []
    for day, rows in enumerate([table[:600], table[600:]]):
        rows.write_parquet(tmp_path / "in.parquet")
        for name, more in ("here", []), ("there", ["--scheduler", cluster.scheduler_address]):
            files = f"--out={tmp_path / name}", f"--state={tmp_path / name}.state", "--json=-"
            done = command("combine", tmp_path / "in.parquet", *FLAGS, *files, *more)
            audits.append(json.loads(done.stdout))
        assert_frame_equal(*(pl.read_parquet(tmp_path / name) for name in ("here", "there")))
        assert_alike(*audits[2 * day :])


def test_bad_input_on_a_worker_is_one_clear_error(cluster, tmp_path):
    pl.concat([shops(), shops()[7]]).write_parquet(tmp_path / "in.parquet")
    done = command(
        "combine", tmp_path / "in.parquet", *FLAGS, "--scheduler", cluster.scheduler_address
    )
    assert done.returncode == 2 and done.stderr.count("Error") == 1
    assert "in.parquet, row 961, column 'day': the same time and series as row 8" in done.stderr


def pause_one_task(folder):
    """On a worker: the first to finish a part's forecasts says who it is, and then hangs."""
    from hannan.engine.partitions import work

    write = work.write_shuffled

    def write_and_pause(path, *rest):
        write(path, *rest)
        if path.name.startswith("results") and not os.path.lexists(Path(folder, "paused")):
            Path(folder, "paused").symlink_to(str(os.getpid()))
            sleep(600)

    work.write_shuffled = write_and_pause


def test_a_worker_killed_in_the_middle_changes_nothing(cluster, tmp_path):
    table = shops()
    table[:600].write_parquet(tmp_path / "in.parquet")
    options = OPTIONS | {"state": tmp_path / "state", "scheduler": cluster.scheduler_address}
    with Client(cluster, set_as_default=False) as client, ThreadPoolExecutor() as background:
        client.run(pause_one_task, str(tmp_path), workers=[min(client.nthreads())])
        running = background.submit(hannan.combine, tmp_path / "in.parquet", "y", **options)
        while not (os.path.lexists(tmp_path / "paused") or running.done()):
            sleep(0.05)
        os.kill(int((tmp_path / "paused").readlink().name), signal.SIGKILL)
        first = running.result(timeout=500)
    second = hannan.combine(table[600:], "y", **options)
    whole = hannan.combine(table, "y", **OPTIONS)
    assert pl.concat([first.forecast, second.forecast]).equals(whole.forecast)
    assert_alike(
        first.audit().to_dict(), hannan.combine(table[:600], "y", **OPTIONS).audit().to_dict()
    )


def test_without_dask_the_message_says_what_to_install(tmp_path):
    shops().write_csv(tmp_path / "in.csv")
    program = "import sys; sys.modules['distributed'] = None; from hannan.cli import main; main()"
    line = ["combine", tmp_path / "in.csv", *FLAGS, "--scheduler", "unused"]
    done = subprocess.run([sys.executable, "-c", program, *line], capture_output=True, text=True)
    assert done.returncode == 2 and "pip install 'hannan[dask]'" in done.stderr
