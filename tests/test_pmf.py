"""Probabilities over the classes of an outcome."""

import math

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose
from pytest import approx
from scipy.optimize import minimize
from support import SHARED, command, needs_shared

import hannan
from hannan.compiling import saved_arrays, tier
from hannan.reductions.pmf.linear_pool import LinearPool
from hannan.tasks.pmf_method import pmf_method

CLASSES, EXPERTS = ["low", "mid", "high"], ["a", "b", "c"]
ROLES = {"time": "t", "by": "s", "id": "m", "pmf": "class"}
OUTCOME = "t", "s", "m"
JOBS = {
    "default": {},
    "bayes": {"rule": "bayes"},
    "brier": {"rule": "mlpoly", "loss": "brier"},
    "pooled and late": {"pool": "s", "delay": 2, "loss": "rps", "order": CLASSES},
}
SAVED = """
own/batch own/inner/mixture/rule/paid own/inner/mixture/rule/present
own/inner/mixture/rule/regrets own/inner/mixture/rule/rule/corrected_regret
own/inner/mixture/rule/rule/exponent own/inner/mixture/rule/rule/handicap
own/inner/mixture/rule/rule/late own/inner/mixture/rule/rule/seen
own/inner/mixture/rule/rule/variance own/inner/mixture/rule/waiting own/power own/precision
top/mixture/rule/gap top/mixture/rule/lead top/mixture/rule/leak top/mixture/rule/rate
top/mixture/rule/rounds top/mixture/rule/seen
"""
each_job = pytest.mark.parametrize("job", JOBS.values(), ids=JOBS)


def softmax(scores):
    return np.exp(scores) / np.exp(scores).sum(axis=1, keepdims=True)


def table(rounds=16, series=2, cases=1, gaps=False, boldness=1.0, noise=0.4):
    rng, count = np.random.default_rng(0), rounds * series * cases
    scores = rng.normal(size=(count, 3))
    happened = (softmax(scores).cumsum(axis=1) < rng.random((count, 1))).sum(axis=1)
    outcome, place = np.divmod(np.arange(3 * count), 3)
    columns = dict(zip(OUTCOME, np.unravel_index(outcome, (rounds, series, cases)), strict=True))
    columns |= {"class": np.array(CLASSES)[place], "y": 1.0 * (place == happened[outcome])}
    for k, name in enumerate(EXPERTS):
        pmfs = softmax(boldness * (scores + noise * (1 + k) * rng.normal(size=scores.shape)))
        pmfs[rng.random(count) < 0.3 * gaps] = np.nan
        columns[name] = pmfs.ravel()
    return pl.DataFrame(columns, nan_to_null=True)


def combine(frame, **options):
    return hannan.combine(frame, "y", **ROLES | options)


def losses(pmfs, frame, loss):
    pmfs, hits = np.reshape(pmfs, (-1, 3)), frame["y"].to_numpy().reshape(-1, 3)
    if loss == "log":
        return -np.log(pmfs[hits == 1])
    errors = (pmfs - hits).cumsum(axis=1) if loss == "rps" else pmfs - hits
    return (errors**2).sum(axis=1)


def where(condition, **values):
    return [pl.when(condition).then(new).otherwise(n).alias(n) for n, new in values.items()]


@each_job
def test_an_outcome_has_one_set_of_weights_and_adds_up_to_one(job):
    frame = table(cases=2, gaps=True)
    run, said = combine(frame, **job), frame[EXPERTS].to_numpy()
    totals, weights = run.forecast.to_numpy().reshape(-1, 3).sum(axis=1), run.weights.to_numpy()
    assert_allclose(totals, np.where(np.isnan(said[::3]).all(axis=1), np.nan, 1.0), rtol=1e-12)
    assert_allclose(weights, weights[::3].repeat(3, axis=0))
    assert (weights[np.isnan(said) & ~np.isnan(totals).repeat(3)[:, None]] == 0).all()
    assert_allclose(np.nansum(weights * said, axis=1) + run.offset.to_numpy(), run.forecast)


@each_job
def test_a_forecast_depends_on_neither_the_future_nor_the_order_of_rows(job):
    frame = table(cases=2, gaps=True).with_row_index()
    other = frame.with_columns(where(pl.col("t") >= 9, y=1.0 * (pl.col("class") == "mid")))
    other = other.sample(fraction=1, shuffle=True, seed=1)
    ours, theirs = (combine(each.drop("index"), **job).forecast for each in (frame, other))
    same = np.isclose(ours, theirs[other["index"].arg_sort()], rtol=1e-12, equal_nan=True)
    assert same[frame["t"] <= 9 + job.get("delay", 0)].all() and not same.all()


@pytest.mark.parametrize("loss", ["log", "brier", "rps"])
def test_the_audit_agrees_with_the_definitions_and_another_solver(loss):
    frame = table(rounds=40, series=1)
    run, said = combine(frame, rule="mlpoly", loss=loss, order=CLASSES), frame[EXPERTS].to_numpy()
    audit, simplex = run.audit(), {"type": "eq", "fun": lambda w: w.sum() - 1}

    def mixing(weights):
        return losses(said @ weights, frame, loss).sum()

    best = minimize(mixing, np.ones(3) / 3, bounds=[(0, 1)] * 3, constraints=simplex, tol=1e-10)
    assert audit.loss == approx(losses(run.forecast.to_numpy(), frame, loss).sum())
    medians = np.median(said, axis=1).reshape(-1, 3)
    median = losses(medians / medians.sum(axis=1, keepdims=True), frame, loss).mean()
    assert audit.verdict.score == approx(audit.loss / 40)
    assert audit.verdict.against["median"].score == approx(median)
    assert audit.scored_rows == audit.experts["b"].rows == 40
    assert audit.experts["b"].loss == approx(mixing([0, 1, 0]))
    assert audit.comparators["mean"].loss == approx(mixing(np.ones(3) / 3))
    assert audit.comparators["best_convex"].loss == approx(best.fun, rel=1e-5)
    assert (audit.guarantee.verdict, audit.guarantee.comparator) == ("holds", "best_convex")


def test_bayes_loses_the_log_of_the_evidence():
    frame = table(rounds=60, series=1)
    own = np.array([losses(frame[name].to_numpy(), frame, "log").sum() for name in EXPERTS])
    audit = combine(frame, rule="bayes").audit()
    assert audit.loss == approx(-math.log(np.exp(-own).mean()), rel=1e-10)
    assert (audit.guarantee.verdict, audit.bound) == ("holds", approx(math.log(3)))
    assert combine(frame, rule="bayes", delay=1).audit().guarantee.verdict == "does not apply"


def test_the_bound_of_bayes_is_reached_and_a_learner_that_breaks_it_is_caught(monkeypatch):
    frame = table().with_columns(a="y", b=(1 - pl.col("y")) / 2, c=(1 - pl.col("y")) / 2)
    options = {"rule": "bayes", "expert": EXPERTS}
    audit = combine(frame, **options).audit()
    assert audit.guarantee.verdict == "holds" and audit.regret == approx(2 * math.log(3), rel=1e-5)
    monkeypatch.setattr(LinearPool, "learn", lambda *_: None)
    assert combine(frame, **options).audit().guarantee.verdict == "violated"


@pytest.mark.parametrize("boldness", [0.4, 2.5])
def test_the_default_recalibrates_experts_that_are_all_too_timid_or_too_bold(boldness):
    audit = combine(table(rounds=120, series=1, cases=5, boldness=boldness, noise=0.05)).audit()
    assert audit.loss < 0.97 * audit.comparators["best_convex"].loss
    assert audit.guarantee.verdict == "holds"


def test_a_new_series_starts_with_its_pool_s_trust_in_recalibration():
    frame = table(rounds=8, series=30, boldness=3.0, noise=0.05)
    last = frame.filter(t=7, s=0)
    run = combine(pl.concat([frame, last.with_columns(pl.col("s") + 30)]), pool="s")
    old, new = (run.to_frame().filter(t=7, s=s)["forecast"] for s in (0, 30))
    assert (new - old).abs().max() < 0.2 * (last[EXPERTS].mean_horizontal() - old).abs().max()


def test_copies_of_a_round_are_no_more_evidence_than_the_round():
    once = table(series=1)
    copies = pl.concat([once.with_columns(m=k) for k in range(8)])
    alone, together = (combine(each, rule="convex", ignore="m").forecast for each in (once, copies))
    assert_allclose(together[: len(once)], alone, atol=0.02)


def test_every_layout_gives_the_same_forecasts(tmp_path):
    frame = table(gaps=True).filter(pl.any_horizontal(pl.col(EXPERTS).is_not_null()))
    expected, keys = combine(frame).to_frame(), [*OUTCOME, "class"]
    winner = pl.col("class").filter(pl.col("y") == 1).first().over(OUTCOME)
    named = frame.with_columns(y=winner)
    numbered = named.with_columns(pl.col("class", "y").replace_strict(CLASSES, [0, 1, 2]))
    ticked = frame.with_columns(pl.col("y").replace(0, None))
    named.write_csv(tmp_path / "named.csv")
    frame.cast({"y": bool}).write_csv(tmp_path / "truths.csv")
    for data in named, numbered, ticked, frame.cast({"y": bool}), *tmp_path.iterdir():
        assert_allclose(combine(data).to_frame()["y", "forecast"], expected["y", "forecast"])
    long = named.unpivot(EXPERTS, index=[*keys, "y"]).drop_nulls()
    found = combine(long, model="variable", value="value").to_frame()
    assert_allclose(found.sort(keys)["forecast"], expected.sort(keys)["forecast"])
    ranked = combine(frame, loss="rps", order=CLASSES).forecast
    assert_allclose(combine(numbered, loss="rps").forecast, ranked)


def test_two_classes_may_be_named_0_and_1():
    frame = pl.DataFrame({"t": [1, 1, 2, 2, 3, 3], "class": [0, 1] * 3, "y": [0, 0, 1, 1, 0, 0]})
    frame = frame.with_columns(a=pl.Series([0.8, 0.2] * 3), b=0.5)
    run = hannan.combine(frame, "y", time="t", pmf="class", rule="bayes")
    assert run.audit().loss == approx(-math.log((0.8 * 0.2 * 0.8 + 0.5**3) / 2))


def test_outcomes_may_differ_in_their_classes_and_rounding_is_forgiven(tmp_path):
    frame = pl.DataFrame(
        {
            "t": [1, 1, 2, 2, 2],
            "horse": list("pqxyz"),
            "y": list("qqzzz"),
            "a": [1.0, None, 0.33, 0.33, 0.33],
            "b": [0.5, 0.5, None, None, None],
        }
    )
    run = hannan.combine(frame, "y", time="t", pmf="horse", rule="uniform")
    assert_allclose(run.forecast, [0.75, 0.25, 1 / 3, 1 / 3, 1 / 3], atol=1e-6)
    assert run.audit().experts["a"].loss == approx(-math.log(1e-6 / 3))
    run.report(tmp_path / "report.html")
    assert "The smallest bin that is shown holds 1." in (tmp_path / "report.html").read_text()


@pytest.mark.parametrize(
    ("cells", "options", "message"),
    [
        ({"b": pl.col("b") * 1.03}, {}, r"column 'b'.* add up to 1\.03"),
        ({"b": pl.col("b") * 100}, {}, "column 'b'.* is not a probability"),
        ({"b": pl.when(pl.col("class") != "mid").then("b")}, {}, "column 'b'.* add up to 0"),
        ({"y": 1}, {}, "column 'y'.* 3 classes of this outcome happened"),
        ({"y": 0}, {}, "column 'y'.* 0 classes of this outcome happened"),
        ({"y": 0.5}, {}, "column 'y'.* neither 0 nor 1"),
        ({"class": None}, {}, "column 'class'.* no class is named"),
        ({"m": pl.int_range(pl.len())}, {}, "column 'class'.* no other class"),
        ({}, {"loss": "rps"}, "needs the order"),
        ({}, {"order": ["low", "high"]}, "'mid' is not in --order"),
        ({}, {"loss": "square"}, "choose from log, brier, rps"),
        ({}, {"rule": "ridge"}, "would not give probabilities"),
        ({}, {"rule": "bayes", "loss": "brier"}, "for log loss"),
        ({}, {"interval": 0.9}, "no --quantile or --interval"),
        ({}, {"pmf": None, "rule": "bayes"}, "go with --pmf"),
    ],
)
def test_bad_input_is_named(cells, options, message):
    with pytest.raises(hannan.InputError, match=message):
        combine(table().with_columns(where(pl.col("t") == 5, **cells)), **options)


@each_job
def test_a_daily_job_and_partitions_repeat_the_backtest(job, tmp_path):
    frame, state = table(rounds=7, cases=2, gaps=True), tmp_path / "job.hannan"
    frame = frame.with_columns(where(pl.col("t") < 3, c=None))
    whole, issued = combine(frame, **job), []
    for (day,), rows in frame.group_by("t", maintain_order=True):
        morning = rows.with_columns(y=None).drop(["c"] * (day < 3))
        issued.append(combine(morning, state=state, window=3, **job).forecast)
        latest = combine(rows.drop(EXPERTS), state=state, **job)
    assert_allclose(pl.concat(issued), whole.forecast)
    lifetime, expected = latest.audit().lifetime, whole.audit()
    assert (lifetime.loss, lifetime.scored_rows) == (approx(expected.loss), expected.scored_rows)
    assert lifetime.experts["c"].rows == expected.experts["c"].rows
    assert lifetime.bound == approx(expected.bound)
    last = frame.filter(pl.col("t") == 6)
    paid = losses(issued[-1].to_numpy(), last, job.get("loss", "log"))
    assert f"loss {np.nanmean(paid):.4g} " in latest.summary()
    weights = [each.weight for each in hannan.show_state(state).experts.values()]
    assert sum(weights) == approx(1)

    frame.write_parquet(tmp_path / "in.parquet", row_group_size=7)
    for data in frame, tmp_path / "in.parquet":
        parts = combine(data, parts=2, **job)
        assert_allclose(parts.forecast, whole.forecast)
        assert (parts.audit().loss, parts.audit().bound) == approx((expected.loss, expected.bound))


@each_job
def test_a_corrected_outcome_is_relearned(job, tmp_path):
    frame, state = table(), tmp_path / "job.hannan"
    wrong = frame.with_columns(
        where(pl.col("t") == 4, y=pl.col("y").gather([1, 2, 0]).over(OUTCOME))
    )
    assert not wrong.equals(frame)
    combine(wrong.filter(pl.col("t") < 10), state=state, **job)
    combine(frame.filter(pl.col("t") == 4).drop(EXPERTS), state=state, **job)
    later = combine(frame.filter(pl.col("t") >= 10), state=state, **job)
    assert_allclose(later.forecast, combine(frame, **job).forecast.filter(frame["t"] >= 10))
    assert later.audit().guarantee.verdict == "holds"


def test_a_series_in_chunks_of_time_keeps_its_outcomes_whole(monkeypatch, tmp_path):
    frame = table(rounds=30, series=1, cases=2)
    frame.write_parquet(tmp_path / "in.parquet")
    expected = combine(frame, by=None, ignore="s", rule="mlpoly")
    monkeypatch.setattr("hannan.engine.partitions.memory_limits.CELLS_IN_MEMORY", 100)
    monkeypatch.setattr("hannan.engine.partitions.memory_limits.memory_limit", lambda: 0)
    monkeypatch.setattr("hannan.engine.partitions.sources.CELLS_TO_A_PARTITION", 8 * 50)
    chunks = combine(tmp_path / "in.parquet", by=None, ignore="s", rule="mlpoly")
    assert_allclose(chunks.forecast, expected.forecast)
    assert "switching" not in chunks.audit().comparators  # which needs every row at once
    assert chunks.audit().loss == approx(expected.audit().loss)


def test_a_forecast_that_is_sent_again_still_adds_up(tmp_path):
    frame, job = table(rounds=6, series=1), {"state": tmp_path / "job.hannan", "delay": 2}
    frame = frame.with_columns(where(pl.col("t") >= 4, y=None))
    combine(frame, **job)
    again = frame.filter(pl.col("t") == 4)
    swapped = again.with_columns(pl.col("a").gather([1, 0, 2]))
    assert combine(swapped, **job).forecast.sum() == approx(1, rel=1e-12)
    halves = again[:2].with_columns(a=0.5, b=0.5, c=0.5)
    more = pl.concat(
        [again, again[:1].with_columns(pl.lit("x").alias("class"), a=0.0, b=0.0, c=0.0)]
    )
    for other in halves, more:
        with pytest.raises(hannan.InputError, match="the state has other classes"):
            combine(other, **job)


def test_the_saved_names_stay_as_they_are():
    model = pmf_method("auto", None, True, pooled=False).forecaster(np.ones(2))
    assert sorted(saved_arrays(model)) == SAVED.split()


def test_the_command(tmp_path):
    table().write_csv(tmp_path / "in.csv")
    roles = [f"--{name}={column}" for name, column in ROLES.items()]
    order = [f"--order={name}" for name in CLASSES]
    done = command("combine", "in.csv", "--target=y", "--loss=rps", *roles, *order, cwd=tmp_path)
    assert f"{combine(table(), loss='rps', order=CLASSES).audit().loss / 32:.4g}" in done.stdout


def test_compiled_code_agrees():
    frame, job = table(cases=2, gaps=True), JOBS["pooled and late"]
    with tier("compiled"):
        compiled = combine(frame, **job).forecast
    assert_allclose(compiled, combine(frame, **job).forecast, rtol=1e-9)


@needs_shared
@pytest.mark.parametrize(
    ("name", "roles", "mean", "limit"),
    [
        (
            "flu_trend",
            {"pool": "location", "by": "horizon", "ignore": "hub_ensemble"},
            0.952,
            0.935,
        ),
        ("flu_trend", {"pool": ["location", "horizon"], "ignore": "hub_ensemble"}, 0.952, 0.935),
        ("football", {"id": "match"}, 1.0301, 1.0301),
    ],
)
def test_real_tables(name, roles, mean, limit):
    path = SHARED / "classes" / f"{name}.parquet"
    with tier("auto"):
        run = hannan.combine(path, "y", time="time", known_at="known_at", pmf="class", **roles)
        audit = run.audit()
    assert audit.comparators["mean"].loss / audit.scored_rows == approx(mean, abs=5e-5)
    assert audit.loss / audit.scored_rows <= limit and audit.guarantee.verdict == "holds"
