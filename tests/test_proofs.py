"""The bounds that allow for delay, against an adversary who sees the weights."""

import numpy as np
import pytest

import hannan
from hannan.losses.forecast import ABSOLUTE, ForecastLoss
from hannan.reductions.guarded_share import guarded_share
from hannan.reductions.top_combiner import top_bound, top_combiner
from hannan.regret.audit import Audit, Guarantee, Questions
from hannan.regret.claims import MemberTotals
from hannan.regret.linear.members import against_members, member_totals

LOSS, PRIOR, ROUNDS = ForecastLoss(ABSOLUTE, 0.5), np.array([0.6, 0.3, 0.1]), 300


def played(seed, choose, learn):
    """The heaviest member loses most. Outcomes come late and out of order, in many sizes."""
    rng = np.random.default_rng(seed)
    due = np.minimum(np.arange(ROUNDS) + 1 + rng.integers(1 + seed % 4 * 7, size=ROUNDS), ROUNDS)
    sizes = np.ones(ROUNDS), 10.0 ** rng.integers(-30, 30, ROUNDS), 1.05 ** np.arange(ROUNDS)
    weights, losses, notes = np.zeros((ROUNDS, 3)), np.zeros((ROUNDS, 3)), []
    for t, size in enumerate(sizes[seed % 3]):
        for late in np.flatnonzero(due == t):
            learn(weights[late], notes[late], losses[late].copy())
        notes.append(choose(weights[t]))
        losses[t] = size * (weights[t] == weights[t].max()) * [1, 1, rng.random() < 0.9]
    return float(np.sum(weights * losses)), losses, due


def verdict_of_learn(paid, losses, due):
    labels, series = np.zeros(len(losses)), np.zeros(len(losses), int)
    totals = member_totals(LOSS, losses[:, :, None], labels, series, due)
    audit = Audit(paid, len(losses), {}, Guarantee("none claimed"))
    return against_members(audit, PRIOR, totals).conclude(Questions()).guarantee.verdict


@pytest.mark.parametrize("seed", range(12))
def test_the_top_level_combiner_keeps_its_bound(seed):
    combiner = top_combiner(LOSS, PRIOR)

    def choose(weights):
        combiner.blend(cache := np.zeros(6))
        weights[:] = cache[3:]

    def learn(weights, _, losses):
        combiner.settle(np.append(losses, weights), 0.0)

    paid, losses, due = played(seed, choose, learn)
    _, *spreads, _ = MemberTotals.of(losses, np.array([0]), due)
    assert 0 < paid - losses.sum(axis=0).min() <= top_bound(PRIOR, *spreads)


@pytest.mark.parametrize("seed", range(12))
def test_the_top_level_of_learn_keeps_its_bound(seed):
    share = guarded_share(PRIOR, boldness=1.0)
    assert verdict_of_learn(*played(seed, share.choose_weights, share.account)) == "holds"


def test_the_check_of_learn_fails_a_run_that_stays_with_a_bad_member():
    losses = np.tile([1.0, 0.5, 0], (2000, 1))
    assert verdict_of_learn(losses[:, 0].sum(), losses, np.arange(2000) + 1) == "violated"


@pytest.mark.parametrize("delay", [0, 9])
def test_coverage_is_within_its_bound_when_errors_come_in_spells(delay):
    rounds, wildest = 4000, 20
    y = np.where(np.arange(rounds) % 50 < 40, 1.0, wildest) * (-1) ** np.arange(rounds)
    run = hannan.combine(np.zeros((rounds, 1)), y, rule="uniform", delay=delay, interval=0.9)
    step = min(0.0075 / np.sqrt(0.09 * (1 + delay)), 1 / (1 + delay))
    debt = (np.log(wildest) + 1) / step + delay + 1
    assert abs(run.audit().interval.coverage - 0.9) <= debt / rounds
