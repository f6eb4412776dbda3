"""Uncompiled and compiled code give the same results, and each runs when it should."""

import math
import os
import subprocess
import sys
from typing import NamedTuple

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support import EXAMPLE, command, forecasts_and_outcomes

import hannan
from hannan.compiling import entry, inline, on_compile, part, pricing, tier, unchecked
from hannan.errors import InputError
from hannan.protocol import driver

RNG = np.random.default_rng(0)
ROWS, BOX, BALL = RNG.normal(size=(30, 3)), hannan.Box([-1] * 3, [1, 2, 3]), hannan.Ball(3)
LINEAR, SQUARES = hannan.LinearLosses(ROWS), hannan.SquareLosses(ROWS, ROWS @ [1, 2, -1])


class OwnBall(hannan.ConvexSet):
    dimension, diameter = 3, 2.0

    def project(self, point):
        return point / max(1, np.linalg.norm(point))


class Sluggish:
    domain, point = BALL, np.zeros(3)

    def decide(self):
        return self.point

    def update(self, gradient):
        self.point = BALL.project(self.point - gradient / 10)


def distance(point, row):
    return abs(point - row).sum(), np.sign(point - row)


def played(learner, losses, audit=False):
    run = hannan.play(learner, losses)
    return np.append(run.points, run.audit().comparators["best_fixed"].loss if audit else [])


def density(family, samples):
    run = hannan.estimate_density(family, samples)
    return np.append(run.points, run.audit().comparators["best_fixed"].loss)


def in_a_game():
    return hannan.play(hannan.OGD(BALL), lambda point: 1 - 3 * point, rounds=9).points


# Between them, these hold each learner, set and loss that the contract tests do not.
JOBS = {
    "ogd": lambda: played(hannan.OGD(BOX), SQUARES, audit=True),
    "adagrad": lambda: played(hannan.AdaGrad(BOX), LINEAR),
    "ftrl": lambda: played(hannan.FTRL(hannan.L1Ball(3)), LINEAR),
    "coin betting": lambda: played(hannan.CoinBetting(hannan.Space(3)), LINEAR),
    "ons": lambda: played(hannan.ONS(hannan.Simplex(3)), hannan.LogWealthLosses(np.exp(ROWS))),
    "ons on a ball": lambda: played(hannan.ONS(BALL), SQUARES),
    "ons on an own set": lambda: played(hannan.ONS(OwnBall()), SQUARES),
    "ader": lambda: played(hannan.Ader(BALL, horizon=30), LINEAR),
    "restart": lambda: played(hannan.Restart(hannan.OGD(BALL), at=[9]), LINEAR),
    "eg": lambda: played(hannan.EG(hannan.Simplex(3)), LINEAR),
    "own": lambda: played(Sluggish(), hannan.ConvexLosses(distance, ROWS), audit=True),
    "game": in_a_game,
    "bernoulli": lambda: density(hannan.Bernoulli(), 1.0 * (ROWS[:, 0] > 0)),
    "categorical": lambda: density(hannan.Categorical(3), ROWS.argmax(axis=1)),
    "poisson": lambda: density(hannan.Poisson(), abs(ROWS[:, 0] * 3).round()),
    "gaussian": lambda: density(hannan.Gaussian(), ROWS[:, 0]),
    "known variance": lambda: density(hannan.Gaussian(variance=2.0), ROWS[:, 0]),
    "learn": lambda: hannan.learn(ROWS, ROWS[:, 0] ** 2).forecast,
    "interval": lambda: hannan.combine(ROWS, ROWS[:, 0] ** 2, rule="boa", interval=0.8).upper,
}


@pytest.mark.parametrize("job", JOBS)
def test_the_tiers_agree(job):
    with tier("python"):
        uncompiled = JOBS[job]()
    with tier("compiled"):
        assert_allclose(uncompiled, JOBS[job](), rtol=1e-9, atol=1e-9)


@pytest.mark.parametrize("loss", ["square", "absolute"])
def test_the_tiers_give_one_audit(loss):
    found = []
    for name in "python", "compiled":
        with tier(name):
            data = forecasts_and_outcomes(1, rows=40, gaps=True)
            audit = hannan.combine(*data, rule="mlpoly", loss=loss).audit()
            found.append([each.loss for each in audit.comparators.values()])
    assert_allclose(*found, rtol=1e-9)


HUGE = 1e200


@part
class Hazards(NamedTuple):
    zero: float

    def hazards(self, minus_one, out):
        out[0], out[1], out[2] = 1 / self.zero, math.log(self.zero), math.sqrt(minus_one)
        out[3], out[4], out[5] = HUGE**2, math.exp(-1000 * minus_one), mean(out[:0])
        out[6], out[7] = minus_one**0.5, 1 / math.sqrt(self.zero)


@inline
def mean(values):
    total = 0.0
    for value in values:
        total += value
    return total / len(values)


@entry
def try_hazards(hazards, minus_one, out):
    hazards.hazards(minus_one, out)


@pytest.mark.parametrize("name", ["python", "compiled"])
def test_no_tier_raises_or_warns_where_floats_give_infinity_or_nan(name):
    out, inf, nan = np.zeros(8), math.inf, math.nan
    with tier(name), np.errstate(all="raise"):
        try_hazards(Hazards(0.0), -1.0, out)
    assert_array_equal(out, [inf, -inf, nan, inf, inf, nan, nan, inf])


@part
class Counter(NamedTuple):
    """Code for a part from outside the package is never on disk."""

    count: np.ndarray


def add_all(counter, values):
    for value in values:
        counter.count[0] += value
    return counter.count[0]


@pytest.fixture
def compilations():
    seen = []
    on_compile.append(lambda: seen.append(1))
    with tier("auto"):
        yield seen
    on_compile.pop()


def test_a_call_is_compiled_only_if_its_work_pays(compilations):
    add, counter = entry(add_all), Counter(np.zeros(1))
    assert (add(counter, np.ones(100)), compilations) == (100, [])
    assert (add(counter, np.ones(10**6)), compilations) == (10**6 + 100, [1])
    assert entry(add_all, work=lambda values: 1e9 * len(values))(counter, -np.ones(100)) == 10**6
    assert compilations == [1, 1]


@pytest.mark.parametrize("bind", [lambda add, *_: add, unchecked])
def test_many_small_calls_move_over_by_themselves(compilations, monkeypatch, bind):
    monkeypatch.setattr(pricing, "_SECONDS_TO_START", 0.0)
    arguments = Counter(np.zeros(1)), np.ones(10)
    add = bind(entry(add_all), *arguments)
    assert (add(*arguments), compilations) == (10, [])
    assert [add(*arguments) for _ in range(50_000)] == list(range(20, 500_020, 10))
    assert compilations == [1]


@pytest.mark.parametrize(("first", "later"), [("python", "compiled"), ("compiled", "python")])
def test_a_run_is_replayed_on_its_own_tier(first, later):
    x, y = forecasts_and_outcomes(2)
    with tier(first):
        run, weights = hannan.combine(x, y, rule="boa"), hannan.combine(x, y, rule="boa").weights
    with tier(later):
        assert_array_equal(run.weights, weights)


def test_a_run_that_moves_over_halfway_is_replayed_to_the_last_bit(monkeypatch):
    x, y = forecasts_and_outcomes(3, rows=600)
    monkeypatch.setattr(driver._take_steps, "pays", lambda *arguments: arguments[4] > 0)
    run = hannan.combine(x, y, rule="boa", delay=2)
    monkeypatch.undo()
    assert_allclose((run.weights * x).sum(axis=1), run.forecast, rtol=1e-12)
    with tier("python"):
        uncompiled = hannan.combine(x, y, rule="boa", delay=2).forecast
    assert_array_equal(run.forecast[:256], uncompiled[:256])
    assert_allclose(run.forecast, uncompiled, rtol=1e-9)


def test_a_large_run_is_compiled_from_its_first_row_and_its_small_helpers_are_not(tmp_path):
    script = """if True:
        import numpy as np, hannan
        from hannan.protocol import driver
        driver._take_steps.twin = None
        x = np.random.default_rng(0).random((20_000, 300))
        hannan.combine(x, x[:, 0], rule="uniform", delay=1).forecast
        hannan.Simplex(2).project([1, 2])
    """
    env = os.environ | {"HANNAN_CACHE": str(tmp_path), "HANNAN_TIER": "auto"}
    subprocess.run([sys.executable, "-c", script], env=env, check=True)
    assert [file.name.split("-")[0] for file in tmp_path.glob("*/*")] == [
        "hannan.protocol.driver._take_steps"
    ]


@pytest.mark.parametrize("setting", [{"HANNAN_TIER": "auto"}, {"NUMBA_DISABLE_JIT": "1"}])
def test_a_first_run_prints_the_same_without_compiling_the_rule(tmp_path, setting):
    arguments = "combine", EXAMPLE, "--target=demand"
    first = command(*arguments, env=os.environ | {"HANNAN_CACHE": str(tmp_path)} | setting)
    assert first.returncode == 0, first.stderr
    assert first.stdout == command(*arguments).stdout
    assert not list(tmp_path.glob("*/*_take_steps*"))


def test_an_unknown_tier_is_refused():
    with tier("fast"), pytest.raises(InputError, match="auto, python or compiled"):
        entry(add_all)(Counter(np.zeros(1)), np.ones(1))
