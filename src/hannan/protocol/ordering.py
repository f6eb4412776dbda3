"""Putting rows in order, series by series. Most tables already run forwards within each."""

import numpy as np

from hannan.arrays import Ints, read_only
from hannan.compiling import entry


def order_by(series: Ints, time: Ints, rank: Ints | None = None) -> Ints:
    """A stable sort by series, which are codes from 0, then by time, then by rank."""
    if not runs_forwards(series, time, rank, strictly=False):
        return np.lexsort([key for key in (rank, time, series) if key is not None])
    counts, order = np.bincount(series), np.empty(len(series), dtype=np.int64)
    _place_by_series(_plain(series), counts.cumsum() - counts, order)
    return order


def runs_forwards(series: Ints, time: Ints, rank: Ints | None, strictly: bool) -> bool:
    """Whether each series' rows come in order of time and rank, and `strictly` so."""
    keys = _plain(series), _plain(time), _plain(time if rank is None else rank)
    return bool(_never_falls(*keys, strictly, np.full(series.max() + 1, -1)))


def _plain(keys: Ints) -> Ints:
    return read_only(np.ascontiguousarray(keys, dtype=np.int64))


@entry
def _never_falls(series: Ints, time: Ints, rank: Ints, strictly: bool, latest: Ints) -> bool:
    for row in range(len(series)):
        before, latest[series[row]] = latest[series[row]], row
        if before < 0 or time[before] < time[row]:
            continue
        if time[before] > time[row] or rank[before] + strictly > rank[row]:
            return False
    return True


@entry
def _place_by_series(series: Ints, places: Ints, order: Ints) -> None:
    for row in range(len(series)):
        order[places[series[row]]] = row
        places[series[row]] += 1
