"""Combine forecasts one row at a time."""

import math
from collections.abc import Hashable
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from hannan.arrays import LARGEST, Floats
from hannan.compiling import copy_into, unchecked
from hannan.errors import InputError
from hannan.learners import conformal
from hannan.learners.base import ContextRule
from hannan.losses.forecast import forecast_loss
from hannan.protocol.driver import learn_one, predict_one
from hannan.tasks.context import rooms_for
from hannan.tasks.method import Method
from hannan.tasks.prior import Prior, prior_weights
from hannan.tasks.roster import Roster, read_context
from hannan.tasks.rules import Rule, find_rule
from hannan.tasks.waiting import Waiting


@dataclass(slots=True)
class _Ticket:
    """What is kept of a row until its outcome comes."""

    row: Floats
    cache: Floats
    interval: Floats  # the interval tracker's cache
    forecast: float = math.nan

    def copy(self) -> _Ticket:
        return _Ticket(self.row.copy(), self.cache.copy(), self.interval.copy(), self.forecast)

    def make_room(self, experts: int) -> None:
        """Those who have arrived since were absent from this row."""
        self.row = np.append(self.row, np.full(experts - len(self.row), math.nan))


class Combiner:
    """Combines one series live: `predict` from the experts' forecasts, `update` with the outcome.

    The options are those of `hannan.combine`, and so are the forecasts.

    >>> model = Combiner(rule="mlpoly")
    >>> model.predict({"arima": 10, "boosted": 14})
    12.0
    >>> model.update(13.5)
    >>> model.predict({"arima": 11, "boosted": 15, "newcomer": 30})
    15.0
    """

    def __init__(
        self,
        rule: str | Rule = "auto",
        *,
        loss: str | None = None,
        quantile: float | None = None,
        interval: conformal.Levels = None,
        gradient: bool = True,
        prior: Prior = None,
        **settings: float | None,
    ) -> None:
        scorer = forecast_loss(loss, quantile)
        self._method = Method(find_rule(rule, **settings), scorer, gradient)
        self._prior, self._roster = prior, Roster(scorer)
        self._context: list[Hashable] = []  # the names met so far
        self._levels = levels = conformal.interval_levels(interval)
        self._tracker = conformal.interval_tracker(levels, scorer) if levels else None
        self._model: Any = self._method.forecaster(np.empty(0))
        caches = np.zeros(self._method.cache_size), np.full(conformal.cache_size(levels), math.nan)
        self._spare = _Ticket(np.empty(0), *caches)
        self._unkeyed = self._latest = self._spare.copy()
        self._is_fresh = False  # whether the model's scratch arrays still describe it
        self._waiting = Waiting[_Ticket]()
        self._bind()

    @property
    def experts(self) -> list[Hashable]:
        return list(self._roster.names)

    @property
    def interval(self) -> tuple[float, float]:
        """The lower and upper end around the latest forecast."""
        if len(self._levels) > 1:
            raise InputError("there are several intervals; `intervals` has each, by its level")
        return self.intervals.popitem()[1]

    @property
    def intervals(self) -> dict[float, tuple[float, float]]:
        """The same for each level."""
        if not self._levels:
            raise InputError("ask for intervals at the start: Combiner(interval=0.9)")
        ends = self._latest.interval.tolist()
        return {level: (ends[2 * k], ends[2 * k + 1]) for k, level in enumerate(self._levels)}

    @property
    def weights(self) -> dict[Hashable, float]:
        """The weights that the latest row gets from the model as it is now."""
        return dict(zip(self._roster.names, self._explain()[0].tolist(), strict=True))

    @property
    def offset(self) -> float:
        """What the model adds to that weighted sum."""
        weights, forecast = self._explain()
        return forecast - float(np.nansum(weights * self._latest.row))

    def predict(self, forecasts: Any, key: Hashable = None, *, context: Any = None) -> float:
        """The combined forecast, or NaN if every expert is absent.

        `forecasts` maps experts' names to numbers, or lists them in a fixed order; None, NaN or
        pandas' NA means absent. Give a `key` if other rows will be predicted before this one's
        outcome; no two waiting rows may share one. `context` maps names to numbers or categories
        that are known now, and on which the weights and the correction may depend.
        """
        if key is not None:
            self._waiting.require_free(key)
        ticket, roster = self._spare, self._roster
        if not roster.copy_usual(forecasts, ticket.row):
            self._take_in(roster.read(forecasts))
        if context is not None or self._context:
            self._take_context(read_context(context))
        ticket.forecast = self._predict(self._model, ticket.row, ticket.cache)
        if ticket.forecast == math.inf:
            roster.read(forecasts)  # which names the number that is past the limit
        if self._tracker is not None:
            predict_one(
                self._tracker, conformal.single_row(ticket.forecast, ticket.row), ticket.interval
            )
        self._is_fresh = key is None
        if key is None:
            self._spare, self._unkeyed = self._unkeyed, ticket
        else:
            ticket = ticket.copy()
        self._latest = self._waiting[key] = ticket
        return ticket.forecast

    def update(self, outcome: float | None, key: Hashable = None) -> None:
        """Learn from the outcome of the row with this key, or else of the latest row without one.

        None, NaN or pandas' NA drops the row and teaches nothing.
        """
        if not (isinstance(outcome, float) and abs(outcome) <= LARGEST) or self._roster.picky:
            outcome = self._roster.read_outcome(outcome)
        ticket = self._waiting.claim(key)
        forecast = ticket.forecast
        if not ((self._is_fresh and key is None) or len(ticket.cache)):
            forecast = self._predict(self._model, ticket.row, ticket.cache)
        self._is_fresh = False
        self._learn(self._model, ticket.row, forecast, outcome, ticket.cache)
        if self._tracker is not None:
            learn_one(self._tracker, ticket.row, ticket.forecast, float(outcome), ticket.interval)

    def _take_in(self, row: dict[Hashable, float]) -> None:
        if len(row) > len(self._roster.names):
            self._rebuild(list(row))
            for ticket in self._tickets():
                ticket.make_room(len(row))
        self._spare.row[:] = list(row.values())

    def _take_context(self, context: dict[Hashable, float]) -> None:
        if isinstance(self._method.rule, ContextRule):
            self._widen([name for name in context if name not in self._context])
            values = [context.get(name, math.nan) for name in self._context]
            self._spare.cache[len(self._spare.cache) - len(values) :] = values

    def _widen(self, names: list[Hashable]) -> None:
        """Make room for more columns of context, which the waiting rows did not have."""
        if not names:
            return
        self._context = [*self._context, *names]
        self._method = replace(self._method, rooms=rooms_for(False, False, len(self._context)))
        self._rebuild(self._roster.names)
        for ticket in self._tickets():
            more = np.full(self._method.cache_size - len(ticket.cache), math.nan)
            ticket.cache = np.append(ticket.cache, more)

    def _rebuild(self, experts: list[Hashable]) -> None:
        model = self._method.forecaster(
            prior_weights(self._prior, experts) if experts else np.empty(0)
        )
        copy_into(model, self._model)
        self._model, self._roster.names = model, experts

    def _tickets(self) -> list[_Ticket]:
        return [self._spare, self._unkeyed, self._latest, *self._waiting.values()]

    def _explain(self) -> tuple[Floats, float]:
        model, ticket = deepcopy(self._model), self._latest.copy()
        weights = np.zeros(len(ticket.row))
        forecast = self._predict(model, ticket.row, ticket.cache)
        if not math.isnan(forecast):
            model.emit(ticket.row, weights)
        return weights, forecast

    def _bind(self) -> None:
        row, cache = self._spare.row, self._spare.cache
        self._predict = unchecked(predict_one, self._model, row, cache)
        self._learn = unchecked(learn_one, self._model, row, 0.0, 0.0, cache)

    def __getstate__(self) -> dict[str, Any]:
        return {k: v for k, v in vars(self).items() if k not in ("_predict", "_learn")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._bind()
