"""Columns that are nowhere near the outcome or the other experts."""

from itertools import compress

import numpy as np
import polars as pl

from hannan.arrays import Flags, Floats
from hannan.tables.screening.sample import AMPLE_ROWS, FEWEST_ROWS, Sample, column_means

_MOSTLY = 0.8  # the share of its rows in which a column must be out of reach
_FACTOR = 3  # a forecast within this factor of the outcome is near it
_USUAL_ERRORS = 2.5  # and so is one within this many of the other experts' usual errors
_DWARFED = 4
_SPELL = 32  # an honest model may be far out for this many rows


def strays(sample: Sample) -> dict[str, str]:
    """Why each such column is no forecast."""
    rows, varied = sample.present.sum(axis=0), ~_is_baseline(sample)
    judged = varied & (rows >= AMPLE_ROWS)
    doubtful = varied & (rows >= FEWEST_ROWS) & ~follows_outcome(sample)
    far = doubtful & (doubtful.any() and _share_out_of_reach(sample) >= _MOSTLY)
    near = ~far & sample.present.any(axis=0)
    if far.any() and near.any():
        far &= _share_out_of_reach(sample, sample.forecasts[:, near]) >= _MOSTLY
    # Where every column is far, it is the outcome that stands apart.
    far = (far & near.any()) | (judged & doubtful & (doubtful.any() and _is_dwarfed(sample)))
    findings = {
        "nowhere near the outcome or the other experts": far,
        "counts or labels rows": judged & _is_poor(sample) & (_counts(sample) | _labels(sample)),
        "only 0 or 1, which the outcome is not": judged & _is_flag(sample),
    }
    return {name: why for why, found in findings.items() for name in compress(sample.names, found)}


def _share_out_of_reach(sample: Sample, others: Floats | None = None) -> Floats:
    """Of each column's rows. Misses on opposite sides of one series cancel: they are noise."""
    sign = -1 if np.median(sample.outcomes) < 0 else 1
    outcomes, forecasts = sign * sample.outcomes, sign * sample.forecasts
    least, low, high, most = _ranges(sample, outcomes)
    low, high = np.where(low < high, [low, high], [least, most])  # as when nearly all are zero
    floor = np.where(low > 0, low, low - (high - low) / 2)
    ceiling = high + (high - low) / 2
    # A quantile is meant to lie to one side, and an extreme one beyond every outcome.
    leaning, beyond = sign * (sample.levels - 0.5), 3 * (most - least)
    floor = np.where(leaning < -0.2, least - beyond, floor)
    ceiling = np.where(leaning > 0.2, most + beyond, ceiling)
    anchors, doubt = [outcomes], _doubt(sample)
    if others is not None:
        anchors.append(sign * column_means(others.T))
        excused = doubt * _USUAL_ERRORS * _usual_errors(sample, others)
        floor, ceiling = np.fmin(floor, outcomes - excused), np.fmax(ceiling, outcomes + excused)
    for anchor in anchors:
        floor = np.fmin(floor, np.minimum(anchor / _FACTOR, anchor * _FACTOR))
        ceiling = np.fmax(ceiling, np.maximum(anchor / _FACTOR, anchor * _FACTOR * doubt))
    sides = (forecasts > ceiling[:, None]).astype(float) - (forecasts < floor[:, None])
    return np.asarray(np.abs(_series_sums(sample, sides)).sum(axis=0) / sample.present.sum(axis=0))


def _doubt(sample: Sample) -> float:
    """How many times further out a column must be, for want of rows."""
    return max(1, _SPELL / len(sample.outcomes)) ** 2


def _ranges(sample: Sample, outcomes: Floats) -> Floats:
    """The least, the 5% and 95% quantiles, and the most of each row's series.

    A series that never moves shows no range, and takes that of all the series.
    """
    y = pl.col("y")
    ends = y.min(), y.quantile(0.05, "lower"), y.quantile(0.95, "higher"), y.max()
    moves = (y.min() < y.max()).over("series")
    frame = pl.DataFrame({"y": outcomes, "series": sample.series})
    own = (pl.when(moves).then(end.over("series")).otherwise(end) for end in ends)
    return frame.select(end.alias(str(k)) for k, end in enumerate(own)).to_numpy().T


def _usual_errors(sample: Sample, forecasts: Floats) -> Floats:
    """In each row's series, the mean error of the middle expert."""
    errors = _series_means(sample, np.abs(forecasts - sample.outcomes[:, None]))
    middle = (~np.isnan(errors)).sum(axis=1) // 2
    return np.sort(errors, axis=1)[np.arange(len(errors)), middle]


def _series_means(sample: Sample, values: Floats) -> Floats:
    """For each cell, the mean of its column in its series."""
    counts = _series_sums(sample, 1.0 - np.isnan(values))
    place = np.unique(sample.series, return_inverse=True)[1]
    return (_series_sums(sample, np.nan_to_num(values)) / counts)[place]


def _series_sums(sample: Sample, values: Floats) -> Floats:
    return np.add.reduceat(values, np.flatnonzero(np.diff(sample.series, prepend=-1)), axis=0)


def _is_baseline(sample: Sample) -> Flags:
    """A constant: zero, or within the outcomes of all the series. Any, if they never move."""
    value, least, most = column_means(sample.forecasts), *np.quantile(sample.outcomes, [0, 1])
    plausible = (value == 0) | ((least <= value) & (value <= most))
    return np.asarray((~sample.varies & plausible) | (least == most))


def _is_dwarfed(sample: Sample) -> Flags:
    """Tiny even at its largest, as a temperature is beside solar power.

    An outcome that is often zero, or that mixes scales, has a range that takes in such a column.
    """
    outcomes, forecasts = sample.outcomes[:, None], sample.forecasts
    size = column_means(np.where(sample.present, outcomes, np.nan))
    errors = column_means(np.abs(forecasts - outcomes))
    predictable = (errors * _doubt(sample) < size / 3).mean() >= 1 / 4
    sizeable = (outcomes > 0).mean() > 1 / 3 and (outcomes < 0).mean() < 0.05
    applies = predictable and sizeable and np.median(sample.levels) >= 0.3
    # Row by row too, or one huge series would speak for all.
    tiny = (np.abs(forecasts) < outcomes / _FACTOR).sum(axis=0)
    mostly = tiny >= _MOSTLY * (sample.present & (outcomes > 0)).sum(axis=0)
    return np.asarray(applies & mostly & (np.fmax.reduce(np.abs(forecasts)) < size / _DWARFED))


def follows_outcome(sample: Sample) -> Flags:
    """Whether it moves with the outcome, and about as far, whatever its bias in each series."""
    outcomes = np.where(sample.present, sample.outcomes[:, None], np.nan)
    y, f = (values - _series_means(sample, values) for values in (outcomes, sample.forecasts))
    yy, yf, ff = column_means(y * y), column_means(y * f), column_means(f * f)
    slope, correlation = yf / yy, yf / np.sqrt(yy * ff)
    return np.asarray((slope > 0.5) & (slope < 2) & (correlation > 0.5))


def _is_poor(sample: Sample) -> Flags:
    """Clearly worse than the mean outcome."""
    outcomes = sample.outcomes[:, None]
    error = column_means(np.abs(sample.forecasts - outcomes))
    return np.asarray(error > 1.5 * np.abs(outcomes - outcomes.mean()).mean())


def _counts(sample: Sample) -> Flags:
    """Mostly steps of one, as in an index with gaps or restarts."""
    steps = sample.steps(sample.forecasts)
    by_one = np.maximum((steps == 1).sum(axis=0), (steps == -1).sum(axis=0))
    return np.asarray(by_one >= max(0.6 * len(steps), FEWEST_ROWS))


def _labels(sample: Sample) -> Flags:
    """Three or more consecutive integers, each about as often: the stores 101 to 110."""
    found = (sample.forecasts == np.floor(sample.forecasts)).all(axis=0)
    for k in np.flatnonzero(found):
        values, counts = np.unique(sample.forecasts[:, k], return_counts=True)
        found[k] = 2 <= np.ptp(values) == len(values) - 1 and counts.min() > 0.8 * counts.max()
    return np.asarray(found)


def _is_flag(sample: Sample) -> Flags:
    binary = (np.isin(sample.forecasts, (0, 1)) == sample.present).all(axis=0) & sample.varies
    alike = (sample.present & np.isin(sample.outcomes, (0, 1))[:, None]).sum(axis=0)
    unlike = alike < sample.present.sum(axis=0) / 4
    low_counts = np.median(sample.levels) < 0.3 and (sample.outcomes % 1 == 0).all()
    return np.asarray(binary & unlike & (not low_counts))
