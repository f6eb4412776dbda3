"""The rows by which columns are judged: few, however large the table."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hannan.arrays import Flags, Floats, Ints

FEWEST_ROWS = 8  # in fewer, an honest forecast can do almost anything by chance
AMPLE_ROWS = 16  # in fewer, only the plainest signs count
_MOST_ROWS = 4096
_MOST_CELLS = 1 << 20
_STRETCH = 32


@dataclass(frozen=True, eq=False)
class Sample:
    """Rows that have an outcome, by series and then by time."""

    names: Sequence[str]
    forecasts: Floats  # with each column in one piece, since most sums run down them
    outcomes: Floats
    series: Ints
    levels: Floats  # of each row; 0.5 for a point forecast

    @cached_property
    def present(self) -> Flags:
        return ~np.isnan(self.forecasts)

    @cached_property
    def varies(self) -> Flags:
        least = np.fmin.reduce(self.forecasts, initial=np.inf)
        return np.asarray(least < np.fmax.reduce(self.forecasts, initial=-np.inf))

    def steps(self, values: Floats) -> Floats:
        """The changes from one row to the next of the same series."""
        return np.diff(values, axis=0)[np.diff(self.series) == 0]


def draw_sample(
    names: Sequence[str],
    forecasts: Floats,
    outcomes: Floats,
    series: Ints | None,
    time: Ints | None,
    levels: Floats | float | None,
) -> Sample:
    """Stretches of consecutive rows from some of the series; the same for the same table."""
    most = min(_MOST_ROWS, _MOST_CELLS // len(names))
    stretches, random = most // _STRETCH, np.random.default_rng(0)
    wanted = np.isfinite(outcomes)
    if series is not None and (count := int(wanted.sum())) > most:
        width = int(series.max()) + 1
        wanted &= (random.permutation(width) < max(stretches, width * most / count))[series]
    rows = np.flatnonzero(wanted)
    if series is not None and len(rows) > most:
        rows = rows[np.argsort(series[rows], kind="stable")]
    if len(rows) > most:
        starts = _STRETCH * np.sort(random.choice(len(rows) // _STRETCH, stretches, replace=False))
        rows = rows[np.add.outer(starts, np.arange(_STRETCH)).ravel()]
    rows = rows[np.lexsort([key[rows] for key in (time, series) if key is not None] or [rows])]
    own = np.zeros_like(rows) if series is None else series[rows]
    level = levels[own] if isinstance(levels, np.ndarray) else np.full(len(rows), levels or 0.5)
    return Sample(names, np.asfortranarray(forecasts[rows]), outcomes[rows], own, level)


def column_sums(values: Floats) -> Floats:
    """Over the cells that are not NaN."""
    sums = values.sum(axis=0)
    return np.asarray(np.nansum(values, axis=0) if np.isnan(sums).any() else sums)


def column_means(values: Floats) -> Floats:
    """Over the cells that are not NaN, and NaN for a column without any."""
    if not np.isnan(sums := values.sum(axis=0)).any():
        return np.asarray(sums / len(values))
    return np.asarray(np.nansum(values, axis=0) / (~np.isnan(values)).sum(axis=0))
