"""What the one engine gives every task: partitions, a state, and results that can be pickled."""

import multiprocessing
import pickle

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose
from polars.testing import assert_frame_equal
from support import assert_alike, shops

import hannan
from hannan.engine.partitions import memory_limits, sources

KEYS, DAY = {"by": ["region", "shop"], "time": "day"}, pl.col("day")


@pytest.fixture(autouse=True)
def small_slices(monkeypatch):
    monkeypatch.setattr(memory_limits, "CELLS_IN_MEMORY", 4000)
    monkeypatch.setattr(sources, "CELLS_TO_A_PARTITION", 1500)


def losses():
    return shops().with_columns((pl.col(*"abcd") - pl.col("y").fill_null(20)) ** 2).drop("y")


def flats():
    """A class and a category that the first slice does not have."""
    band = pl.when(pl.col("y") > 22).then(pl.lit("high")).otherwise(pl.lit("low"))
    return shops(gaps=False).with_columns(
        town=pl.format("town {}", pl.col("shop") % 2 + 2 * (DAY > 30)),
        band=pl.when(DAY > 25, pl.col("y") < 17).then(pl.lit("least")).otherwise(band),
    )


CALLS = {
    "combine": (shops, lambda t, **o: hannan.combine(t, "y", rule="mlpoly", **o)),
    "allocate": (losses, lambda t, **o: hannan.allocate(t, **o)),
    "numbers": (flats, lambda t, **o: hannan.learn(t, "y", ignore="band", **o)),
    "classes": (flats, lambda t, **o: hannan.learn(t, "band", ignore="y", **o)),
}


@pytest.mark.parametrize("as_file", [False, True])
@pytest.mark.parametrize("task", CALLS)
def test_partitions_change_nothing(task, as_file, tmp_path):
    make, call = CALLS[task]
    table = make()
    table.write_parquet(tmp_path / "t.parquet")
    ours, whole = (
        call(tmp_path / "t.parquet" if as_file else table, **KEYS, parts=4),
        call(table, **KEYS),
    )
    assert_frame_equal(ours.to_frame(), whole.to_frame())
    assert ours.audit().loss == pytest.approx(whole.audit().loss)
    for name, comparator in whole.audit().comparators.items():
        assert ours.audit().comparators[name].loss == pytest.approx(comparator.loss, 1e-3, 1e-3)


def test_an_audit_works_in_partitions(tmp_path):
    shops().write_parquet(tmp_path / "t.parquet")
    audits = (hannan.audit(tmp_path / "t.parquet", "y", "a", **KEYS, parts=n) for n in (4, 1))
    assert_alike(*(audit.to_dict() for audit in audits))


@pytest.mark.parametrize("parts", [None, 2])
@pytest.mark.parametrize("task", ["allocate", "numbers"])
def test_a_state_goes_on_as_one_run_would(task, parts, tmp_path):
    make, call = CALLS[task]
    runs = [
        call(rows, **KEYS, state=tmp_path / "job", parts=parts) for rows in make().iter_slices(240)
    ]
    whole = call(make(), **KEYS)
    assert_frame_equal(pl.concat(run.to_frame() for run in runs), whole.to_frame())
    assert sum(run.audit().loss for run in runs) == pytest.approx(whole.audit().loss)


def test_draws_differ_from_one_run_of_a_job_to_the_next(tmp_path):
    days = shops(count=1, days=30, gaps=False).drop("y").partition_by("day")
    options = KEYS | {"rule": "uniform", "draw": 0, "state": tmp_path / "job"}
    assert len({hannan.allocate(day, **options).drawn[0] for day in days}) == 4


def test_a_rate_that_depends_on_the_whole_table_is_refused_for_a_piece_of_it(tmp_path):
    for piece in {"parts": 2}, {"state": tmp_path / "job"}:
        with pytest.raises(hannan.InputError, match="give --rate"):
            hannan.allocate(losses(), rule="hedge", **KEYS, **piece)


def test_a_series_in_chunks_takes_a_state_and_can_be_retried(tmp_path, monkeypatch):
    monkeypatch.setattr(memory_limits, "memory_limit", lambda: 0)
    table, options = (
        shops(count=1, days=2400).drop("region", "shop"),
        {"rule": "mlpoly", "time": "day"},
    )
    found = []
    for rows in table[:1200], table[1200:], table[1200:]:
        rows.write_parquet(tmp_path / "t.parquet")
        run = hannan.combine(tmp_path / "t.parquet", "y", **options, state=tmp_path / "job")
        found.append(run.forecast)
    assert run.changes.retry and found[1].equals(found[2])
    assert_allclose(pl.concat(found[:2]), hannan.combine(table, "y", **options).forecast)


@pytest.mark.parametrize("form", ["polars", "pandas", "file", "parts", "state"])
@pytest.mark.parametrize("task", ["combine", "allocate", "classes"])
def test_a_run_can_be_pickled(task, form, tmp_path):
    make, call = CALLS[task]
    make().write_csv(tmp_path / "t.csv")
    table = {"pandas": make().to_pandas(), "file": tmp_path / "t.csv"}.get(form, make())
    more = {"parts": {"parts": 2}, "state": {"state": tmp_path / "job", "parts": 2}}.get(form, {})
    run = call(table, **KEYS, **more)
    saved, frame, loss = pickle.dumps(run), run.to_frame(), run.audit().loss
    del run
    copy = pickle.loads(saved)
    assert copy.to_frame().equals(frame) and copy.audit().loss == loss


def last_forecast(*arguments):
    return hannan.combine(*arguments, rule="uniform").forecast[-1]


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_worker_takes_arrays_and_refuses_tables_at_once():
    frame = pl.DataFrame({"y": [1.0], "a": 2.0, "b": 3.0})
    assert last_forecast(frame, "y") == 2.5
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(last_forecast, [np.array([[2.0, 3]]), [1.0]]).get(120) == 2.5
        with pytest.raises(hannan.InputError, match="spawn"):
            pool.apply_async(last_forecast, [frame.to_pandas(), "y"]).get(60)


def test_an_audit_learns_nothing_so_a_later_date_does_not_stop_it():
    made = pl.date(2024, 1, 1) + pl.duration(days="day")
    table = shops(count=1).with_columns(day=made, due=made + pl.duration(days=3))
    assert hannan.audit(table, "y", "a", **KEYS).scored_rows > 20
    with pytest.raises(hannan.InputError, match="due"):
        hannan.combine(table, "y", **KEYS)
