"""Refusing a time that is so far from a job's others that it may be mistyped."""

import numpy as np

from hannan.arrays import Floats, Ints
from hannan.errors import CellError
from hannan.protocol.ordering import order_by
from hannan.state.journal import Journal
from hannan.state.state import State
from hannan.tables.moments import amounts_of, moment_of

_STEPS_IN_A_JUMP = 20
_DAYS_IN_A_JUMP = 360  # since a wrong year is only 12 steps of a monthly series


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
    gaps = np.diff(amounts_of(times, clock))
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
        series, time = np.append(series, table.series[matters]), np.append(time, table.time[matters])
    steps = _steps(series, time, clock)
    steps = steps if len(past) > 1 else steps[steps < gaps[at]]
    limit = _STEPS_IN_A_JUMP * np.median(steps) if len(steps) else np.inf
    if "dates" in clock and (len(steps) or ends[0][4:] != ends[1][4:]):  # unless it may be yearly
        limit = min(limit, _DAYS_IN_A_JUMP)
    if gaps[at] > limit:
        is_early = bool(len(past) and times[at] < past[0])
        raise JumpError(
            int((table.time == times[at + (not is_early)]).argmax()),
            None,
            f"this is far {'before' if is_early else 'after'} the job's nearest time, "
            f"{ends[is_early]}; correct it or, if it is right, confirm it with --allow-jump",
        )


def _steps(series: Ints, time: Ints, clock: str) -> Floats:
    """Between the rounds of each series by itself, since series may report in turn."""
    order = order_by(series, time)
    steps = np.diff(amounts_of(time[order], clock))
    return steps[(np.diff(series[order]) == 0) & (steps > 0)]
