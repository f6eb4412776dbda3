"""The two combinations that need no learning."""

import math

import numpy as np

from hannan.arrays import Floats, read_only
from hannan.compiling import entry, middle_two


def mean_and_median(experts: Floats) -> Floats:
    """Of those present in each row, as two columns. NumPy's own are slow on short rows.

    >>> mean_and_median(np.array([[1, 2, 9, np.nan]]))
    array([[4., 2.]])
    """
    found = np.empty((len(experts), 2))
    _find_both(read_only(np.ascontiguousarray(experts)), np.empty(experts.shape[1]), found)
    return found


@entry
def _find_both(experts: Floats, work: Floats, found: Floats) -> None:
    for t in range(len(experts)):
        present, total = 0, 0.0
        for k in range(len(work)):
            work[present] = experts[t, k]
            total += 0.0 if math.isnan(experts[t, k]) else experts[t, k]
            present += not math.isnan(experts[t, k])
        lower, upper = middle_two(work[:present]) if present else (math.nan, math.nan)
        found[t, 0] = total / present if present else math.nan
        found[t, 1] = (lower + upper) / 2
