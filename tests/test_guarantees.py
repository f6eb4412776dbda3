"""Every claimed bound, on random and adversarial sequences. Rules and learners are discovered."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pytest
from scipy.optimize import minimize
from support import forecasts_and_outcomes

import hannan
from hannan.compiling import part
from hannan.learners.base import ExpertRule, Learner
from hannan.learners.claims import Claim
from hannan.tasks.rules import RULES

BOX, BALL = hannan.Box([-1, 0, -2], [1, 3, 2]), hannan.Ball(3, 2)
SETS = [BOX, BALL, hannan.L1Ball(3), hannan.Simplex(3)]
ROUNDS = 150

EXPERT_RULES = [
    *(
        kind()
        for kind in dict.fromkeys(RULES.values())
        if issubclass(kind, ExpertRule) and kind.claim is not ExpertRule.claim
        if kind is not hannan.Hedge  # with no rate, `allocate` assumes losses in [0, 1]
    ),
    hannan.Hedge(rate=0.3),
    hannan.FixedShare(rate=0.3, share=0.02),
    hannan.FixedShare(share=0.1, boldness=8),
    hannan.SimplexOGD(rate=0.1),
]
PUBLIC = [getattr(hannan, name) for name in hannan.__all__]
OVER_ANY_SET = [
    kind
    for kind in PUBLIC
    if isinstance(kind, type)
    and issubclass(kind, Learner)
    and "domain" in getattr(kind, "__dataclass_fields__", ())
]
LEARNERS = [
    *(kind(domain) for kind in OVER_ANY_SET for domain in SETS),
    *(kind(BOX, step=0.2) for kind in (hannan.OGD, hannan.AdaGrad, hannan.FTRL)),
    hannan.OGD(BALL, horizon=ROUNDS, lipschitz=1e5),
    hannan.EG(hannan.Simplex(3), step=0.5),
    hannan.Restart(hannan.OGD(BOX), at=[40, 90]),
    hannan.Doubling(lambda horizon: hannan.OGD(BALL, step=horizon**-0.5)),
    *(hannan.OnSimplex(rule, hannan.Simplex(3)) for rule in EXPERT_RULES),
]


def sequences(seed):
    """Vectors, which serve as the experts' losses or as gradients."""
    rng, t = np.random.default_rng(seed), np.arange(ROUNDS)[:, None]
    noise = rng.normal(size=(ROUNDS, 3))
    yield noise
    yield noise + np.array([0.5, -0.5, 0])
    yield np.ones((ROUNDS, 1)) * [1, 0, -1]
    yield np.where(t < ROUNDS // 3, 1, -1) * [1.0, 0, -1]
    yield np.where(t == 0, 0.5, (-1.0) ** t) * [1, -1, 0]  # ruins follow-the-leader
    yield noise * 1.05**t
    yield noise * np.where(t == 70, 1e3, 1e-3) * (t > 4)


def verdicts(learner):
    """Against fixed sequences, then against opponents who see the decision."""
    runs = [hannan.play(learner, hannan.LinearLosses(g)) for g in sequences(0)]
    centre = learner.domain.centre
    for opponent in (lambda w: np.where(w >= centre, 1.0, -1.0), lambda w: 1.0 * (w == w.max())):
        runs.append(hannan.play(learner, opponent, rounds=ROUNDS))
    features = np.random.default_rng(1).normal(size=(ROUNDS, 3))
    runs.append(hannan.play(learner, hannan.SquareLosses(features, features @ [0.5, 1, -1])))
    return [run.audit().guarantee for run in runs]


@pytest.mark.parametrize(
    "learner", LEARNERS, ids=lambda learner: repr(learner)[:50].split(" at ")[0]
)
def test_learners_keep_their_bounds(learner):
    for guarantee in verdicts(learner):
        unmet = {assumption.name for assumption in guarantee.unmet}
        assert guarantee.verdict == "holds" or unmet == {"exp-concave losses"}, guarantee


@pytest.mark.parametrize("rule", EXPERT_RULES, ids=repr)
@pytest.mark.parametrize("prior", [None, [100, 1, 10]])
def test_rules_keep_their_bounds(rule, prior):
    runs = [hannan.allocate(losses, rule=rule, prior=prior) for losses in sequences(2)]
    runs.append(hannan.allocate(next(sequences(3)), rule=rule, prior=prior, restart_at=[9, 80]))
    x, y = forecasts_and_outcomes(4, experts=3)
    y[::7] = np.nan
    for options in ({}, {"gradient": False}, {"quantile": 0.9}):
        runs.append(hannan.combine(x, y, rule=rule, prior=prior, **options))
    for run in runs:
        for switches in 0, 2:
            assert run.audit(switches=switches).guarantee.verdict == "holds"


def test_the_strongly_convex_bound():
    centres = np.random.default_rng(5).normal(size=(ROUNDS, 3))
    losses = hannan.ConvexLosses(
        lambda w, centre: ((w - centre) @ (w - centre), 2 * (w - centre)), centres
    )
    run = hannan.play(hannan.OGD(BALL, strong_convexity=2), losses)
    assert run.points[-1] == pytest.approx(centres[:-1].mean(axis=0), abs=0.02)
    assert run.audit().guarantee.verdict == "holds"
    overstated = hannan.play(hannan.OGD(BALL, strong_convexity=3), losses).audit().guarantee
    assert [unmet.name for unmet in overstated.unmet] == ["strongly convex losses"]


class Ascent:
    """Claims gradient descent's bound, and steps the wrong way."""

    domain, point = BOX, BOX.centre

    def decide(self):
        return self.point

    def update(self, gradient):
        self.point = BOX.project(self.point + 0.2 * gradient)

    def claim(self, trace):
        return hannan.OGD(BOX, step=0.2).claim(trace)


@part
class StubbornState(NamedTuple):
    favourite: int

    def weigh(self, prior, scores):
        for k in range(len(prior)):
            scores[k] = k == self.favourite

    def observe(self, feedback):
        pass


@dataclass(frozen=True)
class Stubborn(hannan.AdaHedge):
    def start(self, experts):
        return StubbornState(0)


def test_broken_learners_are_caught():
    assert "violated" in {guarantee.verdict for guarantee in verdicts(Ascent())}
    audits = [hannan.allocate(losses, rule=Stubborn()).audit() for losses in sequences(2)]
    assert "violated" in {audit.guarantee.verdict for audit in audits}


X, Y = forecasts_and_outcomes(6, experts=3)
FAR = hannan.Box([1e9 - 1], [1e9 + 1])
FORWARD = np.random.default_rng(0).random((30, 2)) + 0.1  # one direction has a margin on them all
STEEP = hannan.LinearLosses(np.full((10, 3), 2.0))


@pytest.mark.parametrize(
    ("run", "assumption"),
    [
        (lambda: hannan.allocate(X, rule="hedge"), "loss range"),
        (lambda: hannan.allocate(X * 1e-170), "numbers above 1e-140"),
        (lambda: hannan.play(hannan.ONS(FAR), hannan.LinearLosses([2])), "exp-concave losses"),
        (lambda: hannan.combine(X, Y, rule="mlpoly", delay=1), "no delay"),
        (
            lambda: hannan.combine(np.where(X > 25, np.nan, X), Y, rule="mlpoly"),
            "every expert present",
        ),
        (lambda: hannan.play(hannan.OGD(BOX, lipschitz=1), STEEP), "gradient norm"),
        (lambda: hannan.play(hannan.OGD(BOX, lipschitz=9, horizon=5), STEEP), "horizon"),
        (lambda: hannan.play(hannan.OGD(hannan.Space(3), step=1), STEEP), "bounded set"),
        (lambda: hannan.play(hannan.CoinBetting(hannan.Space(3)), STEEP), "a best point exists"),
        (lambda: hannan.play(hannan.OGD(BOX), [lambda w: (-w @ w, -2 * w)] * 9), "convex losses"),
    ],
)
def test_an_unmet_assumption_is_named_and_no_bound_is_shown(run, assumption):
    audit = run().audit()
    assert audit.guarantee.verdict == "does not apply"
    assert [unmet.name for unmet in audit.guarantee.unmet] == [assumption]
    assert audit.bound is None
    assert "bound" not in audit.to_dict()["guarantee"]


@pytest.mark.parametrize(
    ("options", "comparator"),
    [
        ({"rule": "adahedge"}, "best_convex"),
        ({"rule": "adahedge", "gradient": False}, "best_expert"),
        ({"rule": "fixed-share"}, "switching"),
        ({"rule": "boa"}, None),
    ],
)
def test_a_guarantee_names_the_comparator_that_it_covers(options, comparator):
    guarantee = hannan.combine(X, Y, **options).audit().guarantee
    assert guarantee.comparator == comparator
    assert guarantee.verdict == ("holds" if comparator else "none claimed")


@pytest.mark.parametrize("rule", ["mlpoly", "adahedge"])
@pytest.mark.parametrize("loss", ["square", "absolute"])
@pytest.mark.parametrize("value", [0.1, 0.7e-20, 1e9 / 3])
def test_rounding_violates_nothing(rule, loss, value):
    for experts in 3, 7:
        run = hannan.combine(np.full((1, experts), value), [value], rule=rule, loss=loss)
        assert run.audit().guarantee.verdict == "holds"


def logistic(w, x):
    return np.logaddexp(0, -x @ w), -x * np.exp(-np.logaddexp(0, x @ w))


def hinge(w, x):
    return max(1 - x @ w, 0), -x * (x @ w < 1)


def betting(loss, rows, domain=None):
    learner = hannan.CoinBetting(domain or hannan.Space(rows.shape[1]))
    return hannan.play(learner, hannan.ConvexLosses(loss, rows)).audit()


@pytest.mark.parametrize(
    ("loss", "rows"),
    [
        (lambda w, g: (g @ w, g), np.ones((20, 1))),
        (logistic, FORWARD),
        (logistic, FORWARD[:, :1]),
        (logistic, FORWARD * [1, -50] + [0, 20]),
    ],
)
def test_a_loss_that_falls_for_ever_gets_no_verdict(loss, rows):
    guarantee = betting(loss, rows).guarantee
    assert (guarantee.verdict, guarantee.bound) == ("does not apply", None)
    assert [unmet.name for unmet in guarantee.unmet] == ["a best point exists"]


@pytest.mark.parametrize(
    ("loss", "rows", "lower"),
    [
        (logistic, FORWARD - 0.5, -np.inf),
        (logistic, FORWARD * [1, -1] - [0.5, 0], 0),  # the best point is on a wall
        (hinge, FORWARD, -np.inf),
    ],
)
def test_a_best_point_of_an_unbounded_set_is_certified(loss, rows, lower):
    audit = betting(loss, rows, hannan.Box([lower] * 2, [np.inf] * 2))
    best = audit.comparators["best_fixed"]
    least = minimize(
        lambda w: sum(loss(w, x)[0] for x in rows), [1, 1], bounds=[(lower, None)] * 2, tol=1e-12
    ).fun
    assert audit.guarantee.verdict == "holds"
    assert best.loss - best.gap <= least + 1e-12 and best.gap < 1e-6


@pytest.mark.parametrize("bound", [np.nan, np.inf])
def test_a_bound_that_is_no_number_gets_no_verdict(bound):
    learner = Ascent()
    learner.claim = lambda trace: Claim("?", bound)
    guarantee = hannan.play(learner, STEEP).audit().guarantee
    assert [unmet.name for unmet in guarantee.unmet] == ["a finite bound"]


def test_a_bound_above_the_whole_loss_tells_nothing():
    losses = np.random.default_rng(7).random((400, 3))
    short, long, signed = (
        hannan.allocate(each, rule="adahedge") for each in (losses[:2], losses, losses[:2] - 1)
    )
    assert short.audit().bound > short.audit().loss
    found = short.audit().to_dict()["guarantee"]
    assert (found["verdict"], found["informative"]) == ("holds", False)
    for text in short.summary(), short._repr_html_():
        assert "tells nothing" in text and "holds" not in text
    for run in long, signed:  # where losses are negative, regret can pass the run's loss
        assert run.audit().guarantee.informative and "Guarantee: holds" in run.summary()


@pytest.mark.parametrize("miss", [0.0, 4.0])
def test_absence_does_not_make_an_expert_the_best(miss):
    errors = np.random.default_rng(8).normal(size=(200, 3)) * [1, 1.2, np.nan]
    errors[50, 2] = miss
    audit = hannan.combine(errors, np.zeros(200), rule="uniform").audit()
    best = audit.comparators["best_expert"]
    assert audit.comparators["mean"].loss < best.loss
    assert (best.expert, best.loss) == (0, pytest.approx((errors[:, 0] ** 2).sum()))


def test_an_expert_who_joins_late_can_be_the_best():
    errors = np.random.default_rng(8).normal(size=(200, 3)) * [1, 1.2, 0.3]
    errors[:100, 2] = np.nan
    audit = hannan.combine(errors, np.zeros(200), rule="uniform").audit()
    assert audit.comparators["best_expert"].expert == 2
