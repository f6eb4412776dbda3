"""Spells in which a series departs from its own recent past. Each is told from the past alone."""

from typing import NamedTuple

import numpy as np

from hannan.arrays import Flags, Floats, Ints
from hannan.monitor.rounds import Rounds

WINDOW = 30  # the rounds that say what is usual
_LEAST_PAST = 5
# A state forgets what came before an old spell, and the little that is left would make it look odd.
_LEAST_PAST_IF_OLD = 20
_AT_ONCE = 1 << 15  # windows in memory


class Spells(NamedTuple):
    """An entry for each round of each spell."""

    round: Ints
    start: Ints
    excess: Floats  # over the bar that the spell's first round cleared

    @property
    def length(self) -> Ints:
        """So far."""
        return self.round - self.start + 1

    def take(self, entries: Flags | Ints) -> Spells:
        return Spells._make(column[entries] for column in self)

    def joined(self, other: Spells) -> Spells:
        """A round that is in several spells counts in the one that began first."""
        both = Spells._make(map(np.concatenate, zip(self, other, strict=True)))
        both = both.take(np.lexsort((-both.excess, both.start, both.round)))
        return both.take(np.diff(both.round, prepend=-1) > 0)


def surges(
    rounds: Rounds, values: Floats, usual: Floats, factor: float, may_start: Flags, new: Flags
) -> Spells:
    """Where values rise to `factor` times the level that `usual` stayed under in 9 rounds of 10."""
    scaled, strikes = values / factor, np.zeros(len(values), np.int8)
    for lag in range(1, 5):  # a surge is sudden, which also spares most rounds their window
        strikes[lag:] += usual[:-lag] >= scaled[lag:]
    starts = np.flatnonzero(may_start & (strikes < 2) & (values > 0))
    level, count = usual_level(rounds, usual, starts)
    bars = factor * level * np.sqrt(WINDOW / count)  # a short past has shown less of its range
    clear = (values[starts] > bars) & (bars > 0) & _is_enough(count, new[starts])
    return _lasting(rounds, values, starts[clear], bars[clear])


def lapses(rounds: Rounds, holds: Flags, known: Flags, new: Flags) -> Spells:
    """Where something starts to hold that held in at most 1 in 10 of the `known` rounds before."""
    starts = np.flatnonzero(holds & ~np.roll(holds, 1))
    level, count = usual_level(rounds, np.where(known, holds, np.nan), starts)
    starts = starts[(level == 0) & _is_enough(count, new[starts])]
    return _lasting(rounds, holds, starts, np.full(len(starts), 0.5))


def recent_sum(rounds: Rounds, values: Flags, at: Ints) -> Ints:
    """Over the window before each of these rounds."""
    totals = np.append(0, values.cumsum())
    return totals[at] - totals[at - np.minimum(rounds.age[at], WINDOW)]


def _is_enough(count: Ints, new: Flags) -> Flags:
    return count >= np.where(new, _LEAST_PAST, _LEAST_PAST_IF_OLD)


def usual_level(rounds: Rounds, values: Floats, at: Ints) -> tuple[Floats, Ints]:
    """The largest value in each window but for its top tenth, and how many values it has."""
    lags, level, count = np.arange(1, WINDOW + 1), np.empty(len(at)), np.empty(len(at), np.int64)
    for first in range(0, len(at), _AT_ONCE):
        some = slice(first, first + _AT_ONCE)
        past = values.take(at[some, None] - lags, mode="clip")
        past[lags > rounds.age[at[some], None]] = np.nan
        past.sort(axis=1)
        count[some] = known = (~np.isnan(past)).sum(axis=1)
        level[some] = past[np.arange(len(past)), known - 1 - known // 10]
    return level, count


def _lasting(rounds: Rounds, values: Floats | Flags, starts: Ints, bars: Floats) -> Spells:
    """Each spell lasts while its values stay above its first round's bar."""
    ends, going, reach = starts + 1, np.arange(len(starts)), 1
    while len(going):
        ahead = ends[going, None] + np.arange(reach)
        above = values.take(ahead, mode="clip") > bars[going, None]
        above &= ahead < rounds.stop[starts[going], None]
        more = np.logical_and.accumulate(above, axis=1).sum(axis=1)
        ends[going] += more
        going, reach = going[more == reach], 2 * reach
    reached = np.maximum.accumulate(np.append(0, ends))[:-1]
    firsts = np.maximum(starts, reached)  # a spell within another adds nothing
    lengths = np.maximum(ends - firsts, 0)
    spell = np.repeat(np.arange(len(starts)), lengths)
    at = np.arange(len(spell)) + (firsts - lengths.cumsum() + lengths)[spell]
    return Spells(at, starts[spell], values[at] / bars[spell])
