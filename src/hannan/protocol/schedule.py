"""When each row is forecast, and when its outcome may be learned from."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from hannan.arrays import Flags, Ints
from hannan.compiling import entry, part
from hannan.errors import InputError
from hannan.protocol.ordering import order_by


@dataclass(frozen=True)
class Timing:
    """What is known about the rows' times, in input order. All of it is optional."""

    series: Ints | None = None  # codes from 0
    time: Ints | None = None  # rows of a series with one time are one round
    known_at: Ints | None = None
    rank: Ints | None = None  # the order in which a round's rows are learned from
    delay: int = 0  # extra rounds until an outcome is known

    def __post_init__(self) -> None:
        if not isinstance(self.delay, int | np.integer) or self.delay < 0:
            raise InputError(f"the delay is a whole number of rounds, 0 or more, not {self.delay}")
        if self.delay and self.known_at is not None:
            raise InputError("give either --known-at or --delay, not both")


@part
class Schedule(NamedTuple):
    """Rows are forecast in steps: series by series, and in time order within each.

    One series in row order needs no arrays, so they are empty and memory does not grow with it.
    """

    rows: int
    delay: int
    order: Ints  # the row of each step
    series: Ints  # the series of each row
    feedback: Ints  # steps, in the order that their outcomes become known
    due: Ints  # for each of those, the first step that may use it
    uncompiled: Ints  # (1,) the steps that its first run took uncompiled; -1 before that run

    def row_of(self, step: int) -> int:
        return self.order[step] if len(self.order) else step

    def series_of(self, row: int) -> int:
        return self.series[row] if len(self.series) else 0

    def feedback_before(self, step: int, learned: int) -> int:
        """The next step whose outcome is known by this step, or -1."""
        if len(self.order) == 0:
            return learned if learned + self.delay < step else -1
        if learned < len(self.due) and self.due[learned] <= step:
            return self.feedback[learned]
        return -1


def plan(rows: int, timing: Timing) -> Schedule:
    delay, nothing = min(int(timing.delay), rows), np.empty(0, dtype=np.int64)
    undecided = np.array([-1])
    if rows == 0 or (timing.series is None and timing.time is None):
        return Schedule(rows, delay, nothing, nothing, nothing, nothing, undecided)
    series = np.zeros(rows, np.int64) if timing.series is None else np.array(timing.series)
    time = np.arange(rows) if timing.time is None else timing.time
    order = order_by(series, time, timing.rank)
    if timing.known_at is None:
        feedback, due = np.empty((2, rows), dtype=np.int64)
        count = _count_rounds(np.bincount(series), time[order], delay, feedback, due)
        return Schedule(rows, delay, order, series, feedback[:count], due[:count], undecided)
    step_series, known_at = series[order], timing.known_at[order]
    due = _first_step_from(step_series, time[order], known_at)
    feedback = order_by(step_series, known_at)
    in_time = np.append(step_series, -1)[due] == step_series
    feedback = feedback[in_time[feedback]]
    return Schedule(rows, delay, order, series, feedback, due[feedback], undecided)


def plan_pools(apart: Schedule, timing: Timing, pools: Ints) -> Schedule:
    """Take each pool's series together, in time order. They are numbered anew, pool by pool."""
    time = np.arange(apart.rows) if timing.time is None else timing.time
    steps, known_at = np.empty_like(apart.order), timing.known_at
    steps[apart.order] = np.arange(apart.rows)
    if known_at is None:  # an outcome is known when its own series first uses it
        known_at = np.append(time[apart.order], np.iinfo(np.int64).max)[due_steps(apart)][steps]
    together = plan(apart.rows, Timing(pools[apart.series], time, known_at, rank=steps))
    series = np.argsort(np.argsort(pools, kind="stable"))[apart.series]
    return together._replace(series=series, uncompiled=apart.uncompiled)


@entry
def _count_rounds(lengths: Ints, time: Ints, delay: int, feedback: Ints, due: Ints) -> int:
    """List each step with the first one that is more than `delay` rounds later, and count them."""
    count, first = 0, 0
    for length in lengths:
        pending, apart = first, 0  # the rounds from the next pending step to the step
        for step in range(first + 1, first + length):
            apart += time[step] != time[step - 1]
            while apart > delay:
                feedback[count], due[count] = pending, step
                count, pending = count + 1, pending + 1
                apart -= time[pending] != time[pending - 1]
        first += length
    return count


def _first_step_from(series: Ints, time: Ints, known_at: Ints) -> Ints:
    times = np.unique(time)
    offset = series * len(times)
    return np.searchsorted(offset + times.searchsorted(time), offset + times.searchsorted(known_at))


def round_numbers(schedule: Schedule, timing: Timing) -> Ints:
    """Each step's round within its series, counting from 1."""
    if len(schedule.order) == 0:
        return np.arange(1, schedule.rows + 1)
    series = schedule.series[schedule.order]
    time = schedule.order if timing.time is None else timing.time[schedule.order]
    rounds = np.cumsum(_opens_round(series, time))
    opens_series = np.append(True, series[1:] != series[:-1])
    firsts: Ints = np.maximum.accumulate(np.where(opens_series, rounds, 0))
    return rounds - firsts + 1


def due_steps(schedule: Schedule) -> Ints:
    """For each step, the first step that may use its outcome; past the last step if none may."""
    if len(schedule.order) == 0:
        return np.arange(schedule.rows) + schedule.delay + 1
    due = np.full(schedule.rows, schedule.rows)
    due[schedule.feedback] = schedule.due
    return due


def longest_wait(schedule: Schedule) -> int:
    """The most steps that come between a forecast and its feedback."""
    if len(schedule.order) == 0:
        return schedule.delay
    return int((schedule.due - schedule.feedback).max(initial=1)) - 1


def restarted(schedule: Schedule, timing: Timing, starts: Sequence[int]) -> Timing:
    """The timing in which each series becomes a new one at each of these rounds."""
    segments = np.searchsorted(starts, round_numbers(schedule, timing), side="right")
    if len(schedule.order):
        segments[schedule.order] = segments.copy()
    series = 0 if timing.series is None else timing.series
    return replace(timing, series=series * (len(starts) + 1) + segments)


def _opens_round(series: Ints, time: Ints) -> Flags:
    return np.append(True, (series[1:] != series[:-1]) | (time[1:] != time[:-1]))
