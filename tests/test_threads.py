"""Cutting the work up for threads changes no result."""

import threading

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from support import assert_alike, shops

import hannan
from hannan.protocol import banks
from hannan.regret import sampling
from hannan.tables.keys import number_keys
from hannan.tasks import scoring
from hannan.threads import side_by_side, thread_count

KEYS = {"by": ["region", "shop"], "time": "day"}


@pytest.fixture
def finely(monkeypatch):
    def cut():
        monkeypatch.setenv("HANNAN_THREADS", "3")
        monkeypatch.setattr(banks, "_FEWEST_STEPS", 1)
        monkeypatch.setattr(scoring, "_CELLS_TO_A_SPAN", 300)

    monkeypatch.setenv("HANNAN_THREADS", "1")
    monkeypatch.setattr(sampling, "_ENOUGH_CELLS", 1000)
    return cut


@pytest.mark.parametrize("gaps", [False, True])
@pytest.mark.parametrize(
    "options",
    [
        {"delay": 2, "interval": 0.8},
        {"pool": "shop"},
        {"rule": "mlpoly"},
        {"rule": "hedge", "rate": 0.1, "delay": 1},
    ],
)
def test_threads_give_the_result_of_one(options, gaps, finely):
    table = shops(gaps=gaps)
    one = hannan.combine(table, "y", **KEYS, **options)
    audit = one.audit(segments=[20]).to_dict()
    finely()
    many = hannan.combine(table, "y", **KEYS, **options)
    assert_frame_equal(many.to_frame(), one.to_frame(), check_exact=True)
    assert_alike(many.audit(segments=[20]).to_dict(), audit)


def test_threads_share_a_saved_state(tmp_path, finely):
    table = shops()
    wanted = hannan.combine(table, "y", **KEYS, delay=1).forecast
    finely()
    halves = table.filter(pl.col("day") < 25), table.filter(pl.col("day") >= 25)
    runs = [hannan.combine(half, "y", **KEYS, delay=1, state=tmp_path / "s") for half in halves]
    assert pl.concat([run.forecast for run in runs]).equals(wanted)


def test_progress_counts_every_row_once(finely):
    finely()
    seen = []
    hannan.combine(shops(), "y", **KEYS, rule="mlpoly", progress=lambda *now: seen.append(now))
    assert len(seen) > 3 and seen == sorted(set(seen)) and seen[-1] == (960, 960)


def test_work_runs_side_by_side_and_does_not_multiply_the_threads(monkeypatch):
    monkeypatch.setenv("HANNAN_THREADS", "2")
    both = threading.Barrier(2, timeout=60)

    def work(item):
        both.wait()
        return item, thread_count()

    assert list(side_by_side(work, "abcd")) == [(item, 1) for item in "abcd"]


def test_a_bad_thread_count_is_named(monkeypatch):
    monkeypatch.setenv("HANNAN_THREADS", "many")
    with pytest.raises(hannan.InputError, match="HANNAN_THREADS"):
        hannan.combine([[1.0, 2.0]], [1.0], rule="mlpoly")


@pytest.mark.parametrize("in_order", [False, True])
def test_keys_are_numbered_as_numpy_would(in_order):
    values = np.random.default_rng(0).integers(0, 90_000, 400_000)
    values = np.sort(values) if in_order else values
    codes, distinct = number_keys([pl.Series("key", values)])
    wanted, inverse = np.unique(values, return_inverse=True)
    assert np.array_equal(distinct["key"], wanted) and np.array_equal(codes, inverse)
