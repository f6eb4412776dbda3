"""Refusing a time that is so far from a job's others that it may be mistyped."""

import numpy as np

from hannan.arrays import Floats, Ints
from hannan.errors import CellError
from hannan.protocol.ordering import order_by
from hannan.state.journal import Journal
from hannan.state.state import State
from hannan.tables.hints import are_plain_dates
from hannan.tables.moments import amounts_of, moment_of

_STEPS_IN_A_JUMP = 20
# A long weekend is many steps of a trading day, and a wrong year only 12 of a monthly series.
_DAYS_IN_A_JUMP = 4, 360


class JumpError(CellError):
    """A cell of the time column."""


def refuse_jump(state: State, table: Journal) -> None:
    """A table may go on from the remembered times, at either end, but not leap away from them."""
    kept, clock = state.journal, state.clock
    past = np.unique(kept.time[kept.is_issued])
    matters = table.has_inputs | table.has_outcome
    matters &= table.time >= state.reach_of(state.checkpoint)[table.series]
    if len(past):  # a new series may bring any history
        matters &= (state.present >= past[0])[table.series] | (table.time > past[-1])
    times = np.union1d(past, table.time[matters])
    places, in_days = _places(times, clock)
    gaps = np.diff(places)
    if len(past):
        is_suspect = (times[:-1] < past[0]) | (times[1:] > past[-1])
    else:  # gaps within a first table are its history, so only its end can be a slip
        is_suspect = (np.arange(len(gaps)) == len(gaps) - 1) & (len(gaps) > 1)
    if not is_suspect.any():
        return

    at = int(np.where(is_suspect, gaps, 0).argmax())
    ends = [moment_of(each, clock).text for each in times[at : at + 2]]
    others = gaps[~is_suspect] if len(past) > 1 else np.delete(gaps, at)
    if len(others) and gaps[at] <= 2 * others.max():
        return
    series, time = kept.series[kept.is_issued], kept.time[kept.is_issued]
    if len(past) < 2:
        series, time = (
            np.append(series, table.series[matters]),
            np.append(time, table.time[matters]),
        )
    steps = _steps(series, times.searchsorted(time), places)
    steps = steps if len(past) > 1 else steps[steps < gaps[at]]
    limit = _STEPS_IN_A_JUMP * np.median(steps) if len(steps) else np.inf
    if in_days and (len(steps) or ends[0][4:] != ends[1][4:]):  # unless it may be yearly
        limit = np.clip(limit, *_DAYS_IN_A_JUMP)
    if gaps[at] > limit:
        is_early = bool(len(past) and times[at] < past[0])
        raise JumpError(
            int((table.time == times[at + (not is_early)]).argmax()),
            None,
            f"this is far {'before' if is_early else 'after'} the job's nearest time, "
            f"{ends[is_early]}; correct it or, if it is right, confirm it with --allow-jump",
        )


def _places(times: Ints, clock: str) -> tuple[Floats, bool]:
    """Where these times lie, and whether that is in days, as it is for 20250131 and 202501 too."""
    places = amounts_of(times, clock)
    if "numbers" not in clock or not are_plain_dates("date", places):
        return places, "dates" in clock
    numbers = places.astype(np.int64)
    months, days = np.divmod(numbers, 100) if numbers[0] > 1_000_000 else (numbers, 1)
    firsts = (12 * (months // 100 - 1970) + months % 100 - 1).astype("datetime64[M]")
    return firsts.astype("datetime64[D]").astype(float) + days, True


def _steps(series: Ints, times: Ints, places: Floats) -> Floats:
    """Between the rounds of each series by itself, since series may report in turn."""
    order = order_by(series, times)
    steps = np.diff(places[times[order]])
    return steps[(np.diff(series[order]) == 0) & (steps > 0)]
