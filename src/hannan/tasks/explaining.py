"""One row's forecast made over again, so that the rule can be asked about it."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from hannan.arrays import Flags, Floats, Ints
from hannan.learners.base import Reasons
from hannan.losses.forecast import admit_forecasts
from hannan.protocol.driver import Detail
from hannan.protocol.schedule import Timing
from hannan.tasks.batch import NO_ROWS, Batch
from hannan.tasks.combine import Combine
from hannan.tasks.context import Context
from hannan.tasks.learners import Learners
from hannan.tasks.pmf import CombinePmf
from hannan.tasks.task import Earlier, Wanted


class Remade(NamedTuple):
    prediction: float
    weights: Floats
    reasons: Reasons


class Record(NamedTuple):
    """Totals over some rounds, for each expert and then for the run."""

    rounds: int
    rows: Ints
    losses: Floats
    errors: Floats  # forecast minus outcome


def pool_around(batch: Batch, row: int) -> Flags:
    """The series that this row's learner hears from."""
    pools = np.arange(batch.series_count) if batch.pools is None else batch.pools
    return np.asarray(pools == pools[batch.series[row]])


def excerpt(batch: Batch, series: Flags, rows: Flags) -> Batch:
    """What a rule reads of these rows, which all belong to these series of one pool."""

    def of_rows(values: Any) -> Any:
        return values if values is None or rows.all() else values[rows]

    timing, context, classes = batch.timing, batch.context, batch.classes
    codes = None if timing.series is None else (series.cumsum() - 1)[timing.series[rows]]
    time, known_at, rank = map(of_rows, (timing.time, timing.known_at, timing.rank))
    return Batch(
        batch.names,
        of_rows(batch.inputs),
        of_rows(batch.outcomes),
        Timing(codes, time, known_at, rank, timing.delay),
        pools=None if batch.pools is None else np.zeros(series.sum(), np.int64),
        levels=None if batch.levels is None else batch.levels[series],
        context=context and Context(of_rows(context.values), context.rooms),
        known_series=int(series.sum()),
        classes=classes
        and classes._replace(cases=of_rows(classes.cases), codes=of_rows(classes.codes)),
    )


def remake(
    task: Combine, learners: Learners, earlier: Earlier, row: int, context: Sequence[str]
) -> Remade:
    """`learners` hold one pool, and `context` names the columns that the user asked for."""
    if isinstance(task, CombinePmf):
        return _remake_class(task, learners, earlier, row)
    batch, size = learners.batch, task.method.cache_size
    rows, known = admit_forecasts(task.loss, batch.inputs), batch.context_rows
    detail = Detail(NO_ROWS, earlier.caches[:, :size].copy(), earlier.predictions, known)
    model = learners.before(row, task.forecasters(batch), rows, size, detail)

    cache, weights = np.zeros(size), np.zeros(len(batch.names))
    if len(known):
        cache[size - known.shape[1] :] = known[row]
    with np.errstate(all="ignore"):  # as in compiled code
        prediction = float(model.predict(rows[row], cache))
        if np.isnan(prediction):
            return Remade(prediction, weights, Reasons())
        model.emit(rows[row], weights)
        reasons = task.method.rule.reasons(model, rows[row], cache, context)
    moved = {"probabilities kept off 0 and 1": np.nansum(weights * (rows[row] - batch.inputs[row]))}
    return Remade(prediction, weights, reasons._replace(offset={**moved, **reasons.offset}))


def _remake_class(task: CombinePmf, learners: Learners, earlier: Earlier, row: int) -> Remade:
    """An expert that gives other classes of the outcome, but not this one, gives it 0."""
    outputs, batch = task.predict(learners, earlier, Wanted(weights=True)), learners.batch
    weights, admitted = outputs.weights[row], task.outcomes(batch).experts[row]
    moved = np.nansum(weights * (admitted - np.nan_to_num(batch.inputs[row])))
    reasons = Reasons({"probabilities made to add up to 1": moved}, "sharpened or flattened")
    return Remade(float(outputs.predictions[row]), weights, reasons)


def recent_record(task: Combine, batch: Batch, forecasts: Floats, row: int, most: int) -> Record:
    """Over the latest rounds of the row's series whose outcomes were known at its time."""
    series = np.arange(batch.series_count) == batch.series[row]
    mine = series[batch.series]
    own, forecasts = excerpt(batch, series, mine), forecasts[mine]
    step = np.flatnonzero(own.order == mine[:row].sum())[0]
    known = (own.due <= step) & task.is_scored(own, forecasts)[own.order]
    rounds = np.unique(own.rounds[known])[-most:]
    rows = np.zeros(len(own), dtype=bool)
    rows[own.order] = known & np.isin(own.rounds, rounds)

    if not rows.any():
        losses = errors = np.empty((0, len(batch.names) + 1))
    else:
        recent = excerpt(own, np.ones(1, dtype=bool), rows)
        losses, errors = task.losses_and_errors(recent, forecasts[rows], batch, row)
    present = ~np.isnan(errors)
    totals = (each.sum(axis=0, where=present) for each in (losses, errors))
    return Record(len(rounds), present.sum(axis=0), *totals)
