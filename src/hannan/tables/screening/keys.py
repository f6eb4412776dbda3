"""Numbered keys. The stores 101 and 202 may lie as near the outcome as a poor model does."""

from collections.abc import Iterator

import numpy as np

from hannan.arrays import Floats
from hannan.tables.hints import names_a_key
from hannan.tables.screening.distance import follows_outcome
from hannan.tables.screening.sample import FEWEST_ROWS, Sample


def numbered_keys(sample: Sample, forecasts: Floats) -> Iterator[str]:
    """Whole numbers under a key's name, unless they are seen to follow the outcome."""
    for k, name in enumerate(sample.names):
        if names_a_key(name):
            values = forecasts[~np.isnan(forecasts[:, k]), k]
            shown = sample.present[:, k].sum() >= FEWEST_ROWS and follows_outcome(sample)[k]
            if len(values) and (values == np.floor(values)).all() and not shown:
                yield name
