"""Comparisons: their scores against other libraries', and their tests in simulations."""

import json
import runpy
from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest
import scoringrules
import statsmodels.api as sm
from arch.bootstrap import MCS
from support import AWKWARD_NAMES, EXAMPLE, ROOT, SHARED, assert_alike, needs_shared, shops
from typer.testing import CliRunner
from utilsforecast import losses

import hannan
from hannan.cli import app

simulation = runpy.run_path(str(ROOT / "benchmarks" / "evidence.py"))
simulated, compared = simulation["simulated"], simulation["compared"]
MODELS, SHOPS = ["a", "b", "c"], {"time": "day", "by": "shop", "ignore": "region"}


def backtest(series=5, cutoffs=30, ahead=3):
    """A Nixtla frame with overlapping windows, and the outcomes before it."""
    rng, days = np.random.default_rng(0), 40 + cutoffs + ahead
    dates = [date(2024, 1, 1) + timedelta(k) for k in range(days)]
    whole = pl.concat(
        pl.DataFrame({"unique_id": f"s{s}", "ds": dates, "y": 4.0**s * rng.gamma(9, size=days)})
        for s in range(series)
    )
    frame = pl.concat(
        whole.filter(pl.col("ds").is_between(dates[k], dates[k + ahead], "right")).with_columns(
            cutoff=dates[k]
        )
        for k in range(39, 39 + cutoffs)
    )
    for k, name in enumerate(MODELS):
        forecast = frame["y"] * rng.normal(1 + k / 20, 0.1 + k / 10, len(frame))
        ends = {f"{name}-lo-80": forecast * 0.8, f"{name}-hi-80": forecast * 1.2}
        frame = frame.with_columns(**{name: forecast}, **ends)
    return frame, whole.filter(pl.col("ds") <= dates[39])


def column(found, name="score"):
    return dict(found.to_frame().select("name", name).iter_rows())


def assert_scores(found, by_series):
    scores = column(found)
    assert [scores[name] for name in MODELS] == pytest.approx(by_series[MODELS].mean().row(0))


@pytest.mark.parametrize("metric", ["square", "mse", "rmse", "mae", "mape", "wape", "bias"])
def test_plain_metrics_equal_utilsforecasts(metric):
    frame, _ = backtest()
    theirs, rows = getattr(losses, {"square": "mse"}.get(metric, metric)), frame.drop("cutoff")
    together = theirs(rows.with_columns(unique_id=0), MODELS)
    assert_scores(hannan.compare(frame, rule=[], metric=metric), together)
    each = hannan.compare(frame, rule=[], metric=metric, per="unique_id").to_frame()
    wanted = theirs(rows, MODELS).sort("unique_id")["b"]
    assert each.filter(name="b")["score"].to_list() == pytest.approx(wanted.to_list())


@pytest.mark.parametrize("metric", ["mase", "rmsse"])
def test_scaled_metrics_equal_utilsforecasts(metric):
    (frame, history), theirs = backtest(), getattr(losses, metric)
    rows, asked = frame.drop("cutoff"), {"rule": [], "metric": metric, "season": 7}
    shuffled = history.sample(fraction=1, shuffle=True, seed=0)
    assert_scores(
        hannan.compare(frame, history=shuffled, **asked), theirs(rows, MODELS, 7, history)
    )
    own = rows.unique(["unique_id", "ds"]).sort("unique_id", "ds")
    assert_scores(hannan.compare(frame, **asked), theirs(rows, MODELS, 7, own))


def test_coverage_is_utilsforecasts_for_experts_and_the_runs_own_for_a_rule():
    frame, _ = backtest()
    found = hannan.compare(frame, rule="mlpoly", metric="coverage", interval=0.8)
    assert_scores(found, losses.coverage(frame.drop("cutoff"), MODELS, 80))
    run = hannan.combine(frame, rule="mlpoly", interval=0.8)
    assert column(found)["mlpoly"] == pytest.approx(run.audit().interval.coverage)
    distances = (found.to_frame()["score"] - 0.8).abs().round(9)
    assert distances.is_sorted()


def test_a_model_named_for_its_median_has_the_intervals_of_its_plain_name():
    frame, asked = backtest()[0], {"rule": [], "metric": "coverage", "interval": 0.8}
    found = hannan.compare(frame.rename({"b": "b-median"}), **asked)
    assert column(found)["b-median"] == column(hannan.compare(frame, **asked))["b"]


def test_wis_and_coverage_of_quantiles_equal_scoringrules():
    rng, levels = np.random.default_rng(1), np.array([0.05, 0.25, 0.5, 0.75, 0.95])
    y, q = rng.normal(size=50), np.sort(rng.normal(size=(2, 50, 5)))
    columns = {"t": np.arange(50).repeat(5), "level": np.tile(levels, 50), "y": y.repeat(5)}
    table = pl.DataFrame(columns | {"a": q[0].ravel(), "b": q[1].ravel()})
    roles = {"time": "t", "quantile": "level", "expert": ["a", "b"], "rule": []}
    found, a = hannan.compare(table, "y", interval=0.5, **roles), q[0]
    # Without Numba, scoringrules 0.12 adds the median to its WIS, in place of the median's error.
    intervals = scoringrules.interval_score(y, a[:, :2], a[:, :2:-1], 2 * levels[:2])
    wis = (np.abs(a[:, 2] - y) / 2 + intervals @ levels[:2]) / 2.5
    assert found.ranking.metric == "wis" and column(found)["a"] == pytest.approx(wis.mean())
    assert column(found, "coverage")["a"] == pytest.approx(np.mean((a[:, 1] <= y) & (y <= a[:, 3])))
    mae = column(hannan.compare(table, "y", metric="mae", **roles))["a"]
    assert mae == pytest.approx(np.abs(a[:, 2] - y).mean())


def test_the_interval_and_the_p_value_are_those_of_a_regression_on_cosines():
    table = simulated(3, (1, 0.9), series=1)
    found = compared(table, metric="square")["m1"]
    base, own = (((table[name] - table["y"]) ** 2).to_numpy() for name in ("m0", "m1"))
    terms = np.log(own.mean() / base.mean()) + own / own.mean() - base / base.mean()
    waves = np.cos(np.outer(np.arange(150) + 0.5, np.arange(150)) * np.pi / 150)
    fit = sm.OLS(terms, np.delete(waves, range(1, 12), axis=1)).fit()  # leaves the 11 slowest
    assert found.p_value == pytest.approx(fit.pvalues[0])
    assert [found.low, found.high] == pytest.approx(np.exp(fit.conf_int()[0]))


def test_on_a_long_table_it_agrees_with_newey_and_west_and_with_archs_best_set():
    table = simulated(0, (1, 1, 1.06, 1.6, 2), rounds=3000, series=1, ahead=2)
    errors = table.select(pl.col(r"^m\d$") - pl.col("y")).to_numpy()
    found, paid = compared(table, ahead=2, metric="mae"), np.abs(errors)
    gaps = paid[:, 2] - paid[:, 0]
    fit = sm.OLS(gaps, np.ones(3000)).fit(cov_type="HAC", cov_kwds={"maxlags": 30})
    ends = 1 + fit.conf_int()[0] / paid[:, 0].mean()
    assert [found["m2"].low, found["m2"].high] == pytest.approx(ends, abs=0.01)
    plain = np.abs([errors.mean(axis=1), np.median(errors, axis=1)])
    theirs = MCS(np.column_stack([paid, *plain]), 0.05, reps=200, block_size=20, seed=0)
    theirs.compute()
    names = [*(f"m{k}" for k in range(5)), "mean", "median"]
    assert {n for n in names if found[n].in_best_set} == {names[k] for k in theirs.included}


@pytest.mark.parametrize("missing", [0, 0.2])
def test_luck_is_seldom_called_a_gain_and_a_real_gain_is_found(missing):
    assert simulation["share_found"](120, 1, missing=missing)[0] <= 0.09
    assert simulation["share_found"](20, 0.6, missing=missing)[0] >= 0.8


def test_the_best_set_keeps_all_that_are_equally_good():
    kept, dropped = np.mean([simulation["best_set"](seed, 0.2) for seed in range(40)], axis=0)
    assert kept >= 0.9 and dropped >= 0.8


def test_an_expert_gains_nothing_by_coming_only_when_it_is_easy():
    rng, easy = np.random.default_rng(0), np.arange(400) % 2 == 0
    errors = rng.normal(size=(400, 4)) * [1, 1.1, 1.2, 3] * np.where(easy, 1, 30)[:, None]
    errors[~easy, 3] = np.nan
    found = hannan.compare(errors, np.zeros(400), rule=[], baseline=0, metric="mae").to_frame()
    last, paid = found.row(-1, named=True), np.abs(errors)
    assert last["name"] == "3" and last["score"] == found["score"].min()
    assert last["ratio"] == pytest.approx(paid[easy, 3].sum() / paid[easy, 0].sum())
    assert not last["in_best_set"]
    plain = np.abs([np.nanmean(errors, axis=1), np.nanmedian(errors, axis=1)])
    paid = np.column_stack([paid, *plain])
    shared = np.nan_to_num(paid).T @ ~np.isnan(paid)
    skill = np.exp(np.log(shared / shared.T).mean(axis=1))
    assert last["relative_skill"] == pytest.approx(skill[3] / skill[0])


def test_a_lucky_visitor_comes_last_and_rules_nobody_out():
    errors = np.random.default_rng(0).normal(size=(200, 3)) * [1, 1, 0.001]
    errors[3:, 2] = np.nan
    found = hannan.compare(errors, np.zeros(200), rule=[]).to_frame()
    assert found.select("name", "p_value", "in_best_set").row(-1) == ("2", None, True)
    assert found.filter(name="mean")["in_best_set"].item()


@pytest.mark.parametrize("metric", ["rmse", "mae", "rmsse", "mase"])
@pytest.mark.parametrize("wild", [[50], [50, 51, 52, 53, 120]])
def test_a_few_wild_rounds_are_no_evidence(metric, wild):
    table = simulated(0, (1, 1, 1), series=3)
    is_wild = pl.col("t").is_in(wild) & (pl.col("s") == 1)
    table = table.with_columns(m1=pl.when(is_wild).then(1e9).otherwise("m1"))
    found = compared(table, metric=metric)
    assert found["m1"].ratio > 1000 and found["m1"].low < 1 and found["m1"].p_value > 0.05
    assert found["m1"].wild_rounds >= len(wild) and found["m2"].wild_rounds is None
    # The mean has a third of that error, and in the other rounds 1 / √3 of any one's.
    shared = compared(table, metric=metric, baseline="mean")["m1"]
    assert shared.ratio == pytest.approx(3, rel=1e-3) and shared.low < 3**0.5 and shared.low > 1


def test_a_wild_round_is_named_and_rules_out_nobody_who_met_it_or_missed_it():
    errors = np.random.default_rng(0).normal(size=(200, 4)) + 3 * np.sin(np.arange(200))[:, None]
    errors[:, 3] = errors[:, 1] = errors[:, 0] = errors[:, 2] / 2
    errors[50, [0, 3]] = 1e6, np.nan
    found = hannan.compare(errors, np.zeros(200), rule=[], baseline=1)
    assert {"0", "1", "3"} <= set(found.to_frame().filter("in_best_set")["name"])
    assert "rests on one wild round" in " ".join(found.summary().split())


def test_one_that_is_clearly_worse_than_the_baseline_never_ranks_above_it():
    errors = np.random.default_rng(0).normal(size=(200, 4))
    errors[50, [0, 3]] = 1e6, np.nan
    found = hannan.compare(errors, np.zeros(200), rule=[]).to_frame()
    absent, names = found.row(by_predicate=pl.col("name") == "3", named=True), [*found["name"]]
    assert absent["relative_skill"] < 1 < absent["low"] and names.index("3") > names.index("mean")


def test_the_summary_explains_a_star_beside_a_small_p_value():
    table = simulated(1, (1, 1, 1), rounds=12, series=2, ahead=1)
    found = hannan.compare(table, "y", time="t", by="s", rule=[])
    behind = found.to_frame().filter("in_best_set", pl.col("low") > 1)["name"]
    said = " ".join(found.summary().split())
    assert len(behind) and f"cannot rule them out among 5 models: {', '.join(behind)}." in said


def test_rounding_is_no_gain():
    y = np.random.default_rng(0).normal(size=300)
    found = hannan.compare(np.column_stack([y, y, y]), y, rule="mlpoly")
    assert set(column(found).values()) == {0} and set(column(found, "ratio").values()) == {1}


def test_one_history_serves_every_metric_and_many_interval_columns_are_told_once():
    frame, history = backtest()
    found = hannan.compare(frame, rule=None, metric="mae", history=history, season=7)
    assert column(found) == column(hannan.compare(frame, rule=[], metric="mae"))
    assert "Not experts: a-lo-80, a-hi-80 and 4 more (an interval's end)" in found.summary()


def test_a_series_units_do_not_matter_and_the_summary_says_so():
    table = shops(count=4)
    larger = table.with_columns(pl.col(*"yabcd") * pl.when(shop=0).then(1024).otherwise(1))
    first, second = (hannan.compare(each, "y", rule="mlpoly", **SHOPS) for each in (table, larger))
    assert_alike(second.to_frame().to_dicts(), first.to_frame().to_dicts())
    assert "RMSSE weighs the 4 series alike" in first.summary()


def test_few_rounds_tell_nothing_however_many_series_there_are():
    found = hannan.compare(shops(days=6), "y", rule=[], **SHOPS)
    assert found.to_frame()["p_value"].is_null().all() and found.to_frame()["in_best_set"].all()
    assert "too few rounds to tell" in found.summary()
    assert compared(simulated(0, rounds=12, ahead=4))["m1"].p_value is None
    staggered = simulated(0, rounds=6).with_columns(t=pl.col("t") * 100 + pl.col("s"))
    assert compared(staggered, ahead=1)["m1"].p_value is None


def test_series_without_a_scale_are_left_out_unless_none_has_one():
    table = shops(count=3, gaps=False)
    flat = table.with_columns(y=pl.when(shop=0).then(20.0).otherwise("y"))
    for parts in 1, 4:
        found = hannan.compare(flat, "y", rule=[], parts=parts, **SHOPS)
        assert "want of a scale: 1 series" in found.summary()
        others = hannan.compare(table.filter(pl.col("shop") > 0), "y", rule=[], **SHOPS)
        assert column(found) == pytest.approx(column(others))
    assert hannan.compare(table.filter(day=0), "y", rule=[], **SHOPS).ranking.metric == "rmse"
    with pytest.raises(hannan.InputError, match="no series has a scale"):
        hannan.compare(table.filter(day=0), "y", rule=[], metric="mase", **SHOPS)


@pytest.mark.parametrize("more", [{}, {"per": "region"}, {"metric": "bias"}, {"interval": 0.8}])
def test_parts_give_the_same(more, tmp_path):
    shops().write_parquet(path := tmp_path / "shops.parquet")
    asked = {"time": "day", "by": "shop", "rule": "mlpoly"} | more
    whole, cut = (hannan.compare(path, "y", parts=parts, **asked) for parts in (1, 4))
    assert_alike(cut.to_frame().to_dicts(), whole.to_frame().to_dicts())


def test_parts_give_the_same_with_many_times_a_history_and_stated_intervals():
    long = simulated(0, rounds=1500, series=3).filter(pl.col("t") > 600 * pl.col("s"))
    assert_alike(*(vars(compared(long, parts=parts)["m1"]) for parts in (1, 4)))
    frame, history = backtest()
    asked = {"rule": [], "history": history, "interval": 0.8, "per": ["horizon", "month"]}
    whole, cut = (hannan.compare(frame, parts=parts, **asked).to_frame() for parts in (1, 4))
    assert_alike(cut.to_dicts(), whole.to_dicts())


def test_a_breakdown_scores_its_own_rows():
    frame, _ = backtest()
    found = hannan.compare(frame, rule=[], metric="mae", per=["horizon", "month"]).to_frame()
    rows = frame.filter(
        pl.col("ds") - pl.col("cutoff") == timedelta(2), pl.col("ds").dt.month() == 3
    )
    score = found.filter(horizon=2, month="2024-03", name="a")["score"].item()
    assert score == pytest.approx((rows["a"] - rows["y"]).abs().mean())


def test_a_rule_scores_as_its_own_run_and_combine_leads_with_the_same_figures():
    asked = {"time": "day", "by": "region", "pool": "shop", "rule": "mlpoly", "delay": 1}
    table = shops(count=6, gaps=False)
    found, run = hannan.compare(table, "y", **asked), hannan.combine(table, "y", **asked)
    row, verdict = found.to_frame().filter(name="mlpoly"), run.audit().verdict
    ours = verdict.score, *(vars(verdict.against["mean"])[n] for n in ("ratio", "low", "p_value"))
    assert row.select("score", "ratio", "low", "p_value").row(0) == pytest.approx(ours)
    experts = found.to_frame().filter(kind="expert")
    assert verdict.against["best_expert"].expert == experts["name"][0]
    assert "weighs the 6 series alike" in run.summary()


@pytest.mark.parametrize("parts", [None, 2])
def test_each_rule_has_the_context_and_the_pool_that_it_has_in_combine(parts):
    frame, rules = backtest(series=3, cutoffs=20)[0], ["auto", "mlpoly"]
    scores = column(hannan.compare(frame, rule=rules, metric="mae", parts=parts))
    for rule in rules:
        errors = hannan.combine(frame, rule=rule).forecast - frame["y"]
        assert scores[rule] == pytest.approx(errors.abs().mean(), rel=1e-9)


def test_perfect_equal_and_empty_models():
    y = np.random.default_rng(0).normal(size=60)
    off = y + np.random.default_rng(1).normal(size=60)
    columns = np.column_stack([y, off, off, np.full(60, np.nan)])
    found = hannan.compare(columns, y, rule=[], baseline=1)
    rows = {row["name"]: row for row in found.to_frame().to_dicts()}
    assert next(iter(rows)) == "0" and [*rows][-1] == "3" and rows["3"]["score"] is None
    assert [name for name in rows if rows[name]["in_best_set"]] == ["0"]
    assert (rows["0"]["ratio"], rows["2"]["ratio"], rows["2"]["p_value"]) == (0, 1, 1)
    assert rows["0"]["p_value"] < 0.05
    assert set(column(hannan.compare(columns[:, [0, 0]], y, rule=[]), "ratio").values()) == {1}
    json.dumps(hannan.compare(columns, y, rule=[], baseline=0).to_dict(), allow_nan=False)


def test_names_stay_text_and_an_expert_may_be_called_mean():
    names, rng = [*AWKWARD_NAMES, "mean"], np.random.default_rng(0)
    table = pl.DataFrame({name: rng.normal(size=30) for name in [*names, "y"]}).to_pandas()
    found = hannan.compare(table, "y", rule=[], expert=names)
    assert found.ranking.baseline == "mean (hannan)" and len(found.to_frame().iloc[:, 0]) == 9
    for page in found._repr_html_(), found._page():
        assert "<script>" not in page and "&lt;script&gt;" in page


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ({"baseline": "z"}, "none of those compared: a, b, c, d, mean, median"),
        ({"metric": "r2"}, "unknown metric"),
        ({"metric": "coverage"}, "--interval"),
        ({"loss": "percentage", "season": 7}, "scaled metric"),
        ({"metric": "log"}, "column 'y'.*not a probability"),
        ({"per": "month"}, "column of dates"),
        ({"per": "horizon"}, "--horizon"),
        ({"per": "regoin"}, "Did you mean 'region'"),
        ({"history": pl.DataFrame({"shop": 9, "y": [1, 2]})}, "no series has a scale"),
        ({"history": pl.DataFrame({"y": [1, 2]})}, "columns of series"),
        ({"history": pl.DataFrame({"shop": 0, "day": 0, "y": [1, 2]})}, "row 1.*a second"),
    ],
)
def test_bad_input_is_named(asked, message):
    with pytest.raises(hannan.InputError, match=message):
        hannan.compare(shops(count=2), "y", rule=[], **SHOPS, **asked)


def test_the_command_writes_every_output(tmp_path):
    out, facts, page = (tmp_path / name for name in ("out.csv", "facts.json", "page.html"))
    line = ["compare", EXAMPLE, "--target=demand", "--rule=mlpoly", "--rule=uniform"]
    line += ["--baseline=Vendor", "--out", out, "--json", facts, "--report", page]
    printed, table = CliRunner().invoke(app, [*map(str, line)]).stdout, pl.read_csv(out)
    models = json.loads(facts.read_text())["groups"][0]["models"]
    assert [each["name"] for each in models] == table["name"].to_list()
    assert table["name"][0] == "mlpoly" and table.filter(name="vendor")["ratio"].item() == 1
    interval = f"{table['low'][0]:.3f} to {table['high'][0]:.3f}"
    assert interval in printed and interval in page.read_text() and "<svg" in page.read_text()


@needs_shared
def test_a_hub_is_scored_as_its_run_is():
    hub = SHARED / "published" / "hub"
    score = column(hannan.compare(hub, rule="mlpoly", metric="wis"))["mlpoly"]
    assert score == pytest.approx(
        hannan.combine(hub, rule="mlpoly").audit().weighted_interval_score
    )
