"""One view of a row's features, whether it is dense or sparse. NaN is missing."""

from typing import Any, NamedTuple

import numpy as np

from hannan.arrays import Floats
from hannan.compiling import part


@part
class Dense(NamedTuple):
    values: Floats

    def column(self, i: int) -> int:
        return i


@part
class Sparse(NamedTuple):
    """The features that are not listed are 0. None is listed twice. `columns` may run on."""

    values: Floats
    columns: Any

    def column(self, i: int) -> Any:
        return np.uint64(self.columns[i])  # unsigned, to spare the check for negative indexes
