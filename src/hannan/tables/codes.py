"""A code for each row, which rows share if all their keys are the same."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from hannan.arrays import Ints
from hannan.tables.keys import number_keys


def codes_of(keys: Sequence[pl.Series | Ints], rows: int) -> Ints:
    """They follow the keys' order. Without keys, all rows are alike."""
    if not keys:
        return np.zeros(rows, dtype=np.int64)
    return number_keys([pl.Series(str(k), key) for k, key in enumerate(keys)])[0]
