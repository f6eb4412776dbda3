"""The default rule's account of a forecast, read from its state just after it has made it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from hannan.arrays import Floats
from hannan.learners.base import Reasons
from hannan.reductions.auto.correction import BY_CELLS, ID_SIGNALS_AT, SIGNALS_AT, UNIT
from hannan.reductions.auto.state import LEARNED, MEAN, MEDIAN, AutoPool, AutoState

_FAR = "far from the other forecasts and from past outcomes"
_BLANK = "next to nothing or of the wrong sign, where outcomes never come close"

# In the order of the signals in a cache.
_SIGNALS = ["recent errors", "recent errors", "latest error", "pull to the latest outcome"]
_SIGNALS += ["past of rows with this id"] * (UNIT - ID_SIGNALS_AT)


def reasons_of(model: Any, row: Floats, cache: Floats, context: Sequence[str]) -> Reasons:
    own, offset = model.own, defaultdict[str, float](float)
    for name, amount in _terms(own, model.pool, cache, context) if own.corrects else ():
        offset[name] += amount
    mean, median, learned = own.shares[[MEAN, MEDIAN, LEARNED]]
    note = f"The rule put {mean:.0%} on the mean, {median:.0%} on the median, and {learned:.0%} "
    note += "on what it has learned."
    return Reasons(dict(offset), "held within the range seen", _set_aside(own, row), [note])


def _terms(
    own: AutoState, pool: AutoPool, cache: Floats, context: Sequence[str]
) -> Iterator[tuple[str, float]]:
    """Each term of the regressions that is not an expert's, as `emit_with` leaves them."""
    shared, cache = pool.correction, cache[own.correction_at() :]
    signals, cells = cache[SIGNALS_AT:UNIT], shared.cells.found[: shared.cells.size[0]]
    trust = own.shares[LEARNED] * shared.combiner.scores
    by_cells = trust[BY_CELLS] * shared.ridge.coefficients[cells, : len(signals)] * signals

    moved = shared.ridge.shift_weights(
        shared.cells, own.guard.tame, trust[BY_CELLS], np.zeros(len(own.guard.tame))
    )
    for ensemble in [own.model.ensemble, pool.model.ensemble][: own.models]:
        ridges = ensemble.ridges.coefficients[:, 0] * bool(ensemble.features())
        constant = ensemble.combiner.scores[-len(ridges) :] @ ridges * ensemble.deviations[0]
        yield "steady bias", (own.shares[LEARNED] - moved) / own.models * constant

    in_series = trust[:BY_CELLS] @ own.correction.ridges.coefficients
    yield from zip(_SIGNALS, by_cells.sum(axis=0), strict=True)
    yield from zip(_SIGNALS, in_series * signals, strict=True)

    # Only the cells of the user's context, whose columns come last, have an offset.
    first = len(shared.cells.starts) - 1 - len(context)
    columns = shared.cells.starts.searchsorted(cells, side="right") - 1 - first
    for column, cell in zip(columns, cells, strict=True):
        if column >= 0:
            amount = (own.shares[LEARNED] - moved) * cache[UNIT] * shared.offsets.offset_of(cell)
            yield f"context ({context[column]})", amount


def _set_aside(own: AutoState, row: Floats) -> dict[int, str]:
    guard, present = own.guard, np.sort(row[~np.isnan(row)])
    centre = min(max(guard.latest[0], present[(len(present) - 1) // 2]), present[len(present) // 2])
    wild = np.flatnonzero(np.isnan(guard.tame) & ~np.isnan(row)).tolist()
    return {k: _BLANK if guard.is_blank(row[k], centre) else _FAR for k in wild}
