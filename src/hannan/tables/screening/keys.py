"""Numbered keys. The stores 101 and 202 may lie as near the outcome as a poor model does."""

import re
from collections.abc import Iterator

import numpy as np

from hannan.arrays import Floats
from hannan.tables.hints import words_of
from hannan.tables.screening.distance import follows_outcome
from hannan.tables.screening.sample import FEWEST_ROWS, Sample

_KEY_NAME = re.compile(
    r"(.+ )?(id|key|code|sku)|(store|shop|item|product|customer|account|series|group|category"
    r"|department|dept|region|zone|site|station|location|zip|fips|horizon|lead ?time|lead)"
    r"( ?(id|no|nr|nbr|num|number))?"
)


def numbered_keys(sample: Sample, forecasts: Floats) -> Iterator[str]:
    """Whole numbers under a key's name, unless they are seen to follow the outcome."""
    for k, name in enumerate(sample.names):
        if _KEY_NAME.fullmatch(words_of(name)):
            values = forecasts[~np.isnan(forecasts[:, k]), k]
            shown = sample.present[:, k].sum() >= FEWEST_ROWS and follows_outcome(sample)[k]
            if len(values) and (values == np.floor(values)).all() and not shown:
                yield name
