"""The default of `learn` on synthetic streams that change, and what its audit says of them."""

from copy import deepcopy

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose
from pytest import approx
from scipy import sparse
from support import SHARED, command, needs_shared

import hannan
from hannan.compiling import kernels, tier
from hannan.integrations import river
from hannan.integrations.sklearn import OnlineRegressor
from hannan.reductions.guarded_share import guarded_bound, guarded_share
from hannan.regret.claims import MemberTotals


def flipping(rows=2000, features=2, noise=0.3):
    """Halfway, the first feature's slope turns from 2 to -2."""
    rng = np.random.default_rng(0)
    x = rng.normal(size=(rows, features))
    return x, np.where(np.arange(rows) < rows // 2, 2, -2) * x[:, 0] + rng.normal(0, noise, rows)


@needs_shared
def test_it_loses_less_than_rivers_best_on_the_drifting_streams():
    folder, ratios = SHARED / "streams" / "drifting", []
    for peer in pl.read_csv(folder / "peers.csv").to_dicts():
        audit = hannan.learn(folder / f"{peer['stream']}.parquet", "y", loss=peer["loss"]).audit()
        best = min(peer["river_linear"], peer["river_forest"])
        ratios.append(audit.loss / audit.scored_rows / best)
        assert audit.guarantee.verdict == "holds"
    assert max(ratios) < 1.03
    assert np.exp(np.log(ratios).mean()) < 0.6


@pytest.mark.parametrize("rule", ["auto", "linear"])
@pytest.mark.parametrize("options", [{}, {"delay": 20}, {"loss": "absolute"}], ids=str)
def test_it_follows_a_slope_that_flips(rule, options):
    x, y = flipping()
    errors = hannan.learn(x, y, rule=rule, **options).forecast - y
    assert (errors[1200:] ** 2).mean() < 1.3 * 0.3**2


@pytest.mark.parametrize("features", [100, 300])
def test_it_follows_a_flip_among_many_features(features):
    x, y = flipping(12_000, features)
    y += 2 * x[:, -2]
    errors = hannan.learn(x[:, ::-1].copy(), y).forecast - y
    assert (errors[9000:] ** 2).mean() < 0.3  # a fit to all rows would lose about 5


def test_only_the_default_bends():
    rng = np.random.default_rng(1)
    x = rng.normal(size=(2000, 3))
    y = x[:, 0] * x[:, 1] > 0
    right = {
        rule: ((hannan.learn(x, y, rule=rule).forecast > 0.5) == y)[1000:].mean()
        for rule in ("auto", "linear")
    }
    assert right["auto"] > 0.9 > 0.6 > right["linear"]


def test_it_finds_an_interaction_among_idle_features():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(6000, 12))
    y = 2 * x[:, 3] * x[:, 7] + rng.normal(0, 0.5, len(x))
    said = hannan.learn(x, y).forecast
    assert np.mean((said - y)[-2000:] ** 2) < 0.25 * y.var()  # no linear model gets below 1
    assert_allclose(hannan.learn(x * np.geomspace(1e-6, 1e6, 12), y).forecast, said, atol=1e-6)


def test_a_live_model_that_grows_or_is_copied_goes_on_as_one_run_does():
    x, y = flipping(60, features=6)
    x[np.arange(60)[:, None] < 10 * np.arange(6)] = 0.0  # a feature arrives every ten rows
    model, said = hannan.Regressor(), []
    for t, (row, label) in enumerate(zip(x, y, strict=True)):
        said.append(model.predict({k: value for k, value in enumerate(row) if value}))
        model = deepcopy(model) if t == 35 else model
        model.update(label)
    assert_allclose(said, hannan.learn(x, y).forecast, atol=1e-8)


def test_each_of_many_series_has_its_own_model():
    """There are more of them than one bank holds."""
    (x, y), series = flipping(3000), np.arange(3000) % 150
    table = pl.DataFrame({"a": x[:, 0], "b": x[:, 1], "y": y, "s": series, "t": range(3000)})
    said = hannan.learn(table, "y", by="s", time="t").forecast.to_numpy()
    for s in 0, 1, 77, 149:
        assert_allclose(said[s::150], hannan.learn(x[s::150], y[s::150]).forecast)


def test_every_kind_of_run_calls_the_same_compiled_model():
    x, y = flipping(20)
    with tier("compiled"):
        for rule, rows in ("auto", x), ("linear", sparse.csr_array(x)):
            hannan.learn(rows, y > 0, rule=rule)
            hannan.Regressor(rule).learn_many(rows, y, np.ones(20))
    for name in "_infer", "_judge", "_train":
        assert len(kernels._dispatcher(f"hannan.reductions.following.{name}").overloads) == 1


def test_classes_that_are_often_wrong_are_allowed_for():
    rng = np.random.default_rng(2)
    x = rng.normal(size=(6000, 2))
    y = (x[:, 0] > x[:, 1]) ^ (rng.random(6000) < 0.1)
    entropy = -0.1 * np.log(0.1) - 0.9 * np.log(0.9)
    audit = hannan.learn(x, y, rule="linear").audit()
    assert audit.loss / 6000 < 1.15 * entropy < audit.comparators["best_fixed"].loss / 6000


def test_a_run_that_does_not_follow_loses_to_the_best_model_of_each_segment(tmp_path):
    x, y = flipping()
    run = hannan.learn(x, y, rule="ogd", rate=5e-4)
    against = run.audit().comparators
    assert against["best_fixed"].regret < 0 < against["best_per_segment"].regret
    run.report(tmp_path / "run.html")
    assert "but trailed the best linear model of each" in (tmp_path / "run.html").read_text()
    design = np.column_stack([x, np.ones(len(x))])
    least = sum(np.linalg.lstsq(design[s], y[s])[1][0] for s in (slice(700), slice(700, None)))
    assert run.audit(segments=[701]).comparators["best_per_segment"].loss == approx(least)


@pytest.mark.parametrize("delay", [0, 7])
def test_the_audit_checks_the_bound_against_the_members(delay):
    x, y = flipping(400)
    table = pl.DataFrame({"x": x[:, 0], "y": y, "shop": np.arange(400) % 2, "t": np.arange(400)})
    audit = hannan.learn(table, "y", by="shop", time="t", delay=delay).audit()
    assert (audit.guarantee.verdict, audit.comparator) == ("holds", "best_member")
    alone = [
        hannan.learn(x[shop::2, :1], y[shop::2], delay=delay).audit().guarantee for shop in (0, 1)
    ]
    assert audit.bound == approx(sum(each.bound for each in alone))
    assert audit.regret == approx(sum(each.regret for each in alone))


@pytest.mark.parametrize("delay", [0, 3])
def test_the_fallback_keeps_the_bound_where_fixed_share_would_break_it(delay):
    """With next to no rate, Fixed Share's regret would be half of the rounds."""
    rounds, prior, losses = 3000, np.full(2, 0.5), np.array([0.0, 1.0])
    top, given = guarded_share(prior, boldness=1e-9), []
    with tier("python"), np.errstate(all="ignore"):
        for t in range(rounds):
            weights = np.zeros(2)
            given.append((weights, top.choose_weights(weights)))
            if t >= delay:
                top.account(*given[t - delay], losses.copy())
    heard = np.minimum(np.arange(rounds) + delay + 1, rounds)
    totals = MemberTotals.of(np.tile(losses, (rounds, 1)), np.array([0]), heard)
    bound = guarded_bound(prior, totals.squares, totals.overlaps, totals.widest)
    assert sum(weights[1] for weights, _ in given) < min(bound, 0.05 * rounds)


@pytest.mark.parametrize("rule", ["auto", "ogd"])
def test_weights_of_0_and_1_drop_and_keep_rows(rule):
    x, y = flipping(200)
    kept = np.arange(200) % 3 > 0
    dropped = hannan.Regressor(rule).learn_many(x, np.where(kept, y, np.nan))
    for rows in x, sparse.csr_array(x):
        assert_allclose(hannan.Regressor(rule).learn_many(rows, y, kept), dropped, atol=1e-8)


def test_weighted_rows_give_weighted_least_squares():
    x, y = flipping()
    order = np.random.default_rng(3).permutation(len(y))
    x, y, weights = x[order], y[order], np.where(order < len(y) // 2, 9.0, 1.0)
    root = np.sqrt(weights)
    exact = np.linalg.lstsq(np.column_stack([x, np.ones(len(y))]) * root[:, None], y * root)[0]
    assert OnlineRegressor().fit(x, y, sample_weight=weights).coef_ == approx(exact[:2], abs=0.03)
    model = river.Regressor()
    for row, label, weight in zip(x, y, weights, strict=True):
        model.learn_one(dict(enumerate(row)), label, w=weight)
    assert model.learner.model.coefficients[0] == approx(exact[:2], abs=0.03)


@pytest.mark.parametrize("weight", [-1.0, np.nan, np.inf])
def test_a_bad_weight_is_refused_and_the_row_goes_on_waiting(weight):
    model = hannan.Regressor()
    model.predict([1.0])
    with pytest.raises(hannan.InputError, match="weight must be a number from 0"):
        model.update(5.0, weight=weight)
    model.update(5.0)
    assert model.predict([1.0]) == approx(5)


def test_a_column_of_weights_is_no_feature_and_teaches_as_live_weights_do():
    (x, y), model, said = flipping(100), hannan.Regressor(), []
    table = pl.DataFrame({"a": x[:, 0], "b": x[:, 1], "y": y, "w": np.arange(100) % 3 / 2})
    for row, label, weight in zip(x, y, table["w"], strict=True):
        said.append(model.predict(row))
        model.update(label, weight=weight)
    run = hannan.learn(table, "y", weight="w")
    assert_allclose(run.forecast, said, atol=1e-8)
    assert_allclose(run.model.coefficients, model.model.coefficients)
    with pytest.raises(hannan.InputError, match=r"'w'.*weight must be"):
        hannan.learn(table.with_columns(-pl.col("w")), "y", weight="w")


def weighted_table():
    x, y = flipping(120)
    rows = np.arange(120)
    return pl.DataFrame({"t": rows // 2, "s": rows % 2, "x": x[:, 0], "y": y, "w": rows % 3 / 2})


def test_weights_are_the_same_in_parts_and_when_they_come_with_their_labels(tmp_path):
    table, options = weighted_table(), {"time": "t", "by": "s", "weight": "w"}
    whole = hannan.learn(table, "y", **options).forecast
    assert_allclose(hannan.learn(table, "y", parts=2, **options).forecast, whole, atol=1e-8)
    said, options = [], options | {"state": tmp_path / "job"}
    for first, last in (0, 20), (20, 21), (21, 59):
        days = table.filter(pl.col("t").is_between(first, last))
        days = days.with_columns(pl.when(pl.col("t") < last).then(pl.col("y", "w")))
        said.extend(hannan.learn(days, "y", **options).forecast[2 * bool(first) :])
    assert_allclose(said, whole, atol=1e-8)
    with pytest.raises(hannan.InputError, match="--weight is not given in this run"):
        hannan.learn(table.drop("w"), "y", **options | {"weight": None})


def test_a_corrected_weight_is_learned_again(tmp_path):
    table, options = weighted_table(), {"time": "t", "by": "s", "weight": "w"}
    hannan.learn(table.head(40).with_columns(w=1.0), "y", state=tmp_path / "job", **options)
    run = hannan.learn(table, "y", state=tmp_path / "job", **options)
    assert_allclose(run.forecast[40:], hannan.learn(table, "y", **options).forecast[40:], atol=1e-8)


@pytest.mark.parametrize(
    "label",
    [pl.col("y"), pl.col("y") > 0, pl.format("c{}", pl.col("y").round().clip(-1, 1).cast(int))],
    ids=str,
)
def test_a_job_checks_the_bound_of_one_long_run(label, tmp_path):
    table, options = weighted_table().with_columns(label), {"time": "t", "by": "s", "delay": 2}
    whole = hannan.learn(table, "y", **options).audit()
    for part in table.iter_slices(40):
        latest = hannan.learn(part, "y", state=tmp_path / "job", **options).audit()
    assert (latest.regret, latest.bound) == approx((whole.regret, whole.bound))
    assert latest.guarantee.verdict == hannan.show_state(tmp_path / "job").guarantee.verdict
    assert latest.guarantee.verdict == whole.guarantee.verdict != "none claimed"


def test_several_quantiles_cover_their_levels_and_never_cross():
    x, y = flipping(4000)
    run = hannan.learn(x, y, quantile=[0.9, 0.1, 0.5])
    said = run.to_frame().select("q0.1", "q0.5", "q0.9").to_numpy()
    assert (np.diff(said) >= 0).all()
    assert_allclose(said[:, 1], hannan.learn(x, y, quantile=0.5).forecast)
    covered = (y[:, None] <= said).mean(axis=0)
    assert covered == approx([0.1, 0.5, 0.9], abs=0.04)
    assert [each.coverage for each in run.audit().quantiles] == approx(covered)


@pytest.mark.parametrize("options", [{"interval": 0.8}, {"quantile": [0.2, 0.7]}], ids=str)
def test_intervals_and_quantiles_go_on_from_a_state(options, tmp_path):
    x, y = flipping(300)
    table, options = pl.DataFrame({"t": range(300), "x": x[:, 0], "y": y}), options | {"delay": 2}
    whole = hannan.learn(table, "y", time="t", **options).to_frame()
    parts = [
        hannan.learn(part, "y", time="t", state=tmp_path / "job", **options).to_frame()
        for part in table.iter_slices(100)
    ]
    assert_allclose(pl.concat(parts).to_numpy(), whole.to_numpy(), atol=1e-8)
    assert hannan.show_state(tmp_path / "job").recent.rows > 0


def test_the_command_gives_an_interval(tmp_path):
    x, y = flipping(4000)
    pl.DataFrame({"x": x[:, 0], "y": y}).write_csv(tmp_path / "in.csv")
    asked = ["--target", "y", "--interval", "0.8", "--out", "out.csv", "--report", "out.html"]
    done = command("learn", "in.csv", *asked, cwd=tmp_path)
    assert "Guarantee" in done.stdout, done.stderr
    out = pl.read_csv(tmp_path / "out.csv")
    assert out["y"].is_between(out["lower"], out["upper"]).mean() == approx(0.8, abs=0.05)
