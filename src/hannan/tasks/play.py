"""Online convex optimisation over a whole sequence of losses."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from hannan.arrays import Floats
from hannan.compiling import Callbacks, stack
from hannan.errors import InputError
from hannan.learners.base import Learner, require_set
from hannan.losses.sequence import Losses
from hannan.protocol.banks import Apart
from hannan.protocol.driver import Detail, drive
from hannan.protocol.schedule import Timing, plan
from hannan.reductions.averaging import Average
from hannan.reductions.player import Player
from hannan.regret.audit import DEFAULT_SWITCHES, Audit, Questions
from hannan.regret.play import audit_play
from hannan.sets.base import ConvexSet
from hannan.sets.simplex import Simplex

Rounds = tuple[Floats, Floats, Floats]  # each round's point, gradient and loss


def domain_of(learner: Learner, dimension: int | None) -> ConvexSet:
    """The learner's set, checked against the losses' dimension where that is known."""
    if learner.domain is None:
        if dimension is None:
            raise InputError("say how many experts there are: Game(rule, experts=n)")
        return Simplex(dimension)
    if dimension not in (None, require_set(learner.domain).dimension):
        theirs = learner.domain.dimension
        raise InputError(f"the losses have dimension {dimension}, the learner's set {theirs}")
    return learner.domain


def require_finite(record: Rounds, rounds_before: int) -> None:
    points, gradients, values = record
    if np.isfinite(values).all() and np.isfinite(gradients).all():
        return
    t = int(np.argmin(np.isfinite(values) & np.isfinite(gradients).all(axis=1)))
    raise InputError(
        f"in round {rounds_before + t + 1} the loss or its gradient is not finite at {points[t]}: "
        "the learner has diverged, or the loss is not defined on all of its set, or has failed"
    )


class Match:
    """A learner that can be run through one sequence of losses again and again."""

    def __init__(self, learner: Learner, losses: Losses) -> None:
        self.domain, self._losses = domain_of(learner, losses.dimension), losses
        self._callbacks, self._played, size = Callbacks(), 0, self.domain.dimension
        with self._callbacks.active():
            player = Player(learner.start(size), losses.evaluator(), *np.zeros((2, size)))
        self._bank = Apart(0, stack([player]))

    def play(self, rounds: int) -> Rounds:
        """Play the first `rounds` losses, going on from the learner's present state."""
        size, rows = self.domain.dimension, self._losses.rows[:rounds]
        both, schedule = np.empty((rounds, 2 * size)), plan(rounds, Timing())
        detail = Detail(outputs=both)
        with self._callbacks.active():
            values = drive([(self._bank, rounds)], schedule, rows, None, detail=detail)
        record = both[:, :size], both[:, size:], values
        require_finite(record, self._played)
        self._played += rounds
        return record


class PlayRun:
    """Each round's `points`, `gradients` and `losses`, and the total `loss`."""

    def __init__(self, learner: Learner, losses: Losses, domain: ConvexSet, record: Rounds) -> None:
        self._problem = learner, losses, domain
        self.points, self.gradients, self.losses = record
        self.loss = float(self.losses.sum())

    @property
    def average(self) -> Floats:
        """The mean of the points played."""
        average = Average(self.points.shape[1])
        average.add(self.points, self.gradients, self.losses)
        return average.point

    def audit(
        self, *, switches: int | None = None, segments: Sequence[int] | None = None, seed: int = 0
    ) -> Audit:
        """The regret against each comparator, and the learner's guarantee checked on this run.

        `segments` lists the rounds, counting from 1, where `best_per_segment` may pick anew; by
        default, those where the learner restarts. `switches` asks for the switching comparator.
        """
        starts: Any = self._problem[0].restarts if segments is None else segments
        asked = Questions(DEFAULT_SWITCHES if switches is None else switches, starts, seed)
        record = np.ascontiguousarray(self.points), self.gradients, self.losses
        return audit_play(*self._problem, record, asked, with_switching=switches is not None)
