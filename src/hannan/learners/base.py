"""What a rule is: frozen settings whose `start` gives a compiled state."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, NamedTuple, Protocol

import numpy as np

from hannan.arrays import Floats, vector_of
from hannan.errors import InputError
from hannan.learners.claims import Claim, ExpertTrace, Trace
from hannan.losses.forecast import ForecastLoss
from hannan.sets.base import ConvexSet

BUILT_IN_CONTEXT = 4  # columns: the id, the weekday, the month and the part of the day


class Feedback(NamedTuple):
    """What one row teaches a rule over experts."""

    prior: Floats  # each expert's prior weight, 0 where it is absent
    scores: Floats  # as `weigh` left them
    regrets: Floats  # `paid` minus each expert's loss, 0 where it is absent
    paid: float


class Weigher(Protocol):
    """The state of a rule over experts. An expert that never appears must change nothing."""

    def weigh(self, prior: Floats, scores: Floats) -> None:
        """Write scores >= 0, and 0 where `prior` is. If all are 0, the prior is used."""

    def observe(self, feedback: Feedback) -> None:
        """Learn from the row that was just weighed."""


class Forecaster(Protocol):
    """What the driver runs.

    Most cache nothing about a row. They predict it again just before they learn from it, and
    `predict` may write to scratch arrays only. One that needs what it said at the time writes that
    in the row's cache, predicts each row once, and is handed the cache back with the outcome.
    """

    def predict(self, row: Floats, cache: Floats) -> float:
        """The forecast, or NaN if there is none."""

    def learn(self, row: Floats, forecast: float, outcome: float, cache: Floats) -> None: ...

    def emit(self, row: Floats, output: Floats) -> None:
        """Write the latest prediction's vector: weights, class probabilities or a point."""


class Reasons(NamedTuple):
    """What a rule says of one forecast, beyond its weights."""

    offset: Mapping[str, float] = {}  # its parts, by name
    rest: str = "not itemised"  # the name of what those leave of it
    set_aside: Mapping[int, str] = {}  # why, by the expert's place
    notes: Sequence[str] = ()


class Rule:
    """How to combine forecasts. The defaults suit a rule that remembers nothing about a row."""

    corrects: ClassVar[bool] = False  # whether a forecast can differ from its weighted sum
    may_skip_gradient: ClassVar[bool] = True

    def cache_size(self, pooled: bool) -> int:
        """How many numbers it keeps about a row until the outcome comes."""
        return 0

    def member_prior(self, pooled: bool) -> Floats:
        """The prior of the forecasts that a top-level combiner weighs. They open a row's cache."""
        return np.empty(0)

    def reasons(self, model: Any, row: Floats, cache: Floats, context: Sequence[str]) -> Reasons:
        """For the row that `model` has just predicted. `context` names the user's columns of it."""
        return Reasons()


class ExpertRule(Rule, ABC):
    """A rule that shares a weight of 1 among experts."""

    @abstractmethod
    def start(self, experts: int) -> Weigher: ...

    def claim(self, trace: ExpertTrace) -> Claim | None:
        """The bound that is proved for the summed regrets, evaluated on a run."""
        return None


class ForecastRule(Rule, ABC):
    """A rule that works on the forecasts themselves, and not just on their losses."""

    @abstractmethod
    def forecaster(self, loss: ForecastLoss, prior: Floats) -> Forecaster: ...


class ContextRule(ForecastRule, ABC):
    """A rule with its own way to learn from a pool of series, and from each row's context.

    The context follows the rule's own numbers in the row's cache. A column holds numbers, or
    categories as codes above `LARGEST`, with NaN for missing. The built-in ones come first.
    `rooms` says how many categories to keep apart in each.
    """

    @abstractmethod
    def in_context(
        self, loss: ForecastLoss, prior: Floats, pooled: bool, rooms: Sequence[int]
    ) -> Forecaster: ...

    def forecaster(self, loss: ForecastLoss, prior: Floats) -> Forecaster:
        return self.in_context(loss, prior, False, ())


class Decider(Protocol):
    """The state of a learner in online convex optimisation."""

    def decide(self, point: Floats) -> None:
        """Write this round's point."""

    def update(self, gradient: Floats) -> None:
        """Learn from a subgradient at the point that was just decided."""


class Learner(ABC):
    """Picks points from a convex set."""

    domain: ConvexSet | None  # None stands for the simplex, in the losses' dimension
    restarts: Sequence[int] = ()  # boundaries that it was told of

    @abstractmethod
    def start(self, dimension: int) -> Decider: ...

    def claim(self, trace: Trace) -> Claim | None:
        """The regret bound that is proved for this learner, evaluated on a run."""
        return None


def first_point(domain: ConvexSet, start_at: Any) -> Floats:
    """The point of the set that is nearest to `start_at`, or else the set's centre."""
    if start_at is None:
        return np.array(domain.centre, dtype=float)
    point = domain.project(vector_of(start_at, "start_at", domain.dimension))
    return vector_of(point, "a projection", domain.dimension)


def require_set(domain: Any) -> ConvexSet:
    if not isinstance(domain, ConvexSet):
        raise InputError(f"a learner needs a set, a hannan.ConvexSet such as a Box, not {domain!r}")
    return domain


def require_bounded(learner: Learner) -> None:
    if require_set(learner.domain).diameter == math.inf:
        raise InputError(
            f"{type(learner).__name__} tunes its steps by the diameter of the set, which is "
            "infinite: bound the set, give a step, or use CoinBetting"
        )
