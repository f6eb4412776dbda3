"""Does switching gain more than it would if the same times came in a random order?"""

from typing import Any

import numpy as np

from hannan.arrays import Floats, Ints, read_only
from hannan.compiling import entry
from hannan.regret.audit import Questions, ShuffleTest
from hannan.regret.sampling import MOST_BLOCKS, Sample
from hannan.regret.switching import least_losses

SHUFFLES = 199
_BEYOND_CHANCE = 2.0  # standard errors


def shuffle_test(sample: Sample, asked: Questions) -> ShuffleTest:
    """All series follow one shuffle of the times: those that move together are not new evidence."""
    if sample.lengths.max() < 2:  # as on one day of a daily job: there is no order to change
        return ShuffleTest(0.0, 0.0, 1.0, SHUFFLES, asked.seed)
    rng, switches = np.random.default_rng(asked.seed), asked.switches
    losses, present, times, bounds = _in_blocks(sample)
    fixed = least_losses(losses, bounds, 0).sum()
    gain = fixed - least_losses(losses, bounds, switches).sum()

    strata = _strata(present, bounds)
    by_time, (places, firsts) = _grouped(times), _grouped(strata)
    order, by_chance = np.empty(len(times), dtype=np.int64), np.empty(SHUFFLES)
    for n in range(SHUFFLES):
        _shuffle(rng.permutation(times.max() + 1), *by_time, strata, places, firsts.copy(), order)
        by_chance[n] = fixed - least_losses(losses, bounds, switches, order).sum()
    as_large = int((by_chance >= gain - 1e-12 * (abs(fixed) + gain)).sum())
    p_value = (1 + as_large) / (1 + SHUFFLES)
    return ShuffleTest(float(gain), float(by_chance.mean()), p_value, SHUFFLES, asked.seed)


def _in_blocks(sample: Sample) -> tuple[Floats, Floats, Ints, Ints]:
    """The losses and the presence in each block of a series, its time from 0, and series' bounds.

    All series are cut at the same times. A block is one round, unless a series is long.
    """
    distinct, times = np.unique(sample.times, return_inverse=True)
    if sample.lengths.max() > MOST_BLOCKS:
        times //= -(-len(distinct) // MOST_BLOCKS)
    starts, opens = sample.lengths.cumsum() - sample.lengths, np.append(True, np.diff(times) != 0)
    opens[starts] = True
    firsts = np.flatnonzero(opens)
    losses, present = np.zeros((2, len(firsts), sample.losses.shape[1]))
    for values, sums in (sample.losses, losses), (sample.present, present):
        _add_blocks(read_only(np.ascontiguousarray(values)), np.append(firsts, len(times)), sums)
    return losses, present, times[firsts], np.append(firsts.searchsorted(starts), len(firsts))


def _strata(present: Floats, bounds: Ints) -> Ints:
    """A code for each block. Those with one code may change places.

    That an expert joins, leaves or pauses is not drift, so a shuffle must leave it in place.
    Absences that are scattered like chance move with their rounds: to fix those too would leave
    nothing to shuffle among many experts. Autocorrelation tells the two kinds apart.
    """
    starts, lengths = bounds[:-1], np.diff(bounds)
    series = np.arange(len(lengths)).repeat(lengths)
    centred = present - (np.add.reduceat(present, starts) / lengths[:, None])[series]
    steps = np.diff(present, axis=0, prepend=0)
    steps[starts] = 0
    spread, roughness = (np.add.reduceat(each**2, starts) for each in (centred, steps))
    # In a random order, von Neumann's ratio roughness / (2 spread) is 1 ± 1 / √n.
    lasting = roughness < 2 * spread * (1 - _BEYOND_CHANCE / np.sqrt(lengths))[:, None]
    if not lasting.any():
        return series
    # An expert that joins late may also miss the odd round, so take the median of its neighbours.
    blocks, kept = np.arange(len(series)), lasting.any(axis=0)
    near = np.clip(blocks + np.arange(-2, 3)[:, None], starts[series], bounds[1:][series] - 1)
    usual = np.median(present[:, kept][near], axis=0)
    fullest = np.maximum.reduceat(present.max(axis=1), starts)[series, None]
    thirds = np.ceil(3 * usual / fullest)  # a few missing rows do not set a block apart
    patterns = np.column_stack([series, thirds * lasting[:, kept][series]])
    order, codes = np.lexsort(patterns.T), np.zeros(len(series), dtype=np.int64)
    codes[order[1:]] = np.diff(patterns[order], axis=0).any(axis=1).cumsum()
    return codes


def _grouped(codes: Ints) -> tuple[Ints, Ints]:
    """The positions in order of their codes, and the bounds of each code among them."""
    return np.argsort(codes, kind="stable"), np.append(0, np.bincount(codes).cumsum())


@entry
def _shuffle(
    times: Ints, blocks: Ints, bounds: Ints, strata: Ints, places: Ints, free: Ints, order: Ints
) -> None:
    """Go through the times, and put each one's blocks in the next free places of their strata."""
    for time in times:
        for block in blocks[bounds[time] : bounds[time + 1]]:
            order[places[free[strata[block]]]] = block
            free[strata[block]] += 1


@entry
def _add_blocks(values: Any, bounds: Ints, sums: Floats) -> None:
    for block in range(len(sums)):
        for t in range(bounds[block], bounds[block + 1]):
            for k in range(values.shape[1]):
                sums[block, k] += values[t, k]
