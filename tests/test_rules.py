"""Rules against independent figures, and their behaviour at the extremes."""

import math

import numpy as np
import pytest
from numpy.testing import assert_allclose
from support import forecasts_and_outcomes

import hannan
from hannan.learners.base import ExpertRule
from hannan.tasks.rules import RULES

ADAPTIVE = [name for name, kind in RULES.items() if issubclass(kind, ExpertRule)]
ADAPTIVE.remove("uniform")


def test_adahedge_follows_its_definition():
    x, y = forecasts_and_outcomes(1)
    losses, total, gap, expected = (x - y[:, None]) ** 2, np.zeros(5), 0.0, []
    for loss in losses:
        if gap == 0:
            weights, mix = np.full(5, 0.2), loss.min()
        else:
            rate = math.log(5) / gap
            weights = np.exp(-rate * (total - total.min()))
            weights /= weights.sum()
            mix = -math.log(weights @ np.exp(-rate * loss)) / rate
        expected.append(weights)
        gap += weights @ loss - mix
        total += loss
    run = hannan.combine(x, y, rule="adahedge", gradient=False)
    assert_allclose(run.weights, expected, atol=1e-10)


@pytest.mark.parametrize("gradient", [True, False])
@pytest.mark.parametrize("rule", [*ADAPTIVE, hannan.Hedge(rate=1.0)], ids=str)
def test_an_expert_comes_back_after_a_million_bad_rounds(rule, gradient):
    x = np.tile([0.0, 1.0], (4_000_000, 1))
    y = np.append(np.zeros(1_000_000), np.ones(3_000_000))
    assert hannan.combine(x, y, rule=rule, gradient=gradient).forecast[-1] > 0.9


def test_an_expert_comes_back_after_one_round_that_underflows_its_weight():
    x, y = np.tile([0.0, 1.0], (3000, 1)), np.ones(3000)
    x[0, 1] = 51
    weights = hannan.combine(x, y, rule="hedge", rate=1, gradient=False).weights
    assert weights[1, 1] == 0
    assert weights[-1, 1] > 0.99


def test_the_others_carry_on_when_a_runaway_leader_is_absent():
    x, y = np.tile([0.0, 30.0, 40.0], (10, 1)), np.zeros(10)
    x[-1, 0] = np.nan
    assert hannan.combine(x, y, rule="hedge", rate=1, gradient=False).forecast[-1] == 30


@pytest.mark.parametrize("rule", ["adahedge", "fixed-share", "mlewa", "boa"])
def test_a_newcomer_no_better_than_the_rest_does_not_take_over_later(rule):
    x = 20 + np.random.default_rng(2).normal(size=(2000, 5))
    x[:-5, 4] = np.nan
    run = hannan.combine(x, np.full(2000, 20.0), rule=rule, gradient=False)
    assert run.weights[-5:, 4].max() < 0.75


@pytest.mark.parametrize("rule", ADAPTIVE)
def test_log_loss_survives_forecasts_of_exactly_zero_and_one(rule):
    rng = np.random.default_rng(3)
    chance = rng.random(500)
    y = (rng.random(500) < chance).astype(float)
    run = hannan.combine(np.column_stack([chance.round(), chance, 0 * y]), y, rule=rule, loss="log")
    assert ((run.forecast > 0) & (run.forecast < 1)).all()
    likelihood = np.where(y == 1, run.forecast, 1 - run.forecast)
    assert run.audit().loss == pytest.approx(-np.log(likelihood).sum())


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"loss": "square"}, 4 + 9),
        ({"loss": "absolute"}, 2 + 3),
        ({"loss": "percentage"}, 2 / 10 + 3 / 5),
        ({"quantile": 0.9}, 0.1 * 2 + 0.9 * 3),
    ],
)
def test_losses(options, expected):
    audit = hannan.combine([[12], [-8]], [10, -5], rule="uniform", **options).audit()
    assert audit.loss == pytest.approx(expected)


def test_an_absent_expert_counts_as_the_mean_and_has_a_record_of_its_own():
    x = [[1, 3, np.nan], [2, 6, 4], [np.nan] * 3, [1, 1, 1]]
    audit = hannan.combine(x, [2, 5, 0, np.nan], rule="uniform").audit()
    assert (audit.scored_rows, audit.loss) == (2, 1)
    best = audit.comparators["best_expert"]
    assert (best.expert, best.loss) == (1, 2)  # 2 was no better than 1 in its only row
    record = audit.experts[2]
    assert (record.rows, record.loss, record.regret) == (1, 1, 0)


def test_duplicate_experts_leave_the_best_choices_unchanged():
    x, y = forecasts_and_outcomes(4)
    once, twice = (
        hannan.combine(v, y, rule="mlpoly").audit().comparators for v in (x, np.hstack([x, x]))
    )
    for name in once:
        assert twice[name].loss == pytest.approx(once[name].loss, rel=1e-8)
