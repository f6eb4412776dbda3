"""Long runs reduced to as many points as a figure can show."""

from typing import Any

import numpy as np
from scipy import sparse

from hannan.arrays import Flags, Floats, Ints, blocks
from hannan.report.clock import Clock

COLUMNS = 500


def thin_line(
    x: Floats, y: Floats, spells: Ints | None = None, columns: int = COLUMNS
) -> tuple[Floats, Floats]:
    """The line through its ends and each column's lowest and highest point, so spikes stay."""
    kept = np.arange(len(y))
    if len(y) > 2 * columns:
        width = -(-len(y) // columns)
        grid = np.append(y, np.full(-len(y) % width, np.nan)).reshape(-1, width)
        lowest = np.where(np.isnan(grid), np.inf, grid).argmin(axis=1)
        highest = np.where(np.isnan(grid), -np.inf, grid).argmax(axis=1)
        starts = np.arange(0, len(y), width)
        kept = np.unique(np.concatenate([[0, len(y) - 1], starts + lowest, starts + highest]))
    pauses = np.arange(0) if spells is None else np.flatnonzero(np.diff(spells[kept])) + 1
    return np.insert(x[kept], pauses, np.nan), np.insert(y[kept], pauses, np.nan)


def thin_band(x: Floats, low: Floats, high: Floats, spells: Ints) -> tuple[Floats, Floats, Floats]:
    """A band that holds the given one: each column's least `low` and greatest `high`."""
    starts = _starts(spells, COLUMNS)
    middles = (x[starts] + x[np.append(starts[1:], len(x)) - 1]) / 2
    band = middles, np.fmin.reduceat(low, starts), np.fmax.reduceat(high, starts)
    pauses = np.flatnonzero(np.diff(spells[starts])) + 1
    x, low, high = (np.insert(values, pauses, np.nan) for values in band)
    return x, low, high


class Bins:
    """A clock cut into about `most` bins of equally many steps, to average rows over."""

    def __init__(self, clock: Clock, steps: Ints, most: int) -> None:
        starts = _starts(clock.spells, most)
        sizes = np.diff(starts, append=len(clock))
        self.size, self._count = int(sizes.max()), len(starts)
        self._of_row = np.arange(len(starts)).repeat(sizes)[steps]
        first, last = clock.places[starts], clock.places[starts + sizes - 1]
        x, picks = [], []
        for spell in np.split(
            np.arange(len(starts)), np.flatnonzero(np.diff(clock.spells[starts])) + 1
        ):
            ends = first[spell[0]] - clock.pace / 2, last[spell[-1]] + clock.pace / 2
            x += [ends[0], *(first[spell] + last[spell]) / 2, ends[1], np.nan]
            picks += [spell[0], *spell, spell[-1], -1]
        self.x, self._picks = np.array(x), np.array(picks)

    def means(self, values: Any, counted: Flags) -> Floats:
        """The mean of each column of `values` over the counted rows, at each of `x`."""
        sums = np.zeros((self._count + 1, values.shape[1]))  # the last stays empty, for pauses
        for block in blocks(values):
            rows = np.flatnonzero(counted[block])
            cells = np.ones(len(rows)), (self._of_row[block][rows], rows)
            adder = sparse.csr_array(cells, shape=(len(sums), len(values[block])))
            sums += adder @ values[block]
        counts = np.bincount(self._of_row[counted], minlength=len(sums))
        return (sums / np.where(counts, counts, np.nan)[:, None])[self._picks]


def _starts(spells: Ints, most: int) -> Ints:
    """Where each group of points starts. None spans a pause."""
    opens = np.flatnonzero(np.diff(spells, prepend=-1))
    size, stops = -(-len(spells) // most), [*opens[1:], len(spells)]
    parts = zip(opens, stops, strict=True)
    # Equal groups, since a short one at the end would be noisier than the rest.
    return np.concatenate(
        [a + np.arange(n := -(-(b - a) // size)) * (b - a) // n for a, b in parts]
    )
