"""A step's rows as a report's figures need them."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from hannan.regret.audit import Audit
from hannan.report.clock import read_clock
from hannan.report.story import History
from hannan.tables import Panel
from hannan.tables.keys import number_keys
from hannan.tasks.batch import Batch, Outputs
from hannan.tasks.learn import Learn
from hannan.tasks.pmf import CombinePmf
from hannan.tasks.pmf_rows import Outcomes
from hannan.tasks.task import Task


def history_of(
    task: Task,
    batch: Batch,
    outputs: Outputs,
    panel: Panel | None,
    audit: Audit,
    segments: Sequence[int],
) -> History:
    timing, order = batch.timing, batch.schedule.order
    if panel and timing.time is not None:
        clock, steps = read_clock(timing.time, panel.clock, str(panel.time_column))
    else:
        rounds = batch.rounds[np.argsort(order)] if len(order) else batch.rounds
        clock, steps = read_clock(rounds, "whole numbers", "round")
    series, keys = batch.series, panel.series_keys if panel else None
    levels = None if batch.targets is None or batch.levels is None else batch.levels[series]
    if keys is not None and batch.levels is not None:  # the level is the last key
        others = keys.get_columns()[:-1]
        merged, keys = number_keys(others) if others else (np.zeros(keys.height, np.int64), None)
        series = merged[series]
    classes = task.columns(False)[1:] if isinstance(task, Learn) else []
    history = History(
        clock=clock,
        steps=steps,
        ranks=np.zeros_like(series) if timing.rank is None else timing.rank,
        series=series,
        series_keys=keys,
        levels=levels,
        target=panel.target if panel else None,
        outcomes=batch.scored_outcomes,
        forecasts=outputs.forecasts
        if len(classes) <= 2
        else outputs.issued.argmax(axis=1) + 0 * outputs.forecasts,
        paid=task.payments(batch, outputs, audit, segments),
        experts=None if isinstance(task, Learn) else batch.inputs,
        weights=outputs.weights if task.has_weights else None,
        offsets=task.column("offset", batch, outputs) if task.has_offset(batch) else None,
        intervals=outputs.issued[:, 1:] if audit.intervals else None,
        probabilities=np.column_stack([task.column(c, batch, outputs) for c in classes])
        if classes
        else None,
    )
    return _by_outcome(history, task.outcomes(batch)) if isinstance(task, CombinePmf) else history


def _by_outcome(history: History, outcomes: Outcomes) -> History:
    """One row for all the classes of an outcome."""
    probabilities = np.full((len(outcomes.sizes), outcomes.sizes.max()), -np.inf)
    is_class = np.arange(probabilities.shape[1]) < outcomes.sizes[:, None]
    probabilities[is_class] = history.forecasts[outcomes.order]
    firsts: dict[str, Any] = {
        name: getattr(history, name)[outcomes.firsts]
        for name in ("steps", "ranks", "series", "forecasts", "experts", "weights")
    }
    return replace(
        history,
        outcomes=outcomes.batch.scored_outcomes,
        paid=history.paid._replace(rows=outcomes.of_row[history.paid.rows]),
        offsets=None,
        probabilities=probabilities,
        **firsts,
    )
