"""Signs of trouble, in each series by itself. How many series make an alarm is decided later."""

import math
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from hannan.arrays import Flags, Floats, Ints, blocks
from hannan.losses.forecast import ITSELF
from hannan.monitor.rounds import Rounds
from hannan.monitor.spells import Spells, lapses, recent_sum, surges, usual_level
from hannan.monitor.watched import Watched
from hannan.tables.times import NEVER
from hannan.tasks.learn import Learn

_GAP_FACTOR, _RATIO_FACTOR = 6.0, 4.0
_LEAST_RATIO, _MOST_RATIO = 3.0, 1000.0
_UNIT_RATIO = 90.0  # beyond which a value is in another unit, and not merely near zero
_SIGNED_GAP_FACTOR = 2.5  # for the gap that must go with a ratio, in a series that changes sign
# Excesses. To bear it out, a sign needs nearly all the series, some of them, or no other.
FAINT, CLEAR, GLARING = 0.5, 1.0, 6.0
ABSENT = "absent"  # the one sign that is noted, and raises no alarm
_CROWD = 3  # experts that have dropped out lately, where that is the custom
_FEW = 10  # experts, of whom each is missed whatever the others have done
_STUCK_ROUNDS, _OVERDUE_ROUNDS = 4, 5  # that chance does not explain


class Sign(NamedTuple):
    name: str
    expert: int | None  # its column; None for the outcomes
    spells: Spells
    values: Floats  # by round
    expected: Floats


class _Distances(NamedTuple):
    """A value that is far too small leaves only a modest gap, so its ratio counts too."""

    gap: Floats
    ratio: Floats  # the size of its log


class Signs:
    """Rows come in the order of `rounds.rows`, and only what this run brought is a sign."""

    def __init__(self, watched: Watched, rounds: Rounds) -> None:
        self._watched, self._rounds = watched, rounds
        batch, task, rows = watched.batch, watched.task, rounds.rows
        self.forecasts, self.outcomes = watched.issued[rows, 0], batch.scored_outcomes[rows]
        self.new_inputs = rounds.any(watched.new_inputs)
        self.has_outcome = rounds.reduced(np.logical_or, ~np.isnan(self.outcomes))
        self.new_outcomes = rounds.any(watched.new_outcomes) & self.has_outcome
        self._are_amounts = task.loss.kind != ITSELF and batch.classes is None
        if isinstance(task, Learn):  # it has no experts, so outcomes are held against its forecast
            self._are_amounts, self.experts = not task.method.classes, {}
            self._low = self._high = self.forecasts
            self.mean = np.full(len(rows), np.nan)
        else:
            columns, self._low, self._high, self.mean = _consensus(batch.inputs, rows)
            self.experts = {
                k: columns[k] for k, name in enumerate(batch.names) if name not in watched.retired
            }
        self.present = {
            k: rounds.reduced(np.logical_or, ~np.isnan(values))
            for k, values in self.experts.items()
        }

    def __iter__(self) -> Iterator[Sign]:
        yield from self._silences()
        if self._watched.task.loss.kind != ITSELF:
            yield self._overdue()
        if self._are_amounts:
            median = (self._low + self._high) / 2
            errors = _distances(*self._beside(self.outcomes, median))
            yield from self._of_outcomes(errors)
            for k in self.experts:
                yield from self._of_expert(k, median, errors)

    def _silences(self) -> Iterable[Sign]:
        """Where many experts come and go, an absence is no cause for alarm."""
        rounds, arrivals = self._rounds, self._watched.arrivals
        found, dropped = {}, np.zeros(len(rounds), np.int64)
        for k, present in self.present.items():
            if present.all():
                continue
            absent, new = ~present, self.new_inputs
            if arrivals is not None and self._watched.new_inputs is not None:
                # One whose file has come late before is waited for until the outcome is in.
                is_late = rounds.series_most(rounds.any(arrivals.late_inputs[:, k]), 0) > 0
                absent &= ~is_late | self.has_outcome
                new = np.where(is_late, self.new_outcomes, new)
            spells = lapses(rounds, absent, _since_first(rounds, present), new)
            found[k] = spells.take(new[spells.round])
            drops = absent & np.roll(present, 1) & (rounds.age > 0)
            dropped += recent_sum(rounds, drops, np.arange(len(rounds))) > 0
        for k, spells in found.items():
            is_odd = (dropped[spells.start] < _CROWD) | (len(self.present) <= _FEW)
            yield Sign("silent", k, spells.take(is_odd), self.forecasts, self.forecasts)
            left = spells.take(~is_odd & (spells.round == spells.start))
            yield Sign(ABSENT, k, left, self.forecasts, self.forecasts)

    def _overdue(self) -> Sign:
        """An outcome is overdue once a later one has come, or it has taken longer than any did."""
        rounds, watched = self._rounds, self._watched
        told = rounds.series_most(np.where(self.has_outcome, rounds.time, -NEVER), -NEVER)
        passed = rounds.time < told
        stalled = ~passed & self._has_waited_too_long()
        due = passed | stalled
        if (known_at := watched.batch.timing.known_at) is not None:
            known_at = rounds.reduced(np.minimum, known_at[rounds.rows])
            now = np.where(stalled, rounds.time[rounds.stop - 1], told)
            due &= (known_at <= now) | (known_at == NEVER)
        new = self.new_inputs | (stalled & self.new_inputs[rounds.stop - 1])
        spells = lapses(rounds, due & ~self.has_outcome, due | self.has_outcome, new)
        spells = spells._replace(excess=np.where(spells.length >= _OVERDUE_ROUNDS, GLARING, CLEAR))
        spells = spells.take(new[spells.round])
        return Sign("overdue", None, spells, self.forecasts, self.forecasts)

    def _has_waited_too_long(self) -> Flags:
        """In a first table, the last rows without outcomes are simply the future."""
        rounds, watched = self._rounds, self._watched
        if watched.arrivals is None or watched.new_inputs is None:
            return np.zeros(len(rounds), dtype=bool)
        brought = rounds.reduced(np.minimum, watched.arrivals.row[rounds.rows])
        told = rounds.reduced(np.maximum, watched.arrivals.outcome[rounds.rows])
        offset, at = rounds.series * (max(brought.max(), told.max()) + 1), np.arange(len(rounds))
        # How many later rounds had been forecast before the run that brought each outcome.
        waits = np.maximum.accumulate(offset + brought).searchsorted(offset + told) - 1 - at
        longest = rounds.series_most(np.where(told > 0, waits, -1), -1)
        allowed = np.maximum(np.where(longest < 0, 1, longest), watched.batch.timing.delay)
        return (rounds.stop - 1 - at > allowed) & (brought < brought.max())

    def _of_outcomes(self, errors: _Distances) -> Iterable[Sign]:
        """Held against the nearer of the two middle forecasts, since the other may be at fault."""
        nearest = np.clip(self.outcomes, self._low, self._high)
        values, expected = self._beside(self.outcomes, nearest)
        is_event = np.isin(self.outcomes, (0, 1)) & (nearest >= 0) & (nearest <= 1)
        may_start = ~self._rounds.reduced(np.logical_and, is_event | np.isnan(self.outcomes))
        own = _distances(values, expected)
        spells = self._far(own, errors, expected, may_start, self.new_outcomes)
        yield Sign("implausible", None, spells, values, expected)

    def _of_expert(self, k: int, median: Floats, errors: _Distances) -> Iterable[Sign]:
        rounds, new, present = self._rounds, self.new_inputs, self.present[k]
        values, expected = self._beside(self.experts[k], median)
        step = rounds.steps(values)
        own = _distances(values, expected)
        usual = _Distances(*map(np.fmax, own, errors, strict=True))  # the usual error is harmless
        if (zero := values == 0).any():
            spells = lapses(rounds, zero, present, new)
            gap = own.gap[spells.start]
            is_clear = gap > usual_level(rounds, usual.gap, spells.start)[0]
            is_first = recent_sum(rounds, zero, spells.start) == 0
            is_clear |= is_first & _is_precise(values[spells.start - 1]) & (gap > 0)
            spells = spells._replace(excess=np.where(is_clear, 2 * CLEAR, FAINT))
            yield Sign("zeros", k, spells.take(new[spells.round]), values, expected)
        if (same := (step == 0) & ~zero).any():
            spells = lapses(rounds, same, ~np.isnan(step), new)
            is_clear = (spells.length >= _STUCK_ROUNDS) & _is_precise(values[spells.round])
            excess = np.select(
                [is_clear, spells.length >= 2 * _STUCK_ROUNDS], [GLARING, CLEAR], FAINT
            )
            spells = spells._replace(excess=excess)
            yield Sign("repeats", k, spells.take(new[spells.round]), values, expected)
        # Of two that part, the one that moved is at fault.
        moved = ~(step < rounds.steps(expected))
        yield Sign("far", k, self._far(own, usual, expected, moved, new), values, expected)

    def _far(
        self, own: _Distances, usual: _Distances, expected: Floats, may_start: Flags, new: Flags
    ) -> Spells:
        rounds, is_large = self._rounds, may_start & (own.ratio > math.log(_LEAST_RATIO))
        spells = surges(rounds, own.gap, usual.gap, _GAP_FACTOR, may_start, new)
        if is_large.any():
            more = surges(rounds, own.ratio, usual.ratio, _RATIO_FACTOR, is_large, new)
            # Near zero, a harmless gap makes a large ratio, and on the way through zero, any ratio.
            start, in_other_unit = more.start, own.ratio > math.log(_UNIT_RATIO)
            changes_sign = _has_had_both_signs(rounds, expected, start)
            factor = np.select([changes_sign, in_other_unit[start]], [_SIGNED_GAP_FACTOR, 0], 1)
            more = more.take(own.gap[start] > factor * usual_level(rounds, usual.gap, start)[0])
            most = np.where(in_other_unit[more.round], np.inf, GLARING / 2)
            spells = spells.joined(more._replace(excess=np.minimum(more.excess, most)))
        return spells.take(new[spells.round])

    def _beside(self, values: Floats, expected: Floats) -> tuple[Floats, Floats]:
        """The means of both in each round, over the same rows."""
        rounds = self._rounds
        if len(rounds) < len(values):
            expected = np.where(np.isnan(values), np.nan, expected)
        return rounds.mean(values), rounds.mean(expected)


def _consensus(inputs: Floats, rows: Ints) -> tuple[Floats, Floats, Floats, Floats]:
    """Each expert's column, and for each row the two middle forecasts and the mean."""
    columns, (low, high, mean) = np.empty((inputs.shape[1], len(rows))), np.empty((3, len(rows)))
    for some in blocks(columns.T):
        block = inputs.take(rows[some], axis=0)
        columns[:, some] = block.T
        block.sort(axis=1)  # which puts the absent last
        count: Any = len(columns)
        at: Any = slice(None)
        if np.isnan(block[:, -1]).any():
            count, at = (~np.isnan(block)).sum(axis=1), np.arange(len(block))
            np.nan_to_num(block, copy=False)
        mean[some] = block @ np.ones(len(columns)) / count
        low[some], high[some] = block[at, (count - 1) // 2], block[at, count // 2]
    return columns, low, high, mean


def _distances(values: Floats, expected: Floats) -> _Distances:
    gap = values - expected
    ratio: Any = np.divide(values, expected, out=np.empty(len(gap), np.float32))
    for step in np.abs, np.log, np.abs:  # in place, since new memory costs more than the arithmetic
        step(ratio, out=ratio)
    np.minimum(ratio, math.log(_MOST_RATIO), out=ratio)
    ratio[gap == 0] = 0
    return _Distances(np.abs(gap, out=gap), ratio)


def _has_had_both_signs(rounds: Rounds, values: Floats, at: Ints) -> Flags:
    return (recent_sum(rounds, values < 0, at) > 0) & (recent_sum(rounds, values > 0, at) > 0)


def _since_first(rounds: Rounds, present: Flags) -> Flags:
    seen = np.append(0, present.cumsum())
    return seen[1:] > seen[np.arange(len(rounds)) - rounds.age]


def _is_precise(values: Floats) -> Flags:
    """Whether they have over two digits. Coarser forecasts repeat, or reach zero, by chance."""
    digits = np.abs(values) / 10 ** (np.floor(np.log10(np.abs(values))) - 1)
    return np.abs(digits - digits.round()) > 1e-4
