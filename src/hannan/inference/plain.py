"""The two combinations that need no learning."""

import numpy as np

from hannan.arrays import Floats, blocks


def mean_and_median(experts: Floats) -> Floats:
    """Of those present in each row, as two columns. NumPy's own are slow on short rows.

    >>> mean_and_median(np.array([[1, 2, 9, np.nan]]))
    array([[4., 2.]])
    """
    found = np.empty((len(experts), 2))
    for block in blocks(experts):
        ordered = np.sort(experts[block], axis=1)
        rows, present = np.arange(len(ordered)), np.full(len(ordered), experts.shape[1])
        if np.isnan(ordered[:, -1]).any():
            present = (~np.isnan(ordered)).sum(axis=1)
        middle = ordered[rows, (present - 1) // 2] + ordered[rows, present // 2]
        if present.min() < experts.shape[1]:
            ordered[np.isnan(ordered)] = 0
        found[block, 0] = np.einsum("ij->i", ordered) / np.where(present, present, np.nan)
        found[block, 1] = middle / 2
    return found
