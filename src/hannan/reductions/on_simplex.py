"""A rule over experts as a learner on the simplex: each coordinate of the gradient is a loss."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from hannan.arrays import Floats
from hannan.compiling import copy, dot, inline, part
from hannan.errors import InputError
from hannan.learners.base import ExpertRule, Feedback, Learner, Weigher
from hannan.learners.claims import Claim, ExpertTrace, Trace
from hannan.learners.hedge import Hedge
from hannan.learners.own import OwnLearner
from hannan.losses.forecast import difference
from hannan.sets.simplex import Simplex


@part
class OnSimplexState(NamedTuple):
    rule: Weigher
    prior: Floats
    weights: Floats  # scratch
    regrets: Floats  # scratch

    def decide(self, point: Floats) -> None:
        weigh_to_one(self.rule, self.prior, self.weights)
        copy(point, self.weights)

    def update(self, gradient: Floats) -> None:
        paid = dot(self.weights, gradient)
        for k in range(len(gradient)):
            self.regrets[k] = difference(paid, gradient[k])
        self.rule.observe(Feedback(self.prior, self.weights, self.regrets, paid))


@inline
def weigh_to_one(rule: Weigher, prior: Floats, weights: Floats) -> None:
    """The rule's scores as weights that add up to 1."""
    rule.weigh(prior, weights)
    total, mass = 0.0, 0.0
    for k in range(len(prior)):
        total += weights[k]
        mass += prior[k]
    for k in range(len(prior)):
        weights[k] = weights[k] / total if total > 0 else prior[k] / max(mass, 1e-300)


class OnSimplex(Learner):
    def __init__(self, rule: ExpertRule, domain: Simplex | None = None) -> None:
        self.rule, self.domain = rule, domain

    def start(self, dimension: int) -> OnSimplexState:
        weights, regrets = np.zeros((2, dimension))
        return OnSimplexState(self.rule.start(dimension), np.ones(dimension), weights, regrets)

    def claim(self, trace: Trace) -> Claim | None:
        paid, prior = (trace.points * trace.gradients).sum(axis=1), trace.domain.centre
        regrets, bounds = paid[:, None] - trace.gradients, np.array([0, trace.rounds])
        claim = self.rule.claim(
            ExpertTrace.empty(1, prior, trace.switches).extended(regrets, paid, bounds)
        )
        # On the losses' tangents, no point of the simplex beats the best expert.
        if claim and claim.comparator == "best_expert":
            return replace(claim, comparator="best_fixed")
        return claim


class EG(OnSimplex):
    """Exponentiated gradient: Hedge on the gradients. With no step, AdaHedge tunes it."""

    def __init__(self, domain: Simplex, step: float | None = None) -> None:
        if not isinstance(domain, Simplex):
            raise InputError(f"exponentiated gradient works on a Simplex, not on {domain!r}")
        super().__init__(Hedge(step), domain)


def as_learner(learner: Any) -> Learner:
    """A built-in learner, a rule over experts, or the user's own object, as a `Learner`."""
    if isinstance(learner, Learner):
        return learner
    return OnSimplex(learner) if isinstance(learner, ExpertRule) else OwnLearner(learner)
