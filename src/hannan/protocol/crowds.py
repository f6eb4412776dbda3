"""The large rounds of a pool, on every core.

The pool stays as it is while a round is forecast, or learned from. The blocks that learn depend on
that round's outcomes alone, so neither the threads nor later rows can change a forecast.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from hannan.arrays import Floats, Ints
from hannan.compiling import at, copied, entry, section
from hannan.protocol.banks import Together
from hannan.protocol.schedule import Schedule
from hannan.reductions.auto.blocks import announce, end_feedback, for_block, merge_copies
from hannan.reductions.auto.state import AutoPool
from hannan.threads import side_by_side, thread_count

# These three are part of the default rule: a change moves the forecasts of large pools.
_ROWS_TO_A_BLOCK, _MOST_BLOCKS = 2048, 64
_ROWS_TO_A_STRIPE = 64  # blocks take stripes of series in rotation, so that each is a fair sample

# Takes the steps from one to another, and the feedback that is due by then, from a given place in
# it. False means that a row was refused.
type Take = Callable[[Any, Schedule, int, int, Ints], bool]


def may_be_crowded(bank: Any, steps: int) -> bool:
    is_default = isinstance(bank, Together) and isinstance(bank.pools, AutoPool)
    return is_default and bank.own.models[0] > 1 and steps >= 2 * _ROWS_TO_A_BLOCK


@dataclass(frozen=True)
class Crowds:
    take: Take
    bank: Together
    schedule: Schedule
    rows: Floats
    outcomes: Floats
    forecasts: Floats
    caches: Floats  # the driver's ring

    def take_steps(self, start: int, stop: int, learned: Ints) -> bool:
        """As `take`, which has the small rounds to itself."""
        bank, schedule = self.bank, self.schedule
        for first, last in self._large_rounds(start, stop):
            held, end = schedule.due.searchsorted([first, first + 1])
            if not self.take(
                bank, schedule._replace(due=schedule.due[:held]), start, first, learned
            ):
                return False
            self._learn(schedule.feedback[learned[0] : end])
            learned[0], start = end, last
            if not self._forecast(first, last):
                return False
        return self.take(bank, schedule, start, stop, learned)

    def _large_rounds(self, start: int, stop: int) -> list[list[int]]:
        """Steps of one pool, with no feedback between them, in which the series never go back."""
        due, series = self.schedule.due, self._series(slice(start, stop))
        opens = np.ones(stop - start + 1, dtype=bool)
        opens[1:-1] = (np.diff(series) < 0) | (np.diff(self.bank.pool_of[series]) != 0)
        opens[due[slice(*due.searchsorted([start, stop + 1]))] - start] = True
        firsts = start + np.flatnonzero(opens)
        lasts = np.append(firsts[1:], stop)
        taught = due.searchsorted(firsts + 1) - due.searchsorted(firsts)
        is_large = np.maximum(lasts - firsts, taught) >= 2 * _ROWS_TO_A_BLOCK
        return np.column_stack([firsts, lasts])[is_large].tolist()

    def _forecast(self, first: int, last: int) -> bool:
        def forecast(bank: Together, start: int, stop: int) -> bool:
            return self.take(bank, self._teaching(np.empty(0, np.int64)), start, stop, _start())

        shares = min(thread_count(), (last - first) // _ROWS_TO_A_BLOCK)
        if shares < 2 or last - first > len(self.caches):  # two rows would share a cache
            return forecast(self.bank, first, last)
        series = self._series(slice(first, last))
        cuts = first + series.searchsorted(series[np.arange(shares) * len(series) // shares])
        pool = self._pool_of(series[0])
        work = [(self._with(copied(pool)), *steps) for steps in pairwise([*cuts.tolist(), last])]
        done = list(side_by_side(lambda share: forecast(*share), work))
        end_feedback(pool, [bank.pools for bank, *_ in work])
        return all(done)

    def _learn(self, steps: Ints) -> None:
        def learn(bank: Together, steps: Ints) -> AutoPool:
            self.take(bank, self._teaching(steps), 0, 0, _start())
            return bank.pools

        rows = self.schedule.order[steps]
        steps = steps[~np.isnan(self.outcomes[rows] + self.forecasts[rows])]
        series, ranks = np.unique(self._series(steps), return_inverse=True)
        blocks = min(len(steps) // _ROWS_TO_A_BLOCK, len(series), _MOST_BLOCKS)
        if blocks < 2:
            learn(self.bank, steps)
            return
        pool = self._pool_of(series[0])
        _announce_all(pool, self.schedule.order, steps, self.rows, self.caches)
        stripe = max(_ROWS_TO_A_STRIPE * len(series) // len(steps), 1)  # in series
        block_of = ranks // stripe % blocks
        copies = side_by_side(
            lambda block: learn(self._with(for_block(pool, blocks)), steps[block_of == block]),
            range(blocks),
        )
        merge_copies(pool, list(copies))

    def _series(self, steps: Ints | slice) -> Ints:
        """As places in the bank."""
        return self.schedule.series[self.schedule.order[steps]] - self.bank.first

    def _pool_of(self, series: int) -> AutoPool:
        return section(self.bank.pools, self.bank.pool_of[series])

    def _with(self, pool: AutoPool) -> Together:
        return self.bank._replace(pools=pool, pool_of=np.zeros(len(self.bank.pool_of), np.int64))

    def _teaching(self, steps: Ints) -> Schedule:
        """The schedule in which these outcomes are due at once, and no others ever."""
        return self.schedule._replace(feedback=steps, due=np.zeros_like(steps))


def _start() -> Ints:
    return np.zeros(1, np.int64)


@entry(work=lambda steps, rows: 3 * len(steps) * rows.shape[1])
def _announce_all(pool: AutoPool, order: Ints, steps: Ints, rows: Floats, caches: Floats) -> None:
    for step in steps:
        announce(at(pool, 0), rows[order[step]], caches[step & (len(caches) - 1)])
