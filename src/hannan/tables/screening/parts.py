"""Columns that describe another column's forecast: its bounds, quantiles and components.

Values alone cannot show these. A model that always forecasts low is an expert, and a good one for
a combination to have. So the name must tie the column to a model as well.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from hannan.tables.screening.sample import FEWEST_ROWS, Sample

_END = re.compile(r"(?<![a-z])(?:(lower|lwr|lo)|upper|upr|hi)(?![a-z])", re.IGNORECASE)
_SEPARATOR = re.compile(r"[-_ .]")
_NEURALFORECAST_QUANTILE = re.compile(r".+_ql(0\.\d+)")
_PROPHET_TERMS = {"trend", "additive_terms", "multiplicative_terms"}


def parts_of_models(sample: Sample, columns: Sequence[str]) -> dict[str, str]:
    """Why each such column is no forecast. `columns` are all the table's."""
    # The upper end of an interval is a fair forecast of a high quantile.
    wanted = {side for side in (-1, 1) if (side * (sample.levels - 0.5) > 0).any()}
    ends = (name for name, side in _interval_ends(sample) if side not in wanted)
    found = dict.fromkeys(ends, "a bound of another forecast")
    return found | dict(_library_parts(sample, {*columns}))


def _interval_ends(sample: Sample) -> Iterator[tuple[str, int]]:
    """Each with its side: -1 for a lower end."""
    place = {name: k for k, name in enumerate(sample.names)}
    twins: dict[str, dict[int, str]] = defaultdict(dict)
    around: dict[str, dict[str, int]] = defaultdict(dict)
    for name, k in place.items():
        if end := _END.search(name):
            twins[_END.sub("", name)][-1 if end[1] else 1] = name
        for stem in (name[: cut.start()] for cut in _SEPARATOR.finditer(name)):
            if stem in place and (side := _side(sample, k, place[stem])):
                around[stem][name] = side
    for twin in twins.values():
        if len(twin) == 2 and _side(sample, place[twin[-1]], place[twin[1]]) == -1:
            yield from ((name, side) for side, name in twin.items() if sample.varies[place[name]])
    for stem, sides in around.items():
        enclosed = len({*sides.values()}) == 2 and len(sample.outcomes) >= FEWEST_ROWS
        yield from ((n, side) for n, side in sides.items() if enclosed or _END.search(n, len(stem)))


def _side(sample: Sample, k: int, of: int) -> int:
    """1 if column `k` keeps above the other, -1 if below, and otherwise 0."""
    gaps = sample.forecasts[:, k] - sample.forecasts[:, of]
    above, below = int((gaps > 0).sum()), int((gaps < 0).sum())
    return int(np.sign(above - below)) if min(above, below) <= 0.02 * max(above, below) else 0


def _library_parts(sample: Sample, columns: set[str]) -> Iterator[tuple[str, str]]:
    """What Prophet's `predict` and neuralforecast's losses put beside a forecast."""
    prophet = {"yhat", *_PROPHET_TERMS} <= columns
    for name in sample.names:
        term = name.removesuffix("_lower").removesuffix("_upper")
        quantile = _NEURALFORECAST_QUANTILE.fullmatch(name)
        if prophet and term != "yhat" and (term in _PROPHET_TERMS or f"{term}_lower" in columns):
            yield name, "a component of 'yhat'"
        elif name.endswith("-scale") and name.removesuffix("-scale") in columns:
            yield name, "the spread of another forecast"
        elif quantile and not np.isclose(np.append(sample.levels, 0.5), float(quantile[1])).any():
            yield name, "a quantile that is not the one scored"
