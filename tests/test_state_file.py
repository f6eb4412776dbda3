"""The state file under crashes, full disks, rivals and damage, and files from earlier releases."""

import json
import resource
import shutil
import signal
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose
from support import command

import hannan

SAVED = Path(__file__).parent / "saved"
JOB = ["--target", "y", "--time", "t", "--by", "shop", "--rule", "mlpoly", "--state", "job.hannan"]


def rounds(start, stop, shops=range(300)):
    rng = np.random.default_rng(start)
    rows = [(t, f"s{shop}", *rng.normal(size=3)) for t in range(start, stop) for shop in shops]
    return pl.DataFrame(rows, schema=["t", "shop", "y", "a", "b"], orient="row")


def second_day(**options):
    return command("combine", "second.csv", *JOB, "--out", "out.parquet", **options)


@pytest.fixture
def job(tmp_path, monkeypatch):
    """In a folder after one day: the state before and after the second day, and its output."""
    monkeypatch.chdir(tmp_path)
    rounds(0, 5).write_csv("first.csv")
    rounds(5, 10).write_csv("second.csv")
    command("combine", "first.csv", *JOB, check=True)
    state = Path("job.hannan")
    old = state.read_bytes()
    second_day(check=True)
    new, out = state.read_bytes(), pl.read_parquet("out.parquet")
    state.write_bytes(old)
    Path("out.parquet").unlink()
    return state, old, new, out


KILLED = """if True:
    import os, signal, sys
    import hannan.api.public
    from hannan.cli import main

    # Die at the n-th event that touches a file, or as the n-th write is about to be synced.
    left = [int(sys.argv.pop(1))]

    def count(*_):
        left[0] -= 1
        if left[0] == 0:
            os.kill(os.getpid(), signal.SIGKILL)

    sync, os.fsync = os.fsync, lambda file: (count(), sync(file))
    touches = lambda event, args: event in ("open", "os.rename", "os.remove") and (
        os.getcwd() in os.path.abspath(str(args[0]))
    )
    sys.addaudithook(lambda event, args: touches(event, args) and count())
    main()
"""


def test_a_kill_at_any_step_leaves_the_old_state_or_the_new_and_a_retry_finishes(job):
    state, old, new, out = job
    left_behind = set()
    for step in range(1, 40):
        state.write_bytes(old)
        line = [sys.executable, "-c", KILLED, str(step), "combine", "second.csv", *JOB]
        killed = subprocess.run([*line, "--out", "out.parquet"], capture_output=True)
        if killed.returncode == 0:
            break
        assert killed.returncode == -signal.SIGKILL
        left_behind.add(state.read_bytes())
        retry = hannan.combine("second.csv", "y", time="t", by="shop", rule="mlpoly", state=state)
        assert retry.to_frame().equals(out)
        assert state.read_bytes() == new
    assert left_behind == {old, new}


def test_a_full_disk_leaves_the_old_state_and_a_retry_finishes(job):
    state, old, new, out = job
    limit = len(new) // 2
    full = second_day(preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)))
    assert full.returncode == 2
    assert "cannot write" in full.stderr
    assert state.read_bytes() == old
    assert not list(Path().glob(".*.tmp"))
    second_day(check=True)
    assert state.read_bytes() == new
    assert pl.read_parquet("out.parquet").equals(out)


def test_runs_at_once_lose_no_update(job):
    for n in range(3):
        rounds(5, 8, shops=[f"new{n}"]).write_csv(f"{n}.csv")
    lines = [[sys.executable, "-m", "hannan", "combine", f"{n}.csv", *JOB] for n in range(3)]
    assert [p.wait() for p in [subprocess.Popen(line) for line in lines]] == [0, 0, 0]
    rounds(8, 9, shops=["new0", "new1", "new2"]).write_csv("all.csv")
    changes = json.loads(command("combine", "all.csv", *JOB, "--json", "-").stdout)["state"]
    assert (changes["new_series"], changes["learned"]) == (0, 3)


def test_a_failure_in_the_callers_block_saves_nothing(job):
    state, old, _, _ = job
    with pytest.raises(ConnectionError), hannan.StateFile(state) as held:
        hannan.combine("second.csv", "y", time="t", by="shop", rule="mlpoly", state=held)
        raise ConnectionError
    assert state.read_bytes() == old


def with_header(path, **changes):
    with zipfile.ZipFile(path) as archive:
        entries = {name: archive.read(name) for name in archive.namelist()}
    entries["header.json"] = json.dumps(json.loads(entries["header.json"]) | changes)
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in entries.items():
            archive.writestr(name, content)


def test_a_damaged_or_newer_file_is_refused_and_left_alone(job):
    state, old, _, _ = job
    middle = old.index(b"journal/outcome.npy") + 400
    flipped = old[:middle] + bytes([old[middle] ^ 1]) + old[middle + 1 :]
    damage = [
        *(
            (lambda data=data: state.write_bytes(data), "damaged")
            for data in (b"", b"y,a", old[:-99], flipped)
        ),
        (lambda: with_header(state, version=3), "upgrade hannan"),
        (lambda: with_header(state, runs=[{}]), "damaged"),
        (lambda: hannan.Combiner("mlpoly").save(state), "saved by Combiner.save"),
    ]
    for spoil, message in damage:
        state.write_bytes(old)
        spoil()
        spoilt = state.read_bytes()
        with pytest.raises(hannan.InputError, match=message):
            hannan.combine("second.csv", "y", time="t", by="shop", rule="mlpoly", state=state)
        assert state.read_bytes() == spoilt


@pytest.mark.parametrize("folder", sorted(SAVED.glob("format-*")), ids=lambda folder: folder.name)
def test_files_saved_by_a_release_open_and_go_on_as_they_did(folder, tmp_path):
    """Never regenerate these files: a change that breaks this test needs a migration."""
    table = pl.read_csv(folder / "next.csv", try_parse_dates=True)
    for name, case in json.loads((folder / "expected.json").read_text()).items():
        state = shutil.copy(folder / name, tmp_path)
        if "options" in case:
            found = hannan.combine(table, "y", state=state, **case["options"]).forecast.to_list()
        else:
            model = hannan.Combiner.load(state)
            model.update(21.0, key="waiting")
            found, (lower, upper) = [model.predict({"a": 20.0, "b": 23.0})], case["forecasts"][1:]
            assert_allclose(np.ptp(model.interval), upper - lower, rtol=0.4)  # few errors widen it
            del case["forecasts"][1:]
        if case.get("options", {}).get("rule", "auto") not in ("auto", "convex"):
            assert_allclose(found, case["forecasts"], rtol=1e-9, err_msg=name)
            continue
        # These rules have changed, so they need only have kept what they had learned.
        outcomes = table["y"].to_numpy() if "options" in case else 22.0
        now, then = (np.abs(np.subtract(f, outcomes)).sum() for f in (found, case["forecasts"]))
        assert now <= 1.25 * then, name
