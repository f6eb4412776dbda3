"""Interval trackers as format 1 saved them: one level, one debt for all horizons, and no pool."""

import numpy as np

from hannan.arrays import Floats
from hannan.compiling import saved_arrays
from hannan.learners import conformal
from hannan.losses.forecast import SQUARE, ForecastLoss
from hannan.state.archive import Entries, under, within


def upgrade_trackers(arrays: Entries, folder: str, by_horizon: bool) -> Entries:
    """Each horizon starts with the series' debt. What was not kept starts from nothing."""
    old = within(arrays, folder)
    if not old:
        return arrays
    kept = {f"recent/{name}": old[name] for name in ("errors", "counts", "round_over")}
    kept |= {"floor": old["floor"], "coverage/debts": old["debt"][..., None]}
    kept |= {"coverage/rows_learned": old["rows_learned"], "coverage/waits": old["wait"]}
    fresh = saved_arrays(conformal.interval_tracker([0.5], ForecastLoss(SQUARE), by_horizon))
    series = old["debt"].shape[:-1]
    new = {name: np.zeros(series + each.shape) + kept.get(name, 0) for name, each in fresh.items()}
    return arrays | under(folder, new)


def upgrade_interval_caches(caches: Floats) -> Floats:
    """Each row held the interval's ends, and the rows learned when it was given."""
    cached = np.zeros((len(caches), conformal.CACHED))
    cached[:, conformal.COUNTS : conformal.COUNTS + 2] = caches[:, 2:]
    cached[:, conformal.CIRCUMSTANCES] = np.nan
    return np.hstack([caches[:, :2], cached])
