"""One table's work: fresh learners for its series, driven through its schedule."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from hannan.arrays import Flags, Floats, Ints
from hannan.learners import conformal
from hannan.protocol.banks import bank_spans, new_bank
from hannan.protocol.driver import Detail, Progress, drive
from hannan.protocol.schedule import Schedule, plan, plan_pools, restarted
from hannan.protocol.spans import Span
from hannan.tasks.problem import Problem


class Combined(NamedTuple):
    forecasts: Floats
    unsorted: Floats  # the same, before quantiles are put in order
    weights: Floats  # from here on, there are no rows unless they were asked for
    notes: Floats  # they start with the forecasts that the default rule's top layer chose among
    intervals: Floats  # the tracker's notes, which start with the lower and the upper end


class Start(NamedTuple):
    """Learners with a past, in one bank, and what they said of the rows they have forecast."""

    bank: Any
    trackers: Any
    forecasts: Floats  # infinite for a row that is yet to be forecast
    notes: Floats
    intervals: Floats


@dataclass(frozen=True)
class Job(ABC):
    """It holds no state, so it can be run again for more detail."""

    method: Any  # has a `loss`, a `note_size`, and builds a `forecaster`
    prior: Floats  # one entry to a column
    problem: Problem
    pools: Ints | None = None  # each series' pool
    restarts: Sequence[int] = ()  # rounds before which every series starts afresh
    interval: float | None = None

    @property
    def has_offset(self) -> bool:
        """Whether a forecast can be other than its weighted sum."""
        return False

    @cached_property
    def tracker(self) -> conformal.IntervalState | None:
        level = self.interval
        return None if level is None else conformal.interval_tracker(level, self.method.loss)

    def run(
        self,
        weights: bool = False,
        members: bool = False,
        start: Start | None = None,
        progress: Progress | None = None,
    ) -> Combined:
        problem, rows, (width, count) = self.problem, len(self.problem.outcomes), self._detail()
        notes = start.notes if start else np.empty((rows * (members and count > 0), count))
        issued = start.forecasts if start else np.empty(0)
        detail = Detail(np.zeros((rows * weights, width)), notes, issued)
        held = self._shared(start.bank) if start else self._banks(self._forecasters())
        data = self._schedule, problem.experts, problem.lessons
        forecasts = drive(held, *data, self.method.note_size, detail, progress)

        ends = start.intervals if start else np.empty((rows * bool(self.tracker), 2))
        if self.tracker:  # a second pass of the same driver
            held = self._shared(start.trackers) if start else self._banks(self._trackers())
            data = self._schedule, np.column_stack([forecasts, problem.experts]), problem.lessons
            drive(held, *data, conformal.NOTE_SIZE, Detail(np.empty((0, 0)), ends, issued))
        return Combined(problem.in_order(forecasts), forecasts, detail.weights, notes, ends)

    def fresh_banks(self) -> tuple[Any, Any]:
        """Every series' forecaster in one bank, and every interval tracker in another."""
        ((bank, _),) = self._banks(self._forecasters(), whole=True)
        ((trackers, _),) = (
            self._banks(self._trackers(), whole=True) if self.tracker else [(None, 0)]
        )
        return bank, trackers

    def taught(self) -> Flags:
        """The rows whose outcomes are due before some forecast, for a table with times."""
        rows = np.zeros(self._schedule.rows, dtype=bool)
        rows[self._schedule.order[self._schedule.lessons]] = True
        return rows

    @abstractmethod
    def _detail(self) -> tuple[int, int]:
        """How many weights explain a row, and how much of its note the audit needs."""

    def _forecasters(self) -> list[Any]:
        levels = np.unique(self.problem.series_levels)
        return [self.method.forecaster(self.prior, level) for level in levels]

    def _trackers(self) -> list[Any]:
        return [self.tracker]  # quantiles have none, so there is one level

    def _banks(self, by_level: list[Any], whole: bool = False) -> Iterable[tuple[Any, int]]:
        picks = np.unique(self.problem.series_levels, return_inverse=True)[1]
        if self.pools is None:
            picks = picks.repeat(len(self.restarts) + 1)
        else:
            picks = picks[np.argsort(self.pools, kind="stable")]
        pools, schedule = self._sorted_pools, self._schedule
        everything = Span(slice(0, len(pools)), slice(0, schedule.rows))
        for series, turns in [everything] if whole else bank_spans(by_level[0], pools, schedule):
            yield new_bank(by_level, picks[series], pools[series], series.start), turns.stop

    def _shared(self, bank: Any) -> Iterable[tuple[Any, int]]:
        """A bank of every series, for threads to work on in different places."""
        spans = bank_spans(0, self._sorted_pools, self._schedule)
        return ((bank, turns.stop) for _, turns in spans)

    @cached_property
    def _sorted_pools(self) -> Ints:
        """The pool of each of the schedule's series. A series on its own is a pool of one."""
        count = len(self.problem.series_levels) * (len(self.restarts) + 1)
        return np.arange(count) if self.pools is None else np.sort(self.pools)

    @cached_property
    def _schedule(self) -> Schedule:
        whole, timing = self.problem.schedule, self.problem.timing
        if self.pools is not None:
            return plan_pools(whole, timing, self.pools)
        return plan(whole.rows, restarted(whole, timing, self.restarts)) if self.restarts else whole
