"""Intervals at several levels and horizons, in pools, and beside the experts' own."""

import json
import shutil

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from polars.testing import assert_frame_equal
from pytest import approx
from support import ROOT, SHARED, needs_shared

import hannan
from hannan.compiling import saved_arrays
from hannan.engine.partitions import memory_limits, sources
from hannan.engine.partitions.on_disk import OnDisk
from hannan.learners import conformal
from hannan.losses.forecast import SQUARE, ForecastLoss
from hannan.state.format1_intervals import upgrade_trackers

ROLES = {"target": "y", "time": "cutoff", "by": "item", "id": "step", "rule": "uniform"}
WIDTH = pl.col("upper") - pl.col("lower")
COVERED = pl.col("y").is_between("lower", "upper").mean()


def windows(items, rounds, steps, growth=1.0):
    """Errors grow with the series, and with the root of the horizon. The experts do not show it."""
    rng = np.random.default_rng(0)
    item, cutoff, step = np.indices((items, rounds, steps)).reshape(3, -1)
    level = 100 * np.exp(rng.normal(size=items))[item] * growth**cutoff
    noise = 0.03 * level * rng.normal(size=(4, len(item)))
    experts = dict(zip("abc", level + noise[1:], strict=True))
    keys = {"item": item, "cutoff": cutoff, "step": step + 1}
    return pl.DataFrame(keys | {"y": level + noise[0] * np.sqrt(step + 1)} | experts)


def with_own_intervals(table):
    reach = 0.04 * pl.col("a") * pl.col("step").sqrt()
    return table.with_columns(**{"a-lo-80": pl.col("a") - reach, "a-hi-80": pl.col("a") + reach})


@pytest.mark.parametrize(("items", "rounds", "pool"), [(300, 10, "item"), (4, 400, None)])
def test_each_horizon_is_covered(items, rounds, pool):
    out = hannan.combine(windows(items, rounds, 4), interval=0.8, pool=pool, **ROLES).to_frame()
    assert_allclose(out.group_by("step").agg(share=COVERED)["share"], 0.8, atol=0.02)


def test_growing_series_are_covered():
    run = hannan.combine(windows(30, 100, 1, growth=1.05), interval=0.8, **ROLES)
    assert run.audit().interval.coverage == approx(0.8, abs=0.02)


@pytest.mark.parametrize("row", [0, 1, 50])
@pytest.mark.parametrize("experts", [[0.0], [9.0, 11.0]])
def test_one_huge_outcome_is_soon_forgotten(experts, row):
    x = np.tile(experts, (100, 1))
    y = x.mean() + np.random.default_rng(1).normal(size=100)
    runs = (
        hannan.combine(x, outcomes, rule="uniform", interval=0.9)
        for outcomes in (y, np.where(np.arange(100) == row, 1e30, y))
    )
    clean, spoilt = ((run.upper - run.lower)[row + 20 :] for run in runs)
    assert (spoilt / clean).max() < 1.6
    assert (spoilt / clean).mean() < 1.3


def test_a_series_that_is_not_pooled_has_the_intervals_that_it_has_alone():
    table = windows(3, 12, 3)
    both, alone = (
        hannan.combine(rows, interval=0.8, **ROLES).to_frame().filter(item=1)
        for rows in (table, table.filter(item=1))
    )
    assert_frame_equal(both, alone)


def test_levels_are_nested_named_as_nixtla_does_and_audited(tmp_path):
    levels, state = [0.975, 0.8, 0.81], tmp_path / "job"
    run = hannan.combine(windows(2, 150, 1), interval=levels, state=state, **ROLES)
    out, audit = run.to_frame(), run.audit()
    names = [f"forecast-lo-{n}" for n in (97.5, 81, 80)] + ["forecast"]
    names += [f"forecast-hi-{n}" for n in (80, 81, 97.5)]
    assert (np.diff(out[names].to_numpy()) >= 0).all()
    inside = [out["y"].is_between(out[names[k]], out[names[-1 - k]]).mean() for k in (2, 1, 0)]
    for found in audit.intervals, hannan.show_state(state).lifetime.intervals:
        assert [each.level for each in found] == sorted(levels)
        assert [each.coverage for each in found] == approx(inside)
    assert audit.interval.level == audit.to_dict()["interval"]["level"] == 0.8
    assert "The 97.5% interval covered" in " ".join(str(run.summary()).split())
    with pytest.raises(hannan.InputError, match="forecast-lo-80"):
        _ = run.lower


def test_a_live_model_keeps_several_levels_through_a_file(tmp_path):
    table, model = windows(1, 20, 1), hannan.Combiner("uniform", interval=[0.5, 0.9])
    for *experts, outcome in table.select(*"abc", "y").rows():
        model.predict(experts)
        model.save(tmp_path / "live")
        model = hannan.Combiner.load(tmp_path / "live")
        model.update(outcome)
    last = hannan.combine(table, interval=[0.5, 0.9], **ROLES).to_frame().row(-1)[-4:]
    assert_allclose([*model.intervals[0.5], *model.intervals[0.9]], last)


def test_a_given_horizon_counts_and_not_the_rows_place(tmp_path):
    rng, day, ahead = np.random.default_rng(2), np.arange(150).repeat(2), np.tile([1, 9], 150)
    y = rng.normal(size=150).repeat(2)
    table = pl.DataFrame(
        {"day": day, "ahead": ahead, "y": y, "a": y + ahead * rng.normal(size=300)}
    )
    table = table.with_columns(pl.col("day").cast(pl.Date), ahead=pl.format("{} days", "ahead"))
    options = {"time": "day", "horizon": "ahead", "rule": "uniform", "interval": 0.8}
    out = hannan.combine(table, "y", **options).to_frame()
    near, far = out.select(WIDTH).to_series().tail(2)
    assert 5 * near < far < 15 * near
    assert_frame_equal(hannan.combine(table, "y", state=tmp_path / "s", **options).to_frame(), out)


@pytest.mark.parametrize("pool", [None, "item"])
def test_states_and_partitions_give_the_intervals_of_one_run(pool, tmp_path, monkeypatch):
    table = with_own_intervals(windows(3, 8, 3)).sort("cutoff", "item", "step")
    options = ROLES | {"interval": [0.8, 0.95], "pool": pool, "delay": 1}
    whole = hannan.combine(table, **options).to_frame()
    days = [hannan.combine(rows, state=tmp_path / "s", **options) for rows in table.iter_slices(18)]
    assert_frame_equal(pl.concat(run.to_frame() for run in days), whole)
    table.write_parquet(tmp_path / "t.parquet")
    monkeypatch.setattr(memory_limits, "CELLS_IN_MEMORY", 10)
    monkeypatch.setattr(sources, "CELLS_TO_A_PARTITION", 300)
    parted = hannan.combine(tmp_path / "t.parquet", **options)
    assert pool or isinstance(parted._results, OnDisk)  # one pool is not cut up
    assert_frame_equal(parted.to_frame(), whole)


def test_the_experts_own_intervals_give_the_first_width_unless_ignored():
    table = with_own_intervals(windows(2, 1, 3))
    out = hannan.combine(table, interval=0.8, **ROLES).to_frame()
    assert_allclose(out.select(WIDTH).to_series(), table["a-hi-80"] - table["a-lo-80"], rtol=0.02)
    plain = hannan.combine(table.drop("a-lo-80", "a-hi-80"), interval=0.8, **ROLES).upper
    assert_array_equal(hannan.combine(table, interval=0.8, ignore="a-lo-80", **ROLES).upper, plain)
    swapped = table.rename({"a-lo-80": "a-hi-80", "a-hi-80": "a-lo-80"})
    assert_array_equal(hannan.combine(swapped, interval=0.8, **ROLES).upper, plain)


def test_a_tracker_of_format_1_keeps_its_width():
    """It was the mean error, times 2.06 for normal errors at 90%, times exp(0.05 debt)."""
    counts = np.array([3.3, 10, 100])
    old = {"errors": 7 * counts, "counts": counts, "debt": [6], "rows_learned": [2000]}
    old |= {"wait": [0], "floor": [-np.inf], "round_over": [1]}
    arrays = upgrade_trackers({f"in/{k}": np.array(v) for k, v in old.items()}, "in", True)
    tracker = conformal.interval_tracker([0.9], ForecastLoss(SQUARE), by_horizon=True)
    for name, array in saved_arrays(tracker).items():
        array[...] = arrays[f"in/{name}"]
    cache = np.zeros(conformal.cache_size([0.9]))
    tracker.predict(np.array([0.0, 1, 3]), cache)
    assert cache[1] == approx(7 * 2.06 * np.exp(0.3), rel=0.07)


def test_a_job_of_format_1_goes_on_with_about_the_widths_that_its_release_gave(tmp_path):
    """They are somewhat wider, since seven errors are few."""
    folder = ROOT / "tests" / "saved" / "format-1"
    options = json.loads((folder / "expected.json").read_text())["auto.hannan"]["options"]
    state = shutil.copy(folder / "auto.hannan", tmp_path)
    out = hannan.combine(folder / "next.csv", "y", state=state, **options).to_frame()
    assert_allclose(out.select(WIDTH).to_series()[:2], [2.28, 2.61], rtol=0.4)


@needs_shared
def test_a_real_backtest_is_covered_at_each_horizon():
    table = SHARED / "hierarchy" / "windows.parquet"
    out = hannan.combine(table, pool="unique_id", interval=0.8).to_frame()
    assert_allclose(out.group_by(pl.col("ds").dt.month()).agg(s=COVERED)["s"], 0.8, atol=0.02)
