"""The one loop that runs every forecaster."""

import math
from collections.abc import Callable, Iterable
from functools import partial
from itertools import chain, pairwise
from threading import Event, Lock
from typing import Any, NamedTuple

import numpy as np

from hannan.arrays import LARGEST, Floats, Ints, read_only, refuse_huge
from hannan.compiling import cells, copy, entry, inline, leaves, prefetch
from hannan.learners.base import Forecaster
from hannan.protocol.crowds import Crowds, may_be_crowded
from hannan.protocol.schedule import Schedule, longest_wait
from hannan.threads import side_by_side

Progress = Callable[[int, int], None]  # rows done, rows in all

# The loop returns to Python this often, to report progress and to let Ctrl-C through.
_CELLS_AT_A_TIME = 1 << 21
# Uncompiled, it returns sooner, so that a run which proves slower than expected can move over.
_UNCOMPILED_STEPS = 256


class Detail(NamedTuple):
    """What to record about each row, if these have rows."""

    outputs: Floats = np.empty((0, 0))  # the vector that the model emits
    caches: Floats = np.empty((0, 0))  # the first entries of each row's cache
    earlier: Floats = np.empty(0)  # forecasts issued before, with whole caches; infinite if none
    context: Floats = np.empty((0, 0))  # given, not recorded: it goes at the end of a row's cache


def drive(
    banks: Iterable[tuple[Any, int]],
    schedule: Schedule,
    rows: Floats,
    outcomes: Floats | None,
    cache_size: int = 0,
    detail: Detail | None = None,
    progress: Progress | None = None,
) -> Floats:
    """Forecast every row from the past alone.

    Each bank comes with the step at which its series end. Banks run side by side, and only a few
    are in memory at a time. Without `outcomes`, a row is its own feedback, as a row of losses is.

    The tiers round differently. Every run of one schedule therefore takes each step on the tier
    that the first run did, so that a run for more detail repeats the forecasts to the last bit.
    """
    forecasts, detail = np.empty(len(rows)), detail or Detail()
    ring = 1 << longest_wait(schedule).bit_length() if cache_size else 1
    data = schedule, read_only(rows), read_only(np.empty(0) if outcomes is None else outcomes)
    stride = max(_CELLS_AT_A_TIME // max(rows.shape[1], 1), 1)
    done, counting, over = 0, Lock(), Event()
    uncompiled, is_first_run = schedule.uncompiled, schedule.uncompiled[0] < 0

    def run(work: tuple[Any, int, int]) -> None:
        nonlocal done
        bank, first, last = work
        learned, caches = np.array([schedule.due.searchsorted(first)]), np.zeros((ring, cache_size))
        state, stop = (learned, forecasts, caches, detail), first
        may_move_over = is_first_run and last - first == schedule.rows
        while (start := stop) < last and not over.is_set():
            with counting:
                if uncompiled[0] < 0 or (may_move_over and start < uncompiled[0]):
                    pays = _take_steps.pays(bank, *data, start, last, *state)
                    uncompiled[0] = start - first if pays else schedule.rows
            take, stop = _take_steps.compiled, min(start + stride, last)
            if start < uncompiled[0]:
                take = _take_steps.uncompiled
                stop = min(stop, start + _UNCOMPILED_STEPS, int(uncompiled[0]))
            take = partial(_on_data, take, data[1:], state[1:])
            if may_be_crowded(bank, last - first):
                crowds = Crowds(take, bank, *data, forecasts, caches)
                is_taken = crowds.take_steps(start, stop, learned)
            else:
                is_taken = take(bank, schedule, start, stop, learned)
            if not is_taken:
                refuse_huge(rows)
            with counting:
                done += stop - start
                if progress:
                    progress(done, len(rows))

    try:
        ends = pairwise(chain([(None, 0)], banks))
        list(side_by_side(run, ((bank, first, last) for (_, first), (bank, last) in ends)))
    finally:
        over.set()
    return forecasts


def _on_data(
    take: Callable[..., bool],
    data: tuple[Any, ...],
    results: tuple[Any, ...],
    bank: Any,
    schedule: Schedule,
    *steps: Any,
) -> bool:
    return take(bank, schedule, *data, *steps, *results)


def _work_left(bank: Any, schedule: Schedule, step: int) -> int:
    """Of the whole run, so that a large one is compiled from its first bank on."""
    model = bank.pick(schedule.series_of(schedule.row_of(step)))
    return (schedule.rows - step) * (cells(model) + 3 * len(list(leaves(model))))


@entry(work=_work_left)
def _take_steps(
    bank: Any,
    schedule: Schedule,
    rows: Floats,
    outcomes: Floats,
    step: int,
    stop: int,
    learned: Ints,
    forecasts: Floats,
    caches: Floats,  # a ring of the waiting rows' caches, as long as a power of 2
    detail: Detail,
) -> bool:
    """Run the steps up to `stop`. False means that a row holds a number past the limit."""
    latest, forecast = -1, math.nan  # the step that the model's scratch arrays describe
    pending = schedule.feedback_before(step, learned[0])
    now = pending if pending >= 0 else step
    while pending >= 0 or step < stop:
        series = schedule.series_of(schedule.row_of(now))
        model = bank.pick(series)  # which is slow, so it serves until the series changes
        _prefetch_step(schedule, now + 2, rows, outcomes, forecasts)
        while (pending >= 0 or step < stop) and schedule.series_of(schedule.row_of(now)) == series:
            index, cache = schedule.row_of(now), caches[now & (len(caches) - 1)]
            row = rows[index]
            is_issued = pending < 0 < len(detail.earlier) and detail.earlier[index] != math.inf
            if pending < 0 and not is_issued and _is_huge(row):
                return False
            # Without a cache, a late outcome is set against what the model would say now. The model
            # is then what it would be had the outcomes come at once: stale errors cannot pile up.
            if pending >= 0 and len(cache):
                forecast = forecasts[index]
            elif now != latest and not is_issued:
                if len(detail.context):
                    copy(cache[len(cache) - detail.context.shape[1] :], detail.context[index])
                forecast, latest = model.predict(row, cache), now
            if pending >= 0:
                _teach(model, row, forecast, outcomes[index] if len(outcomes) else 0.0, cache)
                learned[0] += 1
            elif is_issued:
                forecasts[index], step = detail.earlier[index], step + 1
                copy(cache, detail.caches[index])
            else:
                forecasts[index] = forecast
                if len(detail.outputs):
                    model.emit(row, detail.outputs[index])
                if len(detail.caches):
                    copy(detail.caches[index], cache)
                step += 1
                prefetch(rows[schedule.row_of(min(step + 4, stop - 1))])
            pending = schedule.feedback_before(step, learned[0])
            now = pending if pending >= 0 else step
    return True


@inline
def _prefetch_step(
    schedule: Schedule, step: int, rows: Floats, outcomes: Floats, forecasts: Floats
) -> None:
    """A pool goes from series to series, whose rows may lie far apart."""
    index = schedule.row_of(min(step, schedule.rows - 1))
    prefetch(rows[index])
    prefetch(schedule.series[index : index + 1])
    prefetch(outcomes[index : index + 1])
    prefetch(forecasts[index : index + 1])


@entry
def predict_one(model: Forecaster, row: Floats, cache: Floats) -> float:
    """One forecast, or infinity if the row holds a number past the limit."""
    return math.inf if _is_huge(row) else model.predict(row, cache)


@entry
def learn_one(
    model: Forecaster, row: Floats, forecast: float, outcome: float, cache: Floats
) -> None:
    _teach(model, row, forecast, outcome, cache)


@inline
def _teach(model: Forecaster, row: Floats, forecast: float, outcome: float, cache: Floats) -> None:
    if not (math.isnan(forecast) or math.isnan(outcome)):
        model.learn(row, forecast, outcome, cache)


@inline
def _is_huge(row: Floats) -> bool:
    found = False
    for k in range(len(row)):
        found |= abs(row[k]) > LARGEST
    return found
