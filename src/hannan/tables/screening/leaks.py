"""Columns that give the outcome exactly, up to rounding: alone, or with one other column.

Each search proposes a few candidates cheaply, and `_agrees` then judges them row by row.
"""

from collections.abc import Callable, Collection, Iterator

import numpy as np

from hannan.arrays import Floats, Ints
from hannan.tables.screening.sample import (
    AMPLE_ROWS,
    FEWEST_ROWS,
    Sample,
    column_means,
    column_sums,
)

_MOST_PAIRS = 20_000  # past this, only the likeliest columns are tried with every other
_FEWEST_SUSPECTS = 16
_PARTNERS = 3
_PRECISION = 1e-6  # single precision, or six or seven digits
_FINE = 0.1  # rounding explains a gap only if it is this small beside what it rounds

Measure = Callable[[Floats, Floats], Floats]
# What people work out from an outcome y and a forecast f. Signs are dropped.
_RATIOS: tuple[Measure, ...] = (
    lambda y, f: (y - f) / y,
    lambda y, f: (y - f) / f,
    lambda y, f: 2 * (y - f) / (abs(y) + abs(f)),
    lambda y, f: 1 - abs((y - f) / y),
    lambda y, f: f / y,
    lambda y, f: y / f,
)
_MEASURES: tuple[tuple[Measure, int], ...] = (
    (lambda y, f: y - f, 1),
    (lambda y, f: (y - f) ** 2, 1),
    *((ratio, unit) for ratio in _RATIOS for unit in (1, 100)),
)


def leaks(sample: Sample, strays: Collection[str], known: Collection[str]) -> dict[str, str]:
    """Why each such column is no forecast. Of a pair, the new, stray or later one is named."""
    steps = sample.steps(sample.outcomes)
    if not steps.any():  # one row of each series
        steps = np.diff(sample.outcomes)
    if not steps.any():
        return {}
    search, names = _Search(sample, steps), sample.names
    copies = [*search.copies()]
    found = {names[k]: "gives the outcome exactly" for k in copies}
    for pair in search.pairs(np.setdiff1d(np.flatnonzero(sample.varies), copies)):
        partner, leak = sorted(pair, key=lambda k: (names[k] not in known, names[k] in strays, k))
        if names[partner] not in found:
            found.setdefault(names[leak], f"gives the outcome exactly, with {names[partner]!r}")
    return found


class _Search:
    def __init__(self, sample: Sample, steps: Floats) -> None:
        self.y, self.columns, self.present = sample.outcomes, sample.forecasts, sample.present
        self.rounding = _rounding(self.columns)
        # A few values are classes or small counts, and not something finer that was rounded.
        rounded = len(np.unique(self.y)) >= AMPLE_ROWS
        self.y_rounding = _rounding(self.y[:, None])[0] if rounded else 0.0
        # Far less than the error of repeating the last outcome, so that this never passes.
        self.step = float(np.median(np.abs(steps[steps != 0])))
        # Any two straight lines give each other, and so an honest trend would give a steady one.
        slope = np.median(steps)
        self.is_line = (
            abs(slope) > 0 and (np.abs(steps - slope) <= 2.5 * self.y_rounding).mean() > 0.9
        )

    def copies(self) -> Iterator[int]:
        """The outcome itself, perhaps rounded, shifted or in another unit."""
        gaps = np.abs(self.columns - self.y[:, None])
        slack = np.minimum(np.maximum(self.rounding, self.y_rounding), self.step / 4)
        same = (gaps <= slack).sum(axis=0) >= 0.9 * self.present.sum(axis=0)
        y = _centred(np.where(self.present, self.y[:, None], np.nan))
        alike = _unexplained(y, _centred(self.columns)) < self.step / 4
        for k in map(int, np.flatnonzero(same | alike)):
            if _agrees(self.y, gaps[:, k], slack[k]) or self._gives_outcome([k]):
                yield k

    def pairs(self, among: Ints) -> Iterator[tuple[int, int]]:
        among = among[self.present[:, among].sum(axis=0) >= FEWEST_ROWS]
        # An error is a very poor forecast or, if outcomes lie about zero, a very good one.
        ranked = among[np.argsort(column_means(np.abs(self.columns - self.y[:, None]))[among])]
        half = max(_MOST_PAIRS // len(self.rounding), _FEWEST_SUSPECTS) // 2
        fitted = set[frozenset[int]]()
        for k in map(int, np.union1d(ranked[:half], ranked[-half:])):
            others = among[among != k]
            rows = np.flatnonzero(self.present[:, k] & (self.y != 0))
            rows = rows[:: max(len(rows) // AMPLE_ROWS, 1)]
            glimpse = self.columns[np.ix_(rows, others)]
            for j in others[self._may_be_measured(k, rows, glimpse)][:_PARTNERS]:
                if any(self._is_measure(k, j, *measure) for measure in _MEASURES):
                    yield k, int(j)
            for j in others[self._may_complete(k, rows, glimpse)][:_PARTNERS]:
                if (pair := frozenset([k, j])) not in fitted and self._gives_outcome([k, j]):
                    yield k, int(j)
                fitted.add(pair)

    def _may_be_measured(self, k: int, rows: Ints, glimpse: Floats) -> Ints:
        """The columns of which column `k` is about some measure of error, best first."""
        y, own = self.y[rows, None], np.abs(self.columns[rows, k, None])
        slack = _FINE * np.abs(_centred(own)).sum() / len(rows)
        sizes = {measure: np.abs(measure(y, glimpse)) for measure in dict(_MEASURES)}
        measured = np.array([sizes[measure] * unit for measure, unit in _MEASURES])
        hits = (np.abs(measured - own) <= slack).sum(axis=1).max(axis=0)
        close = np.flatnonzero(hits >= np.maximum(0.75 * (~np.isnan(glimpse)).sum(axis=0), 4))
        return close[np.argsort(-hits[close])]

    def _is_measure(self, k: int, j: int, measure: Measure, unit: int) -> bool:
        y, forecast = self.y, self.columns[:, j]
        exact = unit * np.abs(measure(y, forecast))
        exact[np.isinf(exact)] = np.nan
        of_y, of_own, of_forecast = (
            _by_row(self.y_rounding, y),
            _by_row(self.rounding[k], self.columns[:, k]),
            _by_row(self.rounding[j], forecast),
        )
        slack = of_own + sum(
            np.abs(unit * np.abs(measure(*moved)) - exact)
            for moved in ((y + of_y, forecast), (y, forecast + of_forecast))
        )
        slack = np.fmin(slack, 2 * _FINE * column_means(np.abs(_centred(exact))))
        own = np.abs(self.columns[:, k])
        gaps = np.abs(exact - own)
        # It must be the outcome that makes them agree, and not that the two columns are alike.
        blind = np.abs(unit * np.abs(measure(np.roll(y, len(y) // 3), forecast)) - own)
        varied = len(np.unique(own[gaps <= slack])) > 2
        return varied and _agrees(y, gaps, slack) and not _agrees(y, blind, slack)

    def _may_complete(self, k: int, rows: Ints, glimpse: Floats) -> Ints:
        """The columns that leave little of the outcome unexplained beside `k`, best first."""
        absent = 0 * glimpse
        own, y = (_centred(v[rows, None] + absent) for v in (self.columns[:, k], self.y))
        left = _unexplained(_residual(y, own), _residual(_centred(glimpse), own))
        close = np.flatnonzero((left < _FINE * self.step) & ((absent == 0).sum(axis=0) > 4))
        return close[np.argsort(left[close])]

    def _gives_outcome(self, which: list[int]) -> bool:
        """Whether the outcome is a linear function of these columns."""
        rows = self.present[:, which].all(axis=1)
        if self.is_line or rows.sum() < FEWEST_ROWS:
            return False
        y, columns = _centred(self.y[rows]), _centred(self.columns.T[which].compress(rows, 1).T)
        slopes = np.linalg.lstsq(columns, y)[0]
        slack = 1.5 * (self.y_rounding + np.abs(slopes) @ self.rounding[which])
        fine = _FINE if rows.sum() >= AMPLE_ROWS else _FINE**2  # a few rows are easily fitted
        return _agrees(self.y[rows], np.abs(y - columns @ slopes), min(slack, fine * self.step))


def _agrees(outcomes: Floats, gaps: Floats, slack: Floats | float) -> bool:
    """Whether nine in ten of the outcome's values are met wherever they occur.

    Counting rows would not do: an honest forecast meets an outcome that is mostly zero, or that
    seldom changes, in most of them.
    """
    missed = np.unique(outcomes.compress(gaps > slack))
    if len(missed) > len(outcomes) / 10:
        return False
    values, counts = np.unique(outcomes[~np.isnan(gaps)], return_counts=True)
    telling = counts.sum() - counts.max(initial=0) + 1
    enough = telling >= AMPLE_ROWS or len(values) >= FEWEST_ROWS
    return bool(enough and len(missed) <= len(values) / 10)


def _rounding(columns: Floats) -> Floats:
    """The most that writing each column down can have changed it, judged by its digits."""
    size = np.fmax.reduce(np.abs(columns), initial=0)
    rounding, undecided = np.zeros(len(size)), np.arange(len(size))
    for unit in 10.0 ** np.arange(3, -7, -1):
        units = columns[:, undecided] / unit
        whole = ~(np.abs(units - np.rint(units)) > 2e-7 * np.abs(units)).any(axis=0)
        rounding[undecided[whole]], undecided = unit / 2, undecided[~whole]
    return np.asarray(rounding + _PRECISION * size)


def _by_row(rounding: float, values: Floats) -> Floats:
    """A column's rounding is that of its largest value. A small series beside it has less."""
    sizes = np.abs(values)
    return np.maximum(rounding - _PRECISION * (np.fmax.reduce(sizes, initial=0) - sizes), 0)


def _centred(values: Floats) -> Floats:
    return values - column_means(values)


def _residual(y: Floats, x: Floats) -> Floats:
    """Column by column, what a multiple of `x` leaves of `y`."""
    slopes = column_sums(x * y) / column_sums(x * x)
    return y - x * np.where(np.isnan(slopes), 0, slopes)


def _unexplained(y: Floats, x: Floats) -> Floats:
    return column_means(np.abs(_residual(y, x)))
