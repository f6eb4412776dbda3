"""Forecasts that add up."""

from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import lsq_linear
from scipy.sparse import csr_array
from support import SHARED, needs_shared

import hannan
from hannan import InputError
from hannan.sets.coherent import Projection

BOTTOM = ["n/tea", "n/jam", "s/tea", "s/jam"]
NAMES = ["all", "n", "s", "tea", *BOTTOM]
S = np.vstack([[1, 1, 1, 1], [1, 1, 0, 0], [0, 0, 1, 1], [1, 0, 1, 0], np.eye(4)])
SUMS = pl.DataFrame(
    {
        "total": ["all", "all", "n", "n", "s", "s", "tea", "tea"],
        "part": ["n", "s", *BOTTOM, "n/tea", "s/tea"],
    }
)
ROLES = {"target": "y", "time": "day", "by": "item", "rule": "mlpoly"}


def sales(seed=0, days=40, means=(0.3, 20, 5, 60)):
    """Counts, of which some are so low that forecasts go below 0."""
    rng = np.random.default_rng(seed)
    expected, keys = np.tile(S @ means, days), np.arange(days).repeat(len(NAMES))
    outcomes = (rng.poisson(means, (days, 4)) @ S.T).ravel()
    experts = {m: expected + rng.normal(size=len(keys)) * (1 + expected / 9) for m in "abc"}
    return pl.DataFrame({"day": keys, "item": NAMES * days, "y": outcomes, **experts})


def assert_adds_up(forecasts):
    grid = np.reshape(forecasts.to_numpy(), (-1, len(NAMES)))
    assert_allclose(grid, grid[:, 4:] @ S.T, rtol=0, atol=1e-9)


@pytest.mark.parametrize("seed", range(5))
def test_the_projection_is_that_of_another_solver(seed):
    rng = np.random.default_rng(seed)
    sums, count = (rng.random((12, 20)) < 0.4) * 1.0, 6
    base, variances = rng.normal(1, 2, (32, count)), np.exp(rng.normal(0, 2, (32, count)))
    floors = np.where(rng.random((20, count)) < 0.7, 0, -np.inf)
    applies = rng.random((12, count)) < 0.8
    parts, totals = (base[12:], variances[12:], floors), (base[:12], variances[:12], applies)
    found = Projection(csr_array(sums), *parts, *totals).solve()
    for k in range(count):
        scale = np.append(applies[:, k], np.ones(20)) / np.sqrt(variances[:, k])
        matrix = np.vstack([sums, np.eye(20)]) * scale[:, None]
        wanted = lsq_linear(matrix, base[:, k] * scale, (floors[:, k], np.inf), "bvls", 1e-14)
        assert_allclose(found[:, k], wanted.x, atol=1e-7)


@pytest.mark.parametrize("more", [{}, {"rule": "auto"}, {"pool": "item"}, {"delay": 3}])
def test_forecasts_add_up_stay_positive_and_pass_the_audit(more):
    table = sales()
    run = hannan.combine(table, **ROLES | more, sums=SUMS, interval=0.8)
    assert_adds_up(run.forecast)
    assert run.forecast.gather_every(8, 4).min() == 0 and run.forecast.min() == 0
    assert ((run.lower <= run.forecast) & (run.forecast <= run.upper)).all()
    weighted = (run.weights * table["a", "b", "c"]).sum_horizontal()
    assert_allclose(weighted + run.offset, run.forecast, atol=1e-9)
    audit = run.audit()
    assert audit.loss == pytest.approx(((run.forecast - table["y"]) ** 2).sum())
    assert audit.guarantee.verdict != "violated" and audit.sums.violations == 0
    assert audit.sums.checked == 40 and "Sums: hold" in run.summary()
    assert audit.sums.weighted_loss_after < audit.sums.weighted_loss_before


def test_the_audit_catches_a_wrong_projection(monkeypatch):
    monkeypatch.setattr(Projection, "solve", lambda self: 3 * self.parts)
    run = hannan.combine(sales(), **ROLES, sums=SUMS)
    assert run.audit().sums.violations == 40 and "Sums: violated" in run.summary()


def test_the_rules_bound_allows_for_what_the_projection_costs():
    table = sales(days=1).with_columns(y=pl.Series(S @ [1, 20, 5, 60]))
    error = pl.when(item="n/tea").then(1).otherwise(0)  # a small part, which the others must follow
    table = table.with_columns((pl.col("y") + error).alias(m) for m in "abc")
    own, run = (hannan.combine(table, **ROLES, sums=sums).audit() for sums in (None, SUMS))
    assert run.guarantee.verdict == "holds" and run.loss > own.loss
    assert run.guarantee.corrections == pytest.approx(run.loss - own.loss)


def test_forecasts_that_add_up_are_left_alone_and_signed_ones_keep_their_sign():
    table = sales().with_columns(a=pl.Series(np.tile(S @ [-3, 20, 5, 60], 40)))
    table = table.with_columns(y=pl.col("y") - np.tile(S @ [9, 0, 0, 0], 40))
    assert_allclose(hannan.combine(table, **ROLES, expert="a", sums=SUMS).forecast, table["a"])


def test_no_forecast_depends_on_its_own_or_a_later_outcome():
    table = sales()
    other = table.with_columns(y=pl.when(pl.col("day") < 20).then("y").otherwise(-7 * pl.col("y")))
    first, second = (hannan.combine(each, **ROLES, sums=SUMS).forecast for each in (table, other))
    assert_allclose(first[: 21 * 8], second[: 21 * 8], rtol=1e-9, atol=1e-9)


def test_summing_matrices_mean_the_same():
    table, dense = sales(), pl.DataFrame(S, BOTTOM).insert_column(0, pl.Series("unique_id", NAMES))
    sparse = SimpleNamespace(row_labels=NAMES, col_labels=BOTTOM, to_sparse=lambda: csr_array(S))
    wanted = hannan.combine(table, **ROLES, sums=SUMS).forecast
    for sums in dense, dense.to_pandas().set_index("unique_id").rename_axis(None), sparse:
        assert_allclose(hannan.combine(table, **ROLES, sums=sums).forecast, wanted)


def test_tied_series_stay_in_one_partition():
    table = pl.concat([sales(k).with_columns(unit=pl.lit(f"u{k}")) for k in range(4)])
    options = ROLES | {"by": ["item", "unit"], "sums": SUMS}
    whole, parts = hannan.combine(table, **options), hannan.combine(table, **options, parts=4)
    assert_adds_up(parts.forecast)
    assert_allclose(parts.forecast, whole.forecast, atol=1e-9)
    assert parts.audit().sums.checked == whole.audit().sums.checked == 160
    assert_adds_up(parts.predict(table.filter(day=0).with_columns(day=40))["forecast"])


@pytest.mark.parametrize("more", [{}, {"pool": "item"}])
def test_a_daily_job_issues_what_one_run_would_even_after_a_correction(more, tmp_path):
    table, options = sales(days=16), ROLES | more | {"sums": SUMS, "interval": 0.8}
    whole = hannan.combine(table, **options)
    options |= {"state": tmp_path / "job", "window": 5}
    wrong = pl.when(pl.col("day") == 9, pl.col("item").is_in(["s/jam", "s", "all"])).then(50)
    first = table.filter(pl.col("day") < 12).with_columns(y=pl.col("y") + wrong.otherwise(0))
    assert hannan.combine(first, **options).audit().sums.checked == 12
    hannan.combine(table.filter(day=9).select("day", "item", "y"), **options)
    for day in range(12, 16):
        today, wanted = table.filter(day=day), whole.to_frame().filter(day=day)
        ahead = hannan.predict(today, state=options["state"])
        issued = hannan.combine(today.drop("y"), **options).to_frame()
        for found in ahead, issued:
            assert_allclose(found[:, -3:], wanted[:, -3:], atol=1e-8)
        audit = hannan.combine(today.select("day", "item", "y"), **options).audit()
        assert audit.loss == pytest.approx(((wanted["forecast"] - today["y"]) ** 2).sum())
    assert (audit.lifetime.sums.checked, audit.lifetime.sums.violations) == (16, 0)
    assert audit.guarantee.verdict != "violated"
    assert "--sums" in hannan.show_state(options["state"]).summary()
    with pytest.raises(InputError, match="--sums is not given"):
        hannan.combine(today, **options | {"sums": None})


@pytest.mark.parametrize("saved", [False, True])
def test_a_part_counts_as_zero_only_once_outcomes_have_shown_it(saved, tmp_path):
    table = sales(means=(0, 20, 5, 60)).filter((pl.col("item") != "n/tea") | (pl.col("day") < 4))
    state = {"state": tmp_path / "job", "window": 5} if saved else {}
    run = hannan.combine(table, **ROLES, sums=SUMS, **state)
    future = table.filter(day=39).with_columns(day=40)
    for frame in run.to_frame().filter(pl.col("day") >= 4), run.predict(future):
        assert_allclose(*(frame.filter(item=name)["forecast"] for name in ("n", "n/jam")))
    with pytest.raises(InputError, match="'s/tea' is in the sums, and has no row"):
        run.predict(future.filter(pl.col("item") != "s/tea"))


def test_a_part_without_forecasts_frees_only_its_own_totals():
    table = sales().with_columns(pl.when(pl.col("item") != "n/jam").then(pl.col("a", "b", "c")))
    own, run = (hannan.combine(table, **ROLES, sums=sums) for sums in (None, SUMS))
    before, after = (each.forecast.to_numpy().reshape(-1, 8) for each in (own, run))
    assert_allclose(after[1:, :2], before[1:, :2])
    assert_allclose(after[:, 2], after[:, 6] + after[:, 7])
    assert np.isnan(after[:, 5]).all() and run.audit().sums.violations == 0


@pytest.mark.parametrize(
    ("pair", "problem"),
    [
        (("n/tea", "all"), "circular: .*'n/tea', which is part of"),
        (("n", "n"), "circular"),
        (("s", "s/tee"), "has no series 's/tee'"),
        (("s", "n/jam"), "row 2, column 'y': the outcome of 's' is .* add up to"),
        (("s", None), "row 8, column 'part'"),
    ],
)
def test_bad_sums_are_refused(pair, problem):
    sums = pl.concat([SUMS, pl.DataFrame([pair], SUMS.schema, orient="row")])
    with pytest.raises(InputError, match=problem):
        hannan.combine(sales(), **ROLES, sums=sums)


def test_rounded_outcomes_pass_and_quantiles_do_not():
    table = sales().with_columns(y=(pl.col("y") * np.pi + np.tile(S @ ([99.37] * 4), 40)).round())
    assert hannan.combine(table, **ROLES, sums=SUMS).audit().sums.violations == 0
    with pytest.raises(InputError, match="not the sum of its parts"):
        hannan.combine(table, **ROLES, sums=SUMS, quantile=0.9)


@needs_shared
def test_tourism_adds_up_and_is_no_less_accurate():
    folder = SHARED / "hierarchy"
    windows, sums = pl.read_parquet(folder / "windows.parquet"), pl.read_csv(folder / "sums.csv")
    past = pl.read_parquet(folder / "history.parquet").filter(pl.col("ds") < windows["ds"].min())
    scales = past.group_by("unique_id").agg(scale=pl.col("y").diff(4).pow(2).mean())

    def rmsse(run):
        error = ((pl.col("forecast") - pl.col("y")).pow(2) / pl.col("scale")).mean().sqrt()
        rows = run.to_frame().join(scales, on="unique_id")
        return rows.group_by("unique_id").agg(error)["forecast"].mean()

    run = hannan.combine(windows, sums=sums)
    assert rmsse(run) <= rmsse(hannan.combine(windows))
    for frame in run.to_frame(), run.predict(folder / "future.parquet"):
        parts = sums.join(frame, left_on="part", right_on="unique_id")
        added = parts.group_by("ds", unique_id="total").agg(added=pl.sum("forecast"))
        totals = added.join(frame, on=["unique_id", "ds"])
        assert_allclose(totals["added"], totals["forecast"], rtol=0, atol=1e-9)
        assert frame["forecast"].min() >= 0


def test_a_job_takes_in_a_new_product(tmp_path):
    table = sales(means=(0, 20, 5, 60)).filter((pl.col("item") != "n/tea") | (pl.col("day") > 37))
    options, before = ROLES | {"state": tmp_path / "job"}, SUMS.filter(pl.col("part") != "n/tea")
    hannan.combine(table.filter(pl.col("day") < 38), **options, sums=before)
    run = hannan.combine(table.filter(pl.col("day") >= 38), **options, sums=SUMS)
    assert_allclose(
        run.forecast, hannan.combine(table, **ROLES, sums=SUMS).forecast[-16:], atol=1e-8
    )
    assert run.audit().lifetime.sums.violations == 0


@pytest.mark.parametrize("first_day", [0, 20])
def test_a_series_without_outcomes_is_as_signed_as_the_others(first_day):
    def first_forecast(table, said):
        is_new = pl.col("item") == "n/tea"
        table = table.with_columns(pl.when(is_new).then(said).otherwise(m).alias(m) for m in "abc")
        table = table.filter(~is_new | (pl.col("day") >= first_day))
        found = hannan.combine(table, **ROLES, sums=SUMS).to_frame()
        return found.filter(item="n/tea")["forecast"][0]

    counts = sales(means=(0, 200, 50, 600))
    assert first_forecast(counts, -5.0) >= 0
    flows = counts.with_columns(pl.col("y", *"abc") - np.tile(S @ [0, 0, 99, 0], 40))
    assert first_forecast(flows, -5.0) < 0


def test_an_explanation_has_the_move_that_made_it_add_up():
    table, options = sales(days=9), ROLES | {"rule": "auto", "pool": "item", "interval": 0.8}
    own, run = (hannan.combine(table, **options, sums=sums) for sums in (None, SUMS))
    why = run.explain(70)
    assert why.forecast == pytest.approx(run.forecast[70])
    moved = why.offset["made to add up with its totals"]
    assert moved == pytest.approx(run.forecast[70] - own.forecast[70])
