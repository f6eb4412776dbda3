"""One row's forecast made over again, so that the rule can be asked about it."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from hannan.arrays import Flags, Floats, Ints
from hannan.learners.base import Reasons
from hannan.losses.forecast import admit_forecasts
from hannan.protocol.driver import Detail
from hannan.protocol.schedule import Timing
from hannan.regret.scored import row_losses
from hannan.tasks.batch import NO_ROWS, Batch
from hannan.tasks.combine import Combine
from hannan.tasks.context import Context
from hannan.tasks.learners import Learners
from hannan.tasks.prior import prior_weights
from hannan.tasks.scoring import Scoring
from hannan.tasks.task import Earlier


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

    timing, context = batch.timing, batch.context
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
    )


def remake(
    task: Combine, learners: Learners, earlier: Earlier, row: int, context: Sequence[str]
) -> Remade:
    """`learners` hold one pool, and `context` names the columns that the user asked for."""
    batch, size = learners.batch, task.method.cache_size
    prior, rows = prior_weights(task.prior, batch.names), admit_forecasts(task.loss, batch.inputs)
    levels = [None] if batch.levels is None else np.unique(batch.levels)
    known = batch.context.values if batch.context and batch.context.rooms else NO_ROWS
    detail = Detail(NO_ROWS, earlier.caches[:, :size].copy(), earlier.predictions, known)
    fresh = [task.method.forecaster(prior, level) for level in levels]
    model = learners.before(row, fresh, rows, size, detail)

    cache, weights = np.zeros(size), np.zeros(len(batch.names))
    if len(known):
        cache[size - known.shape[1] :] = known[row]
    with np.errstate(all="ignore"):  # as in compiled code
        prediction = float(model.predict(rows[row], cache))
        model.emit(rows[row], weights)
        return Remade(
            prediction, weights, task.method.rule.reasons(model, rows[row], cache, context)
        )


def recent_record(task: Combine, batch: Batch, forecasts: Floats, row: int, most: int) -> Record:
    """Over the latest rounds of the row's series whose outcomes were known at its time."""
    series = np.arange(batch.series_count) == batch.series[row]
    mine = series[batch.series]
    own, forecasts = excerpt(batch, series, mine), forecasts[mine]
    order = own.schedule.order if len(own.schedule.order) else np.arange(len(own))
    step = np.flatnonzero(order == mine[:row].sum())[0]
    known = (own.due <= step) & ~np.isnan(own.scored_outcomes + forecasts)[order]
    rounds = np.unique(own.rounds[known])[-most:]
    rows = order[known & np.isin(own.rounds, rounds)]

    said = np.column_stack([admit_forecasts(task.loss, own.inputs[rows]), forecasts[rows]])
    losses = errors = said - own.scored_outcomes[rows, None]
    if len(rows):
        loss = task.loss if own.levels is None else task.loss._replace(level=own.levels[0])
        recent = Batch(own.names, own.inputs[rows], own.scored_outcomes[rows], Timing())
        losses = row_losses(Scoring(loss, recent).scored(forecasts[rows]), said)
    present = ~np.isnan(said)
    totals = (each.sum(axis=0, where=present) for each in (losses, errors))
    return Record(len(rounds), present.sum(axis=0), *totals)
