"""The scale of a series: what its seasonal naive forecast loses, as in MASE and RMSSE."""

import numpy as np

from hannan.arrays import Floats, Ints


def naive_losses(series: Ints, outcomes: Floats, count: int, season: int, squared: bool) -> Floats:
    """For outcomes in order of series and time. NaN for a series that shows no change.

    >>> naive_losses(np.array([0, 0, 0, 1, 1]), np.array([1, 3, 7, 5, 5.0]), 2, 1, squared=False)
    array([ 3., nan])
    """
    changes = np.abs(outcomes[season:] - outcomes[:-season])
    known = (series[season:] == series[:-season]) & ~np.isnan(changes)
    changes, series = changes[known], series[season:][known]
    totals = np.bincount(series, changes**2 if squared else changes, count)
    return np.where(totals > 0, totals, np.nan) / np.bincount(series, minlength=count).clip(1)
