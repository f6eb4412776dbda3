"""Columns that are nowhere near the outcome or the other experts."""

import numpy as np
import polars as pl

from hannan.arrays import Flags, Floats
from hannan.tables.screening.sample import FEWEST_ROWS, Sample, column_means

MOST_ROWS = 0.8  # the share of its rows in which a column must be out of reach
_FACTOR = 3  # a forecast within this factor of the outcome is near it
_DWARFED = 8


def strays(sample: Sample) -> dict[str, str]:
    """Why each such column is no forecast."""
    judged = (sample.present.sum(axis=0) >= FEWEST_ROWS) & ~_is_baseline(sample)
    far = judged & (share_out_of_reach(sample) >= MOST_ROWS)
    near = ~far & sample.present.any(axis=0)
    if far.any() and near.any():
        far &= share_out_of_reach(sample, sample.forecasts[:, near]) >= MOST_ROWS
    # Where every column is far, it is the outcome that stands apart.
    far = ((far & near.any()) | (judged & _is_dwarfed(sample))) & ~_follows_outcome(sample)
    findings = {
        "nowhere near the outcome or the other experts": far,
        "counts rows": judged & _counts(sample),
        "only 0 or 1, which the outcome is not": judged & _is_flag(sample),
    }
    return {
        sample.names[k]: reason for reason, found in findings.items() for k in np.flatnonzero(found)
    }


def share_out_of_reach(sample: Sample, others: Floats | None = None) -> Floats:
    """Of each column's rows. Misses on opposite sides of one series cancel: they are noise."""
    sign = -1 if np.median(sample.outcomes) < 0 else 1
    outcomes, forecasts = sign * sample.outcomes, sign * sample.forecasts
    least, usual_least, most = _ranges(sample, outcomes)
    leaning = sign * (sample.levels - 0.5)
    # A quantile is meant to lie to one side, and an extreme one beyond every outcome.
    below, above = ((most - least) * np.where(side * leaning > 0.2, 3, 0.5) for side in (-1, 1))
    floor = np.where((usual_least > 0) & (leaning >= -0.2), usual_least, least - below)
    ceiling = most + above
    for anchor in [outcomes] if others is None else [outcomes, sign * column_means(others.T)]:
        floor = np.fmin(floor, np.minimum(anchor / _FACTOR, anchor * _FACTOR))
        ceiling = np.fmax(ceiling, np.maximum(anchor / _FACTOR, anchor * _FACTOR))
    sides = (forecasts > ceiling[:, None]).astype(float) - (forecasts < floor[:, None])
    return np.asarray(np.abs(_series_sums(sample, sides)).sum(axis=0) / sample.present.sum(axis=0))


def _ranges(sample: Sample, outcomes: Floats) -> Floats:
    """The least, the least but for outages, and the most of each row's series.

    A series that never moves shows no range, and takes that of all the series.
    """
    y = pl.col("y")
    ends = {"least": y.min(), "usual": y.quantile(0.05, "lower"), "most": y.max()}
    moves = (y.min() < y.max()).over("series")
    frame = pl.DataFrame({"y": outcomes, "series": sample.series})
    own = {n: pl.when(moves).then(end.over("series")).otherwise(end) for n, end in ends.items()}
    return frame.select(**own).to_numpy().T


def _series_sums(sample: Sample, values: Floats) -> Floats:
    return np.add.reduceat(values, np.flatnonzero(np.diff(sample.series, prepend=-1)), axis=0)


def _is_baseline(sample: Sample) -> Flags:
    """A constant: zero, or within the outcomes of all the series. Any, if they never move."""
    value, least, most = column_means(sample.forecasts), *np.quantile(sample.outcomes, [0, 1])
    plausible = (value == 0) | ((least <= value) & (value <= most))
    return np.asarray((~sample.varies & plausible) | (least == most))


def _is_dwarfed(sample: Sample) -> Flags:
    """Tiny beside an outcome that is often zero, as a temperature is beside solar power."""
    outcomes, forecasts = sample.outcomes[:, None], sample.forecasts
    size = column_means(np.where(sample.present, outcomes, np.nan))
    predictable = (column_means(np.abs(forecasts - outcomes)) < size / 2).any()
    sizeable = (outcomes > 0).mean() > 1 / 3 and (outcomes < 0).mean() < 0.05
    applies = predictable and sizeable and np.median(sample.levels) >= 0.3
    # Row by row too, or one huge series would speak for all.
    tiny = (np.abs(forecasts) < outcomes / _FACTOR).sum(axis=0)
    mostly = tiny >= MOST_ROWS * (sample.present & (outcomes > 0)).sum(axis=0)
    return np.asarray(applies & mostly & (column_means(np.abs(forecasts)) < size / _DWARFED))


def _follows_outcome(sample: Sample) -> Flags:
    """Whether it would be a fair forecast without its bias in each series."""
    outcomes = np.where(sample.present, sample.outcomes[:, None], np.nan)
    counts = np.maximum(_series_sums(sample, sample.present.astype(float)), 1)
    place = np.unique(sample.series, return_inverse=True)[1]

    def spread(values: Floats) -> Floats:
        centres = _series_sums(sample, np.nan_to_num(values)) / counts
        return column_means(np.abs(values - centres[place]))

    return spread(sample.forecasts - outcomes) < 0.6 * spread(outcomes)


def _counts(sample: Sample) -> Flags:
    """Mostly steps of one, as in an index with gaps or restarts, and worse than a constant."""
    steps, outcomes = sample.steps(sample.forecasts), sample.outcomes[:, None]
    by_one = np.maximum((steps == 1).sum(axis=0), (steps == -1).sum(axis=0))
    error = column_means(np.abs(sample.forecasts - outcomes))
    poor = error > 1.5 * np.abs(outcomes - outcomes.mean()).mean()
    return np.asarray(poor & (by_one >= max(0.6 * len(steps), FEWEST_ROWS / 2)))


def _is_flag(sample: Sample) -> Flags:
    binary = (np.isin(sample.forecasts, (0, 1)) == sample.present).all(axis=0) & sample.varies
    alike = (sample.present & np.isin(sample.outcomes, (0, 1))[:, None]).sum(axis=0)
    unlike = alike < sample.present.sum(axis=0) / 4
    return np.asarray(binary & unlike & (np.median(sample.levels) >= 0.3))
