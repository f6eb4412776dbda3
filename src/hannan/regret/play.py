"""The audit of a run of online convex optimisation."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from hannan.arrays import Floats, Ints
from hannan.errors import InputError
from hannan.learners.base import Learner
from hannan.learners.claims import ROUNDING, Trace, underflow
from hannan.losses.sequence import LinearLosses, Losses
from hannan.regret.audit import Audit, Comparator, Questions, Stretch, judge, oracle_label
from hannan.regret.drift import shuffle_test
from hannan.regret.points import best_points, best_switching
from hannan.regret.points.unbounded import with_sound_gaps
from hannan.regret.sampling import whole_series
from hannan.sets.base import ConvexSet
from hannan.sets.simplex import Simplex

_OVER_POINTS = "best_fixed", "best_per_segment", "switching", "best_per_round"


class _Hindsight:
    """Finds each comparator when it is first named, and keeps it."""

    def __init__(
        self, losses: Losses, domain: ConvexSet, points: Floats, loss: float, asked: Questions
    ) -> None:
        self._losses, self._domain, self._played = losses, domain, points
        self._loss, self._asked = loss, asked
        self.comparators: dict[str, Comparator] = {}
        self._paths: dict[str, tuple[Ints, Floats]] = {}

    def find(self, name: str) -> None:
        if name in self._paths:
            return
        if name not in _OVER_POINTS:
            raise InputError(f"a claim is about one of {', '.join(_OVER_POINTS)}, not {name!r}")
        problem, rounds = (self._losses, self._domain), len(self._losses)
        if name == "switching":
            bounds, best, gap = best_switching(*problem, self._asked.switches, self._played)
        else:
            starts: Any = {
                "best_fixed": [0],
                "best_per_segment": [0, *(t - 1 for t in self._asked.segments if t <= rounds)],
                "best_per_round": np.arange(rounds),
            }[name]
            bounds = np.append(starts, rounds)
            best = best_points(*problem, bounds, self._played)
            if name != "best_per_round" and math.isinf(self._domain.diameter):
                best = with_sound_gaps(*problem, bounds, best)
            gap = best.gap.sum()
        with np.errstate(over="ignore"):  # a search that finds no floor runs out of numbers
            least = float(best.loss.sum())
        found = Comparator(least, self._loss - least, float(gap))
        if name == "best_fixed" and found.loss > -math.inf:
            found = replace(found, point=best.points[0].tolist())
        elif name != "best_per_round" and found.loss > -math.inf:
            stretches = zip(bounds.tolist(), best.points.tolist(), strict=False)
            found = replace(found, path=[Stretch(t + 1, point=point) for t, point in stretches])
        if name == "switching":
            found = replace(found, switches=self._asked.switches)
        self.comparators[name], self._paths[name] = found, (bounds, best.points)

    def is_settled(self, name: str) -> bool:
        """Whether the least loss is known, to within a finite gap."""
        self.find(name)
        found = self.comparators[name]
        return math.isfinite(found.loss + (found.gap or 0))

    def rival(self, name: str) -> tuple[Floats, Floats]:
        if not self.is_settled(name):
            return self._played, np.full(len(self._played), -math.inf)
        bounds, points = self._paths[name]
        points = np.repeat(points, np.diff(bounds), axis=0)
        return points, self._losses.at(points)[0]


def audit_play(
    learner: Learner,
    losses: Losses,
    domain: ConvexSet,
    record: tuple[Floats, Floats, Floats],
    asked: Questions,
    with_switching: bool,
) -> Audit:
    points, gradients, values = record
    loss, sizes = float(values.sum()), np.abs(values) + np.abs(gradients * points).sum(axis=1)
    if (changed := ~(np.abs(losses.at(points)[0] - values) <= ROUNDING * sizes)).any():
        raise InputError(
            f"round {changed.argmax() + 1}'s loss no longer gives the value that was paid, so it "
            "cannot be audited; a function made in a loop needs its own data: lambda w, y=y: ..."
        )
    hindsight = _Hindsight(losses, domain, points, loss, asked)
    comparators, test = hindsight.comparators, None
    if isinstance(domain, Simplex):
        linear = isinstance(losses, LinearLosses)
        experts = losses.rows if linear else _at_vertices(losses, domain.dimension)
        totals = experts.sum(axis=0)
        best, least = int(totals.argmin()), float(totals.min())
        comparators["best_expert"] = Comparator(least, loss - least, expert=best)
        if linear:
            with_switching = True  # it is exact and cheap here
            test = shuffle_test(whole_series(experts), asked)
    wanted = {"best_per_segment": len(asked.segments) > 0, "switching": with_switching}
    for name in _OVER_POINTS:
        if wanted.get(name, True):
            hindsight.find(name)

    trace = Trace(
        domain, points, gradients, values, hindsight.rival, asked.switches, asked.segments
    )
    claim = learner.claim(trace)
    if claim and hindsight.is_settled(claim.comparator):
        convex = trace.curved("convex losses", 0.0, claim.comparator)
        claim = replace(claim, assumptions=[*claim.assumptions, convex, *underflow(gradients)])
    guarantee = judge(claim, loss, comparators, float(sizes.sum()))
    return Audit(
        loss, len(values), comparators, guarantee, test, oracle_label(learner.restarts, len(values))
    )


def _at_vertices(losses: Losses, dimension: int) -> Floats:
    values = np.column_stack([losses.at(vertex)[0] for vertex in np.eye(dimension)])
    return np.where(np.isnan(values), math.inf, values)
