"""The guarantee over a daily job's whole life, against that of one uninterrupted run."""

import shutil

import numpy as np
import polars as pl
import pytest
from pytest import approx
from support import ROOT, shops

import hannan
from hannan.engine.partitions import memory_limits
from hannan.learners.hedge import exponential_weights

DAY, EXPERTS = pl.col("day"), list("abcd")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "job.hannan"


def truth(days=24, count=2, gaps=False):
    return shops(0, count, days, gaps).drop("region")


def run(table, path=None, **options):
    return hannan.combine(table, "y", time="day", by="shop", state=path, **options)


def in_pieces(table, path, days=5, **options):
    """Each table has the outcomes that the one before it lacked, and lacks its last day's."""
    for first in range(0, table["day"].max() + 1, days):
        piece = table.filter(DAY.is_between(first - 1, first + days - 1))
        done = run(piece.with_columns(y=pl.when(first + days - 1 > DAY).then("y")), path, **options)
    return done.audit()


@pytest.mark.parametrize(
    "options",
    [
        {"interval": 0.8},
        {"delay": 3},
        {"known_at": "known"},
        {"known_at": "known", "pool": "shop"},
    ],
    ids=str,
)
def test_the_defaults_lifetime_figures_are_those_of_one_run(options, path):
    table = truth(gaps=True)
    if "known_at" in options:  # outcomes overtake each other, some by more than the window
        table = table.with_columns(known=DAY + np.random.default_rng(0).integers(1, 9, len(table)))
    whole, daily = run(table, **options).audit(), in_pieces(table, path, window=3, **options)
    assert (daily.guarantee.verdict, daily.comparator) == ("holds", "best_member")
    assert (daily.regret, daily.bound) == approx((whole.regret, whole.bound), rel=1e-9)
    assert (daily.lifetime.loss, daily.guarantee.corrections) == (approx(whole.loss), None)
    assert daily.scored_rows < daily.lifetime.scored_rows == whole.scored_rows


@pytest.mark.parametrize(
    "options",
    [
        {"rule": "mlpoly", "prior": [1, 2, 3, 4]},
        {"rule": "mlpoly", "gradient": False},
        {"rule": "hedge", "rate": 0.1},
        {"rule": "ogd"},
        {"rule": "fixed-share"},
    ],
    ids=str,
)
def test_a_rule_over_experts_has_the_bound_of_one_run(options, path):
    whole, daily = run(truth(), **options).audit(switches=0), in_pieces(truth(), path, **options)
    found = daily.guarantee
    assert (found.verdict, daily.comparator) == ("holds", "best_expert")
    assert (daily.bound, found.sharper) == approx((whole.bound, whole.guarantee.sharper))
    assert daily.regret == approx(whole.comparators["best_expert"].regret)
    if "gradient" not in options:
        assert whole.comparators["best_convex"].regret <= found.on_tangents <= daily.bound


@pytest.mark.parametrize(
    ("table", "options"),
    [
        (truth(), {"delay": 1}),
        (truth().with_columns(a=pl.when(DAY != 2).then("a")), {}),
    ],
)
def test_an_assumption_that_once_failed_is_counted_for_good(table, options, path):
    daily = in_pieces(table, path, rule="mlpoly", window=2, **options)
    assert daily.guarantee.unmet == run(table, rule="mlpoly", **options).audit().guarantee.unmet
    assert (daily.guarantee.verdict, daily.bound) == ("does not apply", None)


def test_a_newcomer_was_absent_before_it_came_unless_its_run_is_undone(path):
    run(truth().filter(DAY < 10).drop("d"), path, rule="mlpoly", window=2)
    run(truth().filter(day=10).drop("d"), path, rule="mlpoly")
    (unmet,) = run(truth().filter(day=11), path, rule="mlpoly").audit().guarantee.unmet
    assert (unmet.name, unmet.found) == ("every expert present", 22)
    hannan.undo_state(path)
    assert hannan.show_state(path).guarantee.verdict == "holds"


@pytest.mark.parametrize("rule", ["auto", "mlpoly"])
def test_forecasts_issued_before_a_correction_are_a_term_of_the_bound(rule, path):
    table = truth(days=40, count=1).with_columns(d=pl.col("d") + 6)
    wrong = table.with_columns(y=pl.when(DAY.is_between(15, 29)).then("d").otherwise("y"))
    issued = run(wrong.filter(DAY < 30), path, rule=rule).forecast.to_numpy()
    daily = run(table.filter(DAY >= 15), path, rule=rule).audit()
    clean, y = run(table, rule=rule), table["y"].to_numpy()[:30]
    excess = ((issued - y) ** 2 - (clean.forecast.to_numpy()[:30] - y) ** 2).sum()
    assert daily.guarantee.corrections == approx(excess) and excess > 100
    assert daily.bound == approx(clean.audit().bound + excess)
    assert daily.lifetime.loss == approx(clean.audit().loss + excess)
    assert daily.guarantee.verdict == "holds" and "+ corrections" in daily.guarantee.formula


def test_a_broken_learner_is_caught_though_its_outcomes_were_corrected(path, monkeypatch):
    table = truth(days=200, count=1).with_columns(d=pl.col("y") + 30)
    monkeypatch.setattr(
        hannan.AdaHedge, "start", lambda _, experts: exponential_weights(experts, 0.0, 0.0)
    )
    run(table.filter(DAY < 100).with_columns(y=pl.col("y") + (DAY > 90)), path, rule="adahedge")
    assert (
        run(table.filter(DAY > 90), path, rule="adahedge").audit().guarantee.verdict == "violated"
    )


def test_partitions_add_up_though_a_table_has_rows_for_only_some(path):
    table = truth(days=8, count=6).filter((DAY < 6) | (pl.col("shop") == 0))
    run(table.filter(DAY < 6), path, rule="mlpoly", parts=3)
    daily = run(table.filter(DAY >= 6), path, rule="mlpoly", parts=3).audit()
    whole = run(table, rule="mlpoly").audit()
    assert (daily.scored_rows, daily.lifetime.scored_rows) == (2, len(table))
    assert daily.bound == approx(whole.bound) == hannan.show_state(path).guarantee.bound


def test_a_series_run_in_chunks_has_its_guarantee(tmp_path, monkeypatch):
    table = truth(days=300, count=1)
    whole = run(table, rule="mlpoly").audit()
    monkeypatch.setattr(memory_limits, "memory_limit", lambda: 0)
    monkeypatch.setattr(memory_limits, "CELLS_IN_MEMORY", 500)
    table.write_parquet(tmp_path / "t.parquet")
    chunked = run(tmp_path / "t.parquet", rule="mlpoly").audit()
    assert "best_convex" not in chunked.comparators
    assert (chunked.guarantee.verdict, chunked.bound) == ("holds", approx(whole.bound))


def test_no_bound_ever_applies_to_a_job_from_format_1(path):
    saved = ROOT / "tests" / "saved" / "format-1"
    shutil.copy(saved / "mlpoly.hannan", path)
    table = pl.read_csv(saved / "next.csv", try_parse_dates=True)
    for days in 0, 3, 6:
        later = table.with_columns(DAY + pl.duration(days=days))
        (unmet,) = run(later, path, rule="mlpoly", delay=1, window=1).audit().guarantee.unmet
        assert unmet.name == "a record from the start"


def test_sorted_quantiles_are_no_correction(path):
    levels = pl.DataFrame({"level": [0.45, 0.5, 0.55]})
    table, options = truth().join(levels, how="cross"), {"rule": "mlpoly", "quantile": "level"}
    whole, daily = run(table, **options).audit(), in_pieces(table, path, **options)
    assert (daily.guarantee.verdict, daily.guarantee.corrections) == ("holds", None)
    assert (daily.lifetime.loss, daily.bound) == approx((whole.loss, whole.bound))
