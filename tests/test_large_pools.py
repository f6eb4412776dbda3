"""A pool whose rounds are learned from in blocks."""

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose
from polars.testing import assert_frame_equal

import hannan
from hannan.compiling import tier
from hannan.protocol import crowds

KEYS = {"pool": "item", "time": "day", "context": "kind"}


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(crowds, "_ROWS_TO_A_BLOCK", 32)
    monkeypatch.setattr(crowds, "_ROWS_TO_A_STRIPE", 4)
    monkeypatch.setenv("HANNAN_THREADS", "3")


def items(count=300, days=8):
    """`a` is best, but comes late. All miss the sales of one kind, whose items are neighbours."""
    rng = np.random.default_rng(0)
    item, day = np.divmod(np.arange(count * days), days)
    level, kind = rng.normal(size=len(day)), item * 5 // count
    a, b, c = level + [[0.3], [1], [1]] * rng.normal(size=(3, len(day)))
    y = np.where(rng.random(len(day)) < 0.05, np.nan, level + (kind == 2))
    columns = {"item": item, "day": day, "kind": [f"k{k}" for k in kind], "y": y}
    table = pl.DataFrame(columns | {"a": np.where(day > 0, a, np.nan), "b": b, "c": c})
    return table.fill_nan(None).filter(pl.col("item") < count // 2 + 30 * pl.col("day"))


@pytest.mark.parametrize("options", [{}, {"delay": 1, "rule": "convex"}, {"loss": "absolute"}])
def test_blocks_learn_about_as_much_as_one_row_after_another(monkeypatch, options):
    table = items()
    runs = [hannan.combine(table, "y", **KEYS, **options)]
    runs += [hannan.combine(table, "y", by="item", time="day", context="kind", **options)]
    monkeypatch.setattr(crowds, "_ROWS_TO_A_BLOCK", 10**6)
    runs += [hannan.combine(table, "y", **KEYS, **options)]
    blocks, apart, in_turn = (((run.forecast - table["y"]) ** 2).sum() for run in runs)
    assert blocks != in_turn and blocks < 1.03 * in_turn < apart


def test_threads_parts_and_other_pools_change_nothing(monkeypatch):
    table = items()
    both = pl.concat(table.with_columns(land=pl.lit(land)) for land in "pq")
    runs = [hannan.combine(table, "y", **KEYS, parts=parts) for parts in (1, 4)]
    twice = hannan.combine(both, "y", by="land", **KEYS).forecast
    monkeypatch.setenv("HANNAN_THREADS", "1")
    one = hannan.combine(table, "y", **KEYS)
    assert twice.equals(pl.concat([one.forecast] * 2))
    for run in runs:
        assert_frame_equal(run.weights_frame(), one.weights_frame(), check_exact=True)
        assert run.forecast.equals(one.forecast)


def test_a_daily_job_gives_the_backtest(tmp_path):
    table = items().sort("day")
    options = KEYS | {"delay": 1, "expert": ["a", "b", "c"]}
    days = table.partition_by("day")
    runs = [hannan.combine(day, "y", **options, state=tmp_path / "s") for day in days]
    whole = hannan.combine(table, "y", **options).forecast
    assert_allclose(pl.concat(run.forecast for run in runs), whole, rtol=1e-9)


def test_the_tiers_agree_and_a_row_is_explained():
    table = items(count=140, days=3)
    run = hannan.combine(table, "y", **KEYS)
    assert run.explain(len(table) - 1).forecast == pytest.approx(run.forecast[-1])
    with tier("python"):
        assert_allclose(hannan.combine(table, "y", **KEYS).forecast, run.forecast, rtol=1e-9)
