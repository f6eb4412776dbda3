"""Density estimation, against SciPy, closed forms and finite differences."""

import math

import numba
import numpy as np
import pytest
from scipy import optimize, stats

import hannan
from hannan import Bernoulli, Box, Categorical, DensityLosses, Gaussian, Poisson, estimate_density


def waiting_partition(rate):
    return -np.log(rate[0]), -1 / rate


def waiting_times(log_partition):
    return hannan.ExponentialFamily(
        lambda x: -x,
        log_partition,
        Box(1e-6, 1e6),
        log_base=lambda x: 0.0 if x >= 0 else -math.inf,
        describe=lambda points: {"rate": points[:, 0]},
    )


def categorical(x, probabilities):
    return np.log(np.broadcast_to(probabilities, (len(x), 3))[np.arange(len(x)), x])


def normal(x, mean, variance):
    return stats.norm.logpdf(x, mean, np.sqrt(variance))


def exponential(x, rate):
    return stats.expon.logpdf(x, scale=1 / rate)


# A family, its log-density, and its maximum-likelihood parameters.
COIN = Bernoulli(), stats.bernoulli.logpmf, lambda x: [x.mean()]
DIE = Categorical(3), categorical, lambda x: [np.bincount(x) / len(x)]
COUNTS = Poisson(), stats.poisson.logpmf, lambda x: [x.mean()]
NORMAL = Gaussian(), normal, lambda x: [x.mean(), x.var()]
KNOWN = Gaussian(variance=4), normal, lambda x: [x.mean(), 4]
WAITING = waiting_times(waiting_partition), exponential, lambda x: [1 / x.mean()]
COMPILED = waiting_times(numba.njit(waiting_partition)), *WAITING[1:]

rng, T = np.random.default_rng(0), 1000
CASES = {
    "coin": (*COIN, rng.binomial(1, 0.3, T)),
    "zeros": (*COIN, np.zeros(T)),
    "ones": (*COIN, np.ones(T)),
    "die": (*DIE, rng.choice(3, T, p=[0.7, 0.2, 0.1])),
    "rare counts": (*COUNTS, rng.poisson(0.01, T)),
    "large counts": (*COUNTS, rng.poisson(5000, T)),
    "far": (*NORMAL, rng.normal(1e4, 1, T)),
    "narrow": (*NORMAL, rng.normal(0, 1e-3, T)),
    "far and narrow": (*NORMAL, rng.normal(1e4, 1e-3, T)),
    "ties first": (*NORMAL, np.append([7.0] * 6, rng.normal(7, 1, T).round())),
    "known variance": (*KNOWN, rng.normal(1e4, 2, T)),
    "own": (*WAITING, rng.exponential(300, T)),
    "own, compiled": (*COMPILED, rng.exponential(0.002, T)),
}
each_case = pytest.mark.parametrize("case", CASES.values(), ids=CASES)


@each_case
def test_the_default_matches_scipy_and_nears_the_maximum_likelihood(case):
    family, log_density, fit, x = case
    run, best = estimate_density(family, x), log_density(x, *fit(x))
    assert run.log_likelihood == pytest.approx(log_density(x, *run.parameters.values()), abs=1e-9)
    assert run.audit().regret == pytest.approx((best - run.log_likelihood).sum(), 1e-9, 1e-6)
    assert (best - run.log_likelihood)[1:].sum() < 70  # round 1 is a blind guess
    for found, wanted in zip(run.estimate.values(), fit(x), strict=True):
        assert found == pytest.approx(wanted, rel=0.01, abs=1e-3 if family.prior[0] else 0)


@each_case
def test_later_samples_never_change_earlier_estimates(case):
    family, *_, x = case
    short, whole = estimate_density(family, x[:50]), estimate_density(family, x)
    changed = estimate_density(family, np.append(x[:50], [1, 0, 1]))
    assert np.array_equal(changed.points[:51], whole.points[:51])
    assert short.estimate == {name: v[50].tolist() for name, v in whole.parameters.items()}


@pytest.mark.parametrize(
    ("case", "point"),
    [(COIN, [0.4]), (DIE, [1, -1, 0]), (COUNTS, [2]), (NORMAL, [1, -2]), (KNOWN, [3])],
)
def test_gradients_match_finite_differences(case, point):
    losses = DensityLosses(case[0], [0, 1, 1])
    steps = 1e-6 * np.eye(len(point))
    slopes = [(losses.at(point + h)[0] - losses.at(point - h)[0]) / 2e-6 for h in steps]
    assert losses.at(point)[1] == pytest.approx(np.transpose(slopes), abs=1e-7)


@pytest.mark.parametrize(
    ("family", "box"),
    [
        (Bernoulli(), Box(0.5, 2)),
        (Categorical(3), Box([-1] * 3, [1] * 3)),
        (Poisson(), Box(-2, 2)),
        (Gaussian(), Box([-9, -9], [9, -0.1])),
        (Gaussian(), Box([-1, -9], [1, -0.1])),
        (Gaussian(), Box([-9, -1], [9, -0.1])),
        (Gaussian(), Box([3, -9], [9, -5])),
        (Gaussian(variance=2), Box(1, 2)),
        (WAITING[0], Box(0.1, 1)),
    ],
)
def test_ogd_keeps_its_guarantee_against_the_constrained_optimum(family, box):
    losses = DensityLosses(family, np.random.default_rng(1).binomial(1, 0.6, 200))
    audit = hannan.play(hannan.OGD(box), losses).audit(switches=1)
    assert audit.guarantee.verdict == "holds"

    def least(rounds):
        def total(point):
            return tuple(each[rounds].sum(axis=0) for each in losses.at(point))

        walls = optimize.Bounds(box.lower, box.upper)
        return optimize.minimize(total, box.centre, jac=True, bounds=walls, tol=1e-14).fun

    assert audit.comparators["best_fixed"].loss == pytest.approx(least(slice(None)))
    each_round = sum(least([t]) for t in range(200))
    assert audit.comparators["best_per_round"].loss == pytest.approx(each_round)


@pytest.mark.parametrize("family", [Bernoulli(), Categorical(2), Categorical(5)])
def test_the_bound_holds_and_equal_samples_attain_it(family):
    rng = np.random.default_rng(2)
    for rounds in 1, 2, 7, 300:
        mixed = estimate_density(family, rng.integers(family.outcomes, size=rounds)).audit()
        equal = estimate_density(family, np.ones(rounds)).audit()
        assert mixed.guarantee.verdict == equal.guarantee.verdict == "holds"
        assert equal.regret == pytest.approx(equal.bound)


def test_equal_gaussian_samples_meet_the_least_variance():
    audit = estimate_density(Gaussian(), [1e4 / 3] * 100).audit()
    assert audit.guarantee.verdict == "none claimed"
    for comparator in audit.comparators.values():
        assert comparator.loss == pytest.approx(50 * math.log(2.0**-200))


@pytest.mark.parametrize(
    ("case", "sample"),
    [(COIN, 2), (DIE, 3), (COUNTS, -1), (COUNTS, 1.5), (WAITING, -1)]
    + [(case, bad) for case in (COIN, COUNTS, NORMAL, WAITING) for bad in (math.nan, math.inf)],
)
def test_a_sample_outside_the_support_is_named(case, sample):
    with pytest.raises(hannan.InputError, match=r"\[2\] is"):
        estimate_density(case[0], [0, 1, sample, 1])


@pytest.mark.parametrize(
    "arguments", [(Poisson(), []), (Poisson, [1]), (Gaussian(), [[1], [2, 3]])]
)
def test_other_bad_input_is_refused(arguments):
    with pytest.raises(hannan.InputError):
        estimate_density(*arguments)
