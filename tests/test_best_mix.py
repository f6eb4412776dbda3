"""The best fixed mix, against CVXPY, opera and its own certificate."""

import csv
from pathlib import Path

import cvxpy as cp
import numpy as np
import polars as pl
import pytest

from hannan.compiling import stack
from hannan.errors import InputError
from hannan.losses.forecast import LEAST_PROBABILITY, NAMES, forecast_loss
from hannan.regret.mixes import Mixes, best_mixes

DATA = Path(__file__).parents[2] / "shared" / "data"
LEVEL = 0.9
PROBLEMS = [(name, True) for name in NAMES] + [(name, False) for name in NAMES if name != "log"]
UNBOUNDED = [(name, convex) for name, convex in PROBLEMS if name != "log"]


def loss_named(name):
    return forecast_loss(name, LEVEL if name == "pinball" else None)


def solve(name, forecasts, outcomes, convex):
    bounds = np.array([0, len(outcomes)])
    forecasts = np.ascontiguousarray(forecasts)
    mixes = best_mixes(stack([loss_named(name)]), forecasts, outcomes, bounds, convex)
    return Mixes(*(field[0] for field in mixes))


def filled(forecasts):
    return np.where(np.isnan(forecasts), np.nanmean(forecasts, axis=1, keepdims=True), forecasts)


def score(name, mix, outcomes):
    return sum(map(loss_named(name).value, mix, outcomes, strict=True))


def cvxpy_loss(name, forecasts, outcomes, convex):
    """The loss of CVXPY's weights once they are feasible, which no lower bound may exceed."""
    weights = cp.Variable(forecasts.shape[1])
    mix = forecasts @ weights
    error = mix - outcomes
    objective = {
        "square": lambda: cp.norm(error),
        "absolute": lambda: cp.norm1(error),
        "percentage": lambda: cp.norm1(error / outcomes),
        "pinball": lambda: cp.sum(cp.maximum(-LEVEL * error, (1 - LEVEL) * error)),
        "log": lambda: -outcomes @ cp.log(mix) - (1 - outcomes) @ cp.log(1 - mix),
    }[name]()
    simplex = [weights >= 0, cp.sum(weights) == 1] if convex else []
    cp.Problem(cp.Minimize(objective), simplex).solve(cp.CLARABEL)
    found = weights.value.clip(0) / weights.value.clip(0).sum() if convex else weights.value
    return score(name, forecasts @ found, outcomes)


def ordinary(rng, rows=60, experts=6):
    outcomes = rng.uniform(5, 15, rows)
    errors = rng.normal(rng.normal(0, 0.3, experts), rng.uniform(0.5, 2, experts), (rows, experts))
    return outcomes[:, None] + errors + rng.normal(0, 0.5, (rows, 1)), outcomes


def case(shape, name, seed=0):
    rng = np.random.default_rng(seed)
    sizes = {"one expert": (60, 1), "one row": (1, 6), "wide": (12, 40), "long": (700, 6)}
    forecasts, outcomes = ordinary(rng, *sizes.get(shape, ()))
    match shape:
        case "duplicates":
            forecasts = forecasts[:, [0, 1, 0, 2, 1, 0]]
        case "near duplicates":
            forecasts[:, 3:] = forecasts[:, :3] + rng.normal(0, 1e-5, (60, 3))
        case "all tied":
            forecasts = forecasts[:, [0] * 30]
        case "absent":
            forecasts[:, 1:][rng.random((60, 5)) < 0.6] = np.nan
        case "kelvin":
            forecasts, outcomes = 290 + forecasts / 100, 290 + outcomes / 100
        case "wild":
            forecasts[7, 2] *= 800
        case "very wild":
            forecasts[7, 2] *= 1e6
        case "wild and absent":
            forecasts[7] = [1e7, 10, np.nan, np.nan, 9, np.nan]
        case "integers":
            forecasts, outcomes = np.round(forecasts / 4), np.round(outcomes / 4)
        case "zero expert":
            forecasts[:, 2] = 0
        case "zero outcomes":
            forecasts, outcomes = forecasts - outcomes[:, None], np.zeros(60)
    if name == "log":
        forecasts = np.clip((forecasts - 5) / 10, LEAST_PROBABILITY, 1 - LEAST_PROBABILITY)
        outcomes = 1.0 * (rng.uniform(5, 15, len(outcomes)) < outcomes)
    return forecasts, outcomes


SHAPES = [
    *("ordinary", "one expert", "one row", "wide", "long", "duplicates", "near duplicates"),
    *("all tied", "absent", "kelvin", "wild", "very wild", "wild and absent"),
    *("integers", "zero expert", "zero outcomes"),
]
CASES = [
    (shape, name, convex)
    for shape in SHAPES
    for name, convex in PROBLEMS
    if (shape, name) != ("zero outcomes", "percentage")
]


@pytest.mark.filterwarnings("ignore:Solution may be inaccurate")
@pytest.mark.parametrize(("shape", "name", "convex"), CASES)
def test_no_worse_than_cvxpy_and_the_bound_holds(shape, name, convex):
    forecasts, outcomes = case(shape, name)
    best = solve(name, forecasts, outcomes, convex)
    other = cvxpy_loss(name, filled(forecasts), outcomes, convex)
    actual = score(name, filled(forecasts) @ best.weights, outcomes)
    assert best.loss == pytest.approx(actual, rel=1e-9, abs=1e-10)
    assert best.loss <= other * (1 + 1e-8) + 1e-10
    assert best.loss - best.gap <= other * (1 + 1e-10) + 1e-13
    if convex:
        assert best.weights.min() >= 0
        assert best.weights.sum() == pytest.approx(1, abs=1e-14)


@pytest.mark.parametrize(("shape", "name", "convex"), CASES)
def test_the_gap_closes(shape, name, convex):
    for seed in range(20):
        best = solve(name, *case(shape, name, seed), convex)
        assert 0 <= best.gap <= 1e-8 * best.loss + 1e-10


@pytest.mark.parametrize("scale", [1e-50, 1e-9, 1e9, 1e50])
@pytest.mark.parametrize(("name", "convex"), UNBOUNDED)
def test_units_do_not_matter(name, convex, scale):
    forecasts, outcomes = case("ordinary", name)
    scaled = solve(name, forecasts * scale, outcomes * scale, convex)
    assert scaled.weights == pytest.approx(solve(name, forecasts, outcomes, convex).weights)
    assert scaled.gap <= 1e-10 * scaled.loss


@pytest.mark.parametrize(("name", "convex"), UNBOUNDED)
def test_a_perfect_expert_or_mix_loses_nothing(name, convex):
    forecasts, _ = case("ordinary", name)
    best = solve(name, forecasts, forecasts[:, 2].copy(), convex)
    assert (best.loss, best.gap, best.weights[2]) == (0, 0, 1)
    weights = np.array([0.5, 0, 0.2, 0.3, 0, 0])
    best = solve(name, forecasts, forecasts @ weights, convex)
    assert best.weights == pytest.approx(weights, abs=1e-10)


def test_series_are_independent_and_may_be_empty_or_lack_an_expert():
    names = ["pinball", "square", "log", "absolute", "square"]
    tables = [case("absent", name, seed) for seed, name in enumerate(names)]
    tables[1] = np.empty((0, 6)), np.empty(0)
    for forecasts, _ in tables:
        forecasts[:, 3] = np.nan
    bounds = np.cumsum([0] + [len(outcomes) for _, outcomes in tables])
    losses = stack([loss_named(name) for name in names])
    mixes = best_mixes(losses, *map(np.concatenate, zip(*tables, strict=True)), bounds, True)
    assert mixes.loss[1] == 0
    assert not mixes.weights[:, 3].any()
    for s, (forecasts, outcomes) in enumerate(tables):
        alone = solve(names[s], np.delete(forecasts, 3, axis=1), outcomes, True)
        assert np.delete(mixes.weights[s], 3) == pytest.approx(alone.weights)


def test_log_loss_has_no_linear_mix():
    with pytest.raises(InputError, match="log loss"):
        solve("log", *case("ordinary", "log"), convex=False)


@pytest.mark.skipif(not DATA.exists(), reason="needs the reference data in ../shared")
@pytest.mark.parametrize("oracle", ["convex", "linear"])
@pytest.mark.parametrize("source", ["weekly", "regional"])
def test_matches_opera(source, oracle):
    table = pl.read_parquet(DATA / "forecasts" / f"{source}_load.parquet")
    if source == "regional":
        table = table.filter(region="Ile_de_Fra")
    lines = (DATA / "opera" / source / "oracles.csv").read_text().splitlines()
    expected = next(row for row in csv.DictReader(lines) if row["oracle"] == oracle)
    experts = [column.removeprefix("w_") for column in expected if column.startswith("w_")]
    forecasts, outcomes = table.select(experts).to_numpy(), table["y"].cast(float).to_numpy()
    best = solve("square", forecasts, outcomes, oracle == "convex")
    assert best.loss / len(table) == pytest.approx(float(expected["mse"]), rel=1e-8)
