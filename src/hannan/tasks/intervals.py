"""Intervals around a batch's forecasts: what their trackers are shown, and their columns' names."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from hannan.arrays import Floats, Ints, read_only
from hannan.learners import conformal
from hannan.learners.coverage import coverage
from hannan.losses.forecast import ForecastLoss, admit_forecasts
from hannan.reductions.pooling import Joined
from hannan.tasks.batch import Batch


def interval_columns(levels: Sequence[float], as_nixtla: bool = False) -> list[str]:
    """Each level's lower and upper end. Several levels are always named as Nixtla names them.

    >>> interval_columns([0.8]), interval_columns([0.975], as_nixtla=True)
    (['lower', 'upper'], ['forecast-lo-97.5', 'forecast-hi-97.5'])
    """
    if len(levels) == 1 and not as_nixtla:
        return ["lower", "upper"]
    return [f"forecast-{end}-{100 * level:.15g}" for level in levels for end in ("lo", "hi")]


def tracker_for(levels: Sequence[float], loss: ForecastLoss, batch: Batch) -> Any:
    by_horizon, is_pooled = batch.timing.rank is not None, batch.pools is not None
    tracker = conformal.interval_tracker(levels, loss, by_horizon, is_pooled)
    return Joined(tracker, coverage(len(levels), by_horizon)) if is_pooled else tracker


def tracker_rows(forecasts: Floats, loss: ForecastLoss, batch: Batch) -> Floats:
    stated = batch.stated_errors
    suggested = np.full(len(batch), np.nan) if stated is None else stated.copy()
    experts = read_only(admit_forecasts(loss, batch.inputs))
    conformal.suggest_errors(read_only(forecasts), experts, np.empty(experts.shape[1]), suggested)
    return np.column_stack([forecasts, suggested, _horizons(forecasts, batch)])


def _horizons(forecasts: Floats, batch: Batch) -> Ints:
    """Those that the table gives, or else each forecast's place in its round, from 1."""
    if batch.horizons is not None:
        return batch.horizons
    horizons = np.ones(len(batch), np.int64)
    if batch.timing.rank is not None and batch.timing.time is not None:
        order = batch.schedule.order
        rows = order[~np.isnan(forecasts[order])]
        series, time, places = batch.series[rows], batch.timing.time[rows], np.arange(len(rows))
        opens = (series != np.roll(series, 1)) | (time != np.roll(time, 1))
        horizons[rows] += places - np.maximum.accumulate(places * opens)
    return horizons
