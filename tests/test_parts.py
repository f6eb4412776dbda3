"""A run in parts gives the results of a run in memory."""

import gc
import json
from dataclasses import asdict

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from support import ROOT, SHARED, assert_alike, command, needs_shared, shops

import hannan
from hannan.engine import request
from hannan.engine.partitions import chunks, memory_limits, sources, work
from hannan.engine.partitions.on_disk import OnDisk
from hannan.tables.shuffle import partition_of

KEYS = {"by": ["region", "shop"], "time": "day"}
FLAGS = "--target=y", "--by=region", "--by=shop", "--time=day", "--rule=mlpoly"


@pytest.fixture(autouse=True)
def small_slices(monkeypatch):
    monkeypatch.setattr(memory_limits, "CELLS_IN_MEMORY", 4000)
    monkeypatch.setattr(sources, "CELLS_TO_A_PARTITION", 1500)


@pytest.fixture
def file(tmp_path):
    shops().write_parquet(tmp_path / "shops.parquet", row_group_size=100)
    return tmp_path / "shops.parquet"


def assert_same_run(parted, whole):
    assert isinstance(parted._results, OnDisk) and not isinstance(whole._results, OnDisk)
    assert_frame_equal(parted.to_frame(), whole.to_frame(), check_exact=True)
    assert_frame_equal(parted.weights_frame(), whole.weights_frame(), check_exact=True)
    assert parted.offset.equals(whole.offset) and parted.weights.equals(whole.weights)
    assert_alike(parted.audit().to_dict(), whole.audit().to_dict())
    assert parted.overview() == whole.overview()


@pytest.mark.parametrize(
    "options", [{"interval": 0.8, "delay": 2}, {"pool": "shop"}, {"rule": "mlpoly"}]
)
def test_a_large_file_is_combined_in_parts(file, options):
    parted = hannan.combine(file, "y", **KEYS, **options)
    assert_same_run(parted, hannan.combine(file, "y", **KEYS, **options, parts=1))


@pytest.mark.parametrize(
    ("count", "options"),
    [
        (1, {"ignore": ["region", "shop", "day"], "interval": 0.8, "delay": 3}),
        (6, {"time": "day", "id": "shop", "ignore": "region", "rule": "mlpoly"}),
        (6, {"time": "day", "pool": "shop", "ignore": "region"}),
    ],
)
def test_a_series_larger_than_memory_runs_in_chunks(tmp_path, monkeypatch, count, options):
    monkeypatch.setattr(memory_limits, "memory_limit", lambda: 0)
    table = shops(count=count, days=1200 // count)
    table.with_columns(pl.when(pl.row_index() > 500).then("a")).write_parquet(
        tmp_path / "t.parquet"
    )
    ours, whole = (
        hannan.combine(tmp_path / "t.parquet", "y", **options, parts=n) for n in (None, 1)
    )
    assert_frame_equal(ours.to_frame(), whole.to_frame(), check_exact=True)
    assert_frame_equal(ours.weights_frame(), whole.weights_frame())
    assert ours.overview() == whole.overview()
    found, wanted = ours.audit().to_dict(), whole.audit().to_dict()
    wanted["comparators"] = {name: wanted["comparators"][name] for name in found["comparators"]}
    assert list(found["comparators"])[:3] == ["mean", "median", "best_expert"]
    assert found.pop("guarantee")["verdict"] == wanted["guarantee"]["verdict"]
    assert_alike(found, {name: wanted[name] for name in found})
    assert ours.audit().bound == pytest.approx(whole.audit().bound)
    ours.report(tmp_path / "report.html")


def nixtla_frame():
    frame = shops(count=12).drop("region").rename({"shop": "unique_id", "day": "cutoff"})
    frame = pl.concat(frame.with_columns(ds=pl.col("cutoff") + h) for h in (1, 2))
    return frame.with_columns(y=(pl.col("ds") % 7).cast(float))


def test_a_nixtla_frame_is_not_pooled_past_a_fixed_number_of_series(tmp_path, monkeypatch):
    for module in request, sources:
        monkeypatch.setattr(module, "MOST_POOLED_UNASKED", 11)
    nixtla_frame().write_parquet(file := tmp_path / "t.parquet")
    ours, apart = hannan.combine(file), hannan.combine(file, by="unique_id", parts=1)
    assert ours._results.plan.partitions > 1 and "too many series to pool" in ours.summary()
    assert hannan.combine(nixtla_frame()).forecast.equals(apart.forecast)
    assert_frame_equal(ours.to_frame(), apart.to_frame(), check_exact=True)
    last = nixtla_frame().filter(cutoff=39).drop("y")
    future = last.with_columns(pl.col("cutoff", "ds") + 1)
    assert_frame_equal(ours.predict(future), apart.predict(future))
    asked = (hannan.combine(file, pool="unique_id", parts=n).forecast for n in (None, 1))
    assert next(asked).equals(next(asked))


@pytest.mark.parametrize("order", ["unique_id", "a"])
def test_a_pool_larger_than_memory_may_be_in_any_order(tmp_path, monkeypatch, order):
    monkeypatch.setattr(memory_limits, "memory_limit", lambda: 10_000)
    monkeypatch.setattr(chunks, "_CELLS_TO_A_CHUNK", 2000)
    nixtla_frame().sort(order).write_parquet(tmp_path / "t.parquet")
    ours, whole = (hannan.combine(tmp_path / "t.parquet", parts=n) for n in (None, 1))
    assert len(ours._results._files) > 2
    assert_frame_equal(ours.to_frame(), whole.to_frame(), check_exact=True)
    assert_frame_equal(ours.weights_frame(), whole.weights_frame())
    assert ours.audit().loss == pytest.approx(whole.audit().loss)


def test_a_run_in_chunks_watches_only_its_latest_rounds(tmp_path, monkeypatch):
    monkeypatch.setattr(memory_limits, "memory_limit", lambda: 10_000)
    monkeypatch.setattr(chunks, "_CELLS_TO_A_CHUNK", 2000)
    monkeypatch.setattr(work, "_WATCHED_ROUNDS", 700)
    noise = np.random.default_rng(0).normal(size=(3, 2000))
    table = pl.DataFrame({"t": range(2000), **dict(zip("yab", 100 + noise, strict=True))})
    silent = pl.when(~pl.col("t").is_in([250, 1450])).then("a")
    table.with_columns(silent).write_parquet(path := tmp_path / "t.parquet")
    runs = (hannan.combine(path, "y", time="t", rule="mlpoly", parts=n) for n in (1, None))
    times = [sorted(each.time for each in run.alarms if each.kind == "silent") for run in runs]
    assert times == [[250, 1450], [1450]]


def test_quantiles_of_one_outcome_stay_together():
    table = shops(count=8).join(pl.DataFrame({"q": [0.1, 0.5, 0.9]}), how="cross")
    table = table.with_columns(pl.col(*"abcd") + pl.col("q"))
    runs = [hannan.combine(table, "y", **KEYS, quantile="q", parts=parts) for parts in (4, 1)]
    assert_same_run(*runs)


def test_long_and_nixtla_tables_work_in_parts():
    long = shops().unpivot(list("abcd"), index=["region", "shop", "day", "y"])
    options = KEYS | {"model": "variable", "value": "value", "rule": "mlpoly"}
    assert_same_run(*(hannan.combine(long, "y", **options, parts=n) for n in (4, 1)))
    frame = shops().rename({"shop": "unique_id", "day": "cutoff"})
    frame = frame.with_columns(ds=pl.col("cutoff") + 2)
    assert_same_run(*(hannan.combine(frame, rule="mlpoly", parts=n) for n in (4, 1)))


@needs_shared
def test_a_hub_works_in_parts(monkeypatch):
    monkeypatch.undo()
    hub = SHARED / "published" / "hub"
    assert_same_run(*(hannan.combine(hub, rule="mlpoly", parts=n) for n in (2, 1)))


@pytest.mark.parametrize("parts", [1, 4])
def test_a_folder_is_one_table(tmp_path, parts):
    table = shops().with_columns(pl.when(pl.col("day") > 4).then("d").alias("d"))
    for (day,), rows in table.partition_by("day", as_dict=True).items():
        for (region,), some in rows.partition_by("region", as_dict=True).items():
            folder = tmp_path / f"batch={day}" / f"region={region}"
            folder.mkdir(parents=True)
            some.drop("region", "day", *"d" * (day <= 4)).write_parquet(folder / "0.parquet")
    (tmp_path / "_SUCCESS").touch()
    run = hannan.combine(tmp_path, "y", by=["region", "shop"], rule="mlpoly", parts=parts)
    whole = hannan.combine(table.sort("day", "region", "shop"), "y", **KEYS, rule="mlpoly")
    assert run.forecast.equals(whole.forecast)
    assert list(run.overview().skipped_columns) == ["batch"]


def test_a_bad_cell_is_named_by_its_file_and_row(tmp_path):
    (tmp_path / "in").mkdir(), (tmp_path / "scratch").mkdir()
    table = shops()
    table[900, "b"] = np.inf
    table[:500].write_parquet(tmp_path / "in" / "1.parquet")
    table[500:].write_parquet(tmp_path / "in" / "2.parquet")
    with pytest.raises(hannan.InputError, match=r"in, 2.parquet, row 401, column 'b': inf"):
        hannan.combine(tmp_path / "in", "y", **KEYS, scratch=tmp_path / "scratch")
    assert not any((tmp_path / "scratch").iterdir())


def test_a_step_back_in_time_between_slices_is_refused(tmp_path):
    table = shops().rename({"day": "week"}).with_columns(pl.col("week") % 20 * 2)
    table.write_parquet(tmp_path / "t.parquet")
    with pytest.raises(hannan.InputError, match="the time may be in 'week'"):
        hannan.combine(tmp_path / "t.parquet", "y", by=["region", "shop"], rule="mlpoly")


def test_the_scratch_folder_goes_with_the_run(file, tmp_path):
    run = hannan.combine(file, "y", **KEYS, rule="mlpoly", scratch=tmp_path)
    assert len(run.forecast) == 960 and len(list(tmp_path.iterdir())) == 2
    del run
    gc.collect()
    assert list(tmp_path.iterdir()) == [file]


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".jsonl", ".parquet", ".arrow", ".xlsx", ""])
def test_every_format_is_written_as_from_memory(file, tmp_path, suffix):
    paths = tmp_path / f"parted{suffix}", tmp_path / f"whole{suffix}"
    for path, parts in zip(paths, (4, 1), strict=True):
        run = hannan.combine(file, "y", **KEYS, rule="mlpoly", parts=parts)
        run.write(path)
        run.write(path)
    assert_frame_equal(*(hannan.tables.read_table(path).cells for path in paths))
    assert len(list(tmp_path.iterdir())) == 3


def test_a_folder_of_other_files_is_never_replaced(file, tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / "mine.parquet").write_text("mine")
    done = command("combine", file, *FLAGS, "--out", tmp_path / "out")
    assert done.returncode == 2 and "a folder that holds 'mine.parquet'" in done.stderr
    done = command("combine", tmp_path, *FLAGS, "--out", tmp_path / "new.parquet")
    assert done.returncode == 2 and "part of the input" in done.stderr
    (tmp_path / "o").mkdir()
    done = command("combine", file, *FLAGS, f"--out={tmp_path}/o", f"--json={tmp_path}/o/a.json")
    assert done.returncode == 2 and "its folder is another output" in done.stderr
    assert (tmp_path / "out" / "mine.parquet").read_text() == "mine"


def test_a_folder_that_cannot_be_replaced_stays(file, tmp_path, monkeypatch):
    run = hannan.combine(file, "y", **KEYS, rule="mlpoly", parts=1)
    run.write(tmp_path / "out")

    def refuse(*paths):
        raise OSError(5, "Input/output error")

    monkeypatch.setattr(type(tmp_path), "replace", refuse)
    with pytest.raises(hannan.InputError, match="Input/output error"):
        run.write(tmp_path / "out")
    assert_frame_equal(pl.read_parquet(tmp_path / "out"), run.to_frame())
    assert len(list(tmp_path.iterdir())) == 2


def test_the_command_works_in_parts(file, tmp_path):
    audits = []
    for parts in 4, 1:
        outputs = f"--out={tmp_path}/out{parts}.csv", f"--weights={tmp_path}/weights{parts}.csv"
        done = command("combine", file, *FLAGS, *outputs, f"--parts={parts}", "--json=-")
        audits.append(json.loads(done.stdout))
    assert_alike(*audits)
    for name in "out", "weights":
        assert (tmp_path / f"{name}4.csv").read_text() == (tmp_path / f"{name}1.csv").read_text()
    assert len(list(tmp_path.iterdir())) == 5


@pytest.mark.parametrize("options", [{"interval": 0.8, "delay": 1}, {"pool": "shop"}])
def test_a_state_goes_on_as_its_parts_multiply(tmp_path, options):
    day, shop = pl.col("day"), pl.col("shop")
    table = shops().filter((day >= 12) | (shop < 3), (day != 20) | (shop == 1))
    table = table.with_columns(
        pl.when(day >= 20).then("c").alias("c"), pl.when(day < 21).then("a").alias("a")
    )
    steps = [
        (1, table.filter(day < 8).drop("c")),
        (4, table.filter(day >= 8, day < 12).drop("c")),
        (None, table.filter(day >= 12, day < 20).drop("c")),
        (None, table.filter(day == 20).with_columns(y=None, c=20.0)),
        (None, table.filter(day == 20).drop(*"abcd")),
        (8, table.filter(day > 20).drop("a")),
        (None, table.filter(day > 20).drop("a")),
    ]
    for parts, rows in steps:
        ours, theirs = (
            hannan.combine(rows, "y", **KEYS, **options, state=tmp_path / name, parts=count)
            for name, count in (("parted", parts), ("whole", 1))
        )
        assert_frame_equal(ours.to_frame(), theirs.to_frame(), check_exact=True)
        assert_frame_equal(ours.weights_frame(), theirs.weights_frame())
        assert asdict(ours.changes) == asdict(theirs.changes)
        assert ours.audit().loss == pytest.approx(theirs.audit().loss)
    assert ours.changes.retry and ours.audit().guarantee.verdict == "holds"
    with pytest.raises(hannan.InputError, match="--rule is mlpoly"):
        hannan.combine(rows, "y", **KEYS, rule="mlpoly", state=tmp_path / "parted")


def test_only_the_whole_table_makes_a_retry(tmp_path):
    table = shops(count=12)
    for rows in table.filter(pl.col("shop") < 11), table, table.reverse():
        ours, theirs = (
            hannan.combine(rows, "y", **KEYS, rule="mlpoly", state=tmp_path / str(n), parts=n)
            for n in (4, 1)
        )
        assert ours.forecast.equals(theirs.forecast) and ours.changes == theirs.changes
    assert ours.changes.retry and ours.changes.new_series == 1


def test_later_slices_are_read_as_the_whole_table_would_be(tmp_path):
    late, row = pl.col("day") > 30, pl.row_index()
    shops().with_columns(
        pl.col("region").cast(pl.Categorical),
        note=pl.when(late).then(pl.lit("promo")),
        e=pl.when(late).then((pl.col("y") + row.sin()).cast(pl.String)),
        __null_dask_index__=row % 100,
    ).write_parquet(tmp_path / "t.parquet")
    runs = [hannan.combine(tmp_path / "t.parquet", "y", **KEYS, parts=n) for n in (4, 1)]
    assert_same_run(*runs)
    assert runs[0].weights.columns == list("abcde")


def test_files_that_disagree_on_a_type_are_named(tmp_path):
    for name, zone in ("a", "UTC"), ("b", "Asia/Tokyo"):
        pl.DataFrame({"t": [0]}).cast(pl.Datetime("us", zone)).write_parquet(
            tmp_path / f"{name}.parquet"
        )
    with pytest.raises(hannan.InputError, match=r"b.parquet: column 't' holds .*Tokyo"):
        hannan.combine(tmp_path, "y")


def test_a_part_may_hold_only_rows_without_forecasts(tmp_path):
    table = shops(count=8, gaps=False).with_columns(
        pl.when((pl.col("day") > 9) | (pl.col("shop") == 0)).then(pl.col(*"abcd")).name.keep()
    )
    options = KEYS | {"rule": "mlpoly"}
    state = {"state": tmp_path / "state", "parts": 8}
    runs = [hannan.combine(rows, "y", **options, **state) for rows in (table[:80], table[80:])]
    whole = hannan.combine(table, "y", **options)
    assert pl.concat([run.forecast for run in runs]).equals(whole.forecast)


def test_a_key_keeps_its_part_whatever_its_type():
    whole = pl.Series([1, 20, 300, None])
    wanted = partition_of([whole], 4, 64)
    for same in whole.cast(pl.String), whole.cast(pl.Float32), whole.cast(pl.Int16):
        assert np.array_equal(partition_of([same], 4, 64), wanted)
    counts = np.bincount(partition_of([pl.Series(np.arange(64_000))], 64_000, 64))
    assert counts.min() > 850 and counts.max() < 1150


def test_a_saved_state_in_parts_still_opens(tmp_path):
    """It was saved after day 29 of this table, with `parts=4`."""
    state = tmp_path / "state"
    state.write_bytes((ROOT / "tests/saved/format-1/parts.state").read_bytes())
    table = pl.read_csv(ROOT / "tests/saved/format-1/parts.csv")
    run = hannan.combine(table.filter(pl.col("day") >= 30), "y", **KEYS, rule="mlpoly", state=state)
    whole = hannan.combine(table, "y", **KEYS, rule="mlpoly")
    np.testing.assert_allclose(run.forecast, whole.forecast.tail(len(run.forecast)))
    assert run.changes.new_series == 0
