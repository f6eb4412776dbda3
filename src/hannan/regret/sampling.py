"""The series that the test for drift looks at: all of a small table, a sample of a large one."""

from typing import Any, NamedTuple

import numpy as np

from hannan.arrays import Floats, Ints, read_only
from hannan.compiling import entry, inline
from hannan.regret.scored import Scored, Tally

MOST_BLOCKS = 1000  # a longer series is shuffled in blocks of rounds
_ENOUGH_CELLS = 200_000  # to shuffle
_ENOUGH_HELD = 1_000_000  # cells before they are put in blocks, which must wait for every series


class Sample(NamedTuple):
    """The rounds of the series with the lowest lots, in that order.

    A lot is a hash of a series' losses that ignores their order. The sample is therefore the same
    however a table is cut up, and says nothing about drift.
    """

    losses: Floats  # (rounds, experts)
    present: Any  # in how many of the round's rows each expert was
    times: Ints
    lengths: Ints  # one to a series
    lots: Ints


def whole_series(losses: Floats) -> Sample:
    """One series in row order, with every expert present."""
    present, rounds = np.ones(losses.shape, dtype=bool), len(losses)
    return Sample(losses, present, np.arange(rounds), np.array([rounds]), np.array([0]))


def sample_series(scored: Scored, totals: Tally, times: Ints | None, seed: int) -> Sample:
    """`times` are those of the input's rows. Without them, series are matched round by round."""
    bounds, firsts = np.unique(totals.round_bounds), totals.firsts
    lots, lengths = np.full(len(bounds) - 1, seed % 2**63), np.diff(bounds)
    _draw_lots(read_only(totals.by_round).view(np.int64), bounds, lots)
    present = ~np.isnan(scored.experts)
    if len(firsts) < len(present):
        present = np.add.reduceat(present, firsts, dtype=np.int32)
    times = scored.rounds[firsts] if times is None else times[scored.rows[firsts]]
    return _lowest(Sample(totals.by_round, present, times, lengths, lots))


def both_samples(first: Sample, second: Sample) -> Sample:
    if _is_enough(first.lengths, first.losses.shape[1])[-1] and second.lots[0] >= first.lots[-1]:
        return first
    joined: Any = map(np.concatenate, zip(first, second, strict=True))
    return _lowest(Sample(*joined))


def _lowest(every: Sample) -> Sample:
    if len(every.lots) == 1:
        return every
    chosen = np.argsort(every.lots, kind="stable")
    enough = _is_enough(every.lengths[chosen], every.losses.shape[1])
    chosen = chosen[: enough.searchsorted(True) + 1]
    lengths = every.lengths[chosen]
    shifts = every.lengths.cumsum()[chosen] - lengths.cumsum()
    rounds = np.arange(lengths.sum()) + shifts.repeat(lengths)
    kept = every.losses[rounds], every.present[rounds], every.times[rounds]
    return Sample(*kept, lengths, every.lots[chosen])


def _is_enough(lengths: Ints, experts: int) -> Any:
    """For each series, whether it and those before it fill the sample."""
    shuffled, held = np.minimum(lengths, MOST_BLOCKS).cumsum(), lengths.cumsum()
    return (shuffled * experts >= _ENOUGH_CELLS) | (held * experts >= _ENOUGH_HELD)


@entry
def _draw_lots(bits: Ints, bounds: Ints, lots: Ints) -> None:
    """`lots` starts as the seed. Sums of integers are exact, in whatever order."""
    for s in range(len(lots)):
        for t in range(bounds[s], bounds[s + 1]):
            row = 0
            for k in range(bits.shape[1]):
                row += bits[t, k]
            lots[s] += _scrambled(row)
        lots[s] = _scrambled(lots[s])


@inline
def _scrambled(bits: int) -> int:
    bits = (bits ^ (bits >> 32)) * 0x2545F4914F6CDD1D
    return (bits ^ (bits >> 29)) * 0x5851F42D4C957F2D
