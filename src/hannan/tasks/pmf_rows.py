"""A batch with a row for each class, seen outcome by outcome."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from hannan.arrays import Flags, Floats, Ints, refuse
from hannan.errors import CellError, InputError
from hannan.inference.plain import mean_and_median
from hannan.losses.pmf import LOG_SCORE, RANKED, PmfLoss, admit_pmfs
from hannan.protocol.schedule import Timing
from hannan.tasks.batch import Batch

_MOST_ROUNDING = 0.1  # however many classes there are


class Outcomes:
    """Outcomes are in order of series and time. Arrays by class are in the batch's row order."""

    def __init__(self, batch: Batch, loss: PmfLoss, order: Sequence[str] = ()) -> None:
        assert batch.classes and batch.timing.time is not None
        self._rows, self._loss, classes = batch, loss, batch.classes
        places = class_places(classes.names, order) if loss.kind == RANKED or order else None
        self._places = classes.codes if places is None else places[classes.codes]
        keys = batch.series, batch.timing.time, classes.cases
        self.order: Ints = np.lexsort([self._places, *keys[::-1]])  # the rows, by outcome
        opens = np.ones(len(batch), dtype=bool)
        opens[1:] = np.any([np.diff(key[self.order]) != 0 for key in keys], axis=0)
        self.starts: Ints = np.flatnonzero(opens)
        self.firsts: Ints = self.order[self.starts]  # a row of each outcome
        self.sizes: Ints = np.diff(self.starts, append=len(batch))
        self.of_row: Ints = np.empty(len(batch), np.int64)
        self.of_row[self.order] = opens.cumsum() - 1

    def summed(self, by_row: Floats | Flags) -> Floats:
        return np.add.reduceat(by_row[self.order], self.starts, dtype=float)

    def any(self, by_row: Flags) -> Flags:
        """For each row, whether any row of its outcome is flagged."""
        return (self.summed(by_row) > 0)[self.of_row]

    def check(self) -> None:
        """Refuse rows that are not the classes of outcomes, or numbers that are not their pmfs."""
        rows = self._rows
        assert rows.classes
        for row in np.flatnonzero(self._places < 0)[:1]:
            name = rows.classes.names[rows.classes.codes[row]]
            raise ClassError(int(row), None, f"the class {name!r} is not in --order")
        for row in self.firsts[self.sizes == 1][:1]:
            problem = "no other class has this time and keys; give each class its own row"
            raise ClassError(int(row), None, problem)
        if (known_at := rows.timing.known_at) is not None:
            for row in np.flatnonzero(known_at != known_at[self.firsts][self.of_row])[:1]:
                problem = "--known-at differs from that of the outcome's other classes"
                raise ClassError(int(row), None, problem)
        for outcomes in rows.outcomes, rows.revised:
            if outcomes is not None:
                self._check_outcomes(outcomes)
        refuse((rows.inputs < 0) | (rows.inputs > 1 + 1e-6), rows.inputs, "is not a probability")
        self._check_totals(rows.inputs)

    @cached_property
    def experts(self) -> Floats:
        return self._admitted(self._rows.inputs)

    @property
    def mean(self) -> Floats:
        """Of the experts that are present."""
        return self._plain[:, 0]

    @cached_property
    def median(self) -> Floats:
        """Each class's, scaled to add up to 1. Where all are 0, the mean stands in."""
        scaled = self._admitted(self._plain[:, 1:])[:, 0]
        return np.where(np.isnan(scaled), self.mean, scaled)

    @cached_property
    def batch(self) -> Batch:
        """A row for each outcome, which says where its classes are in `order`."""
        rows, firsts = self._rows, self.firsts
        assert rows.classes and rows.outcomes is not None
        series, time, known_at = (
            None if each is None else each[firsts]
            for each in (rows.timing.series, rows.timing.time, rows.timing.known_at)
        )
        return Batch(
            rows.names,
            np.column_stack([self.starts, self.starts + self.sizes]).astype(float),
            self._happened(rows.outcomes),
            Timing(series, time, known_at, rows.classes.cases[firsts], rows.timing.delay),
            rows.pools,
            revised=None if rows.revised is None else self._happened(rows.revised),
            known_series=rows.series_count,
        )

    @cached_property
    def term_batch(self) -> Batch:
        """The terms that the loss adds up. Each is a loss of one number, linear in the pmf."""
        return replace(
            self._rows,
            inputs=self.terms(self.experts),
            outcomes=self._targets,
            revised=None,
        )

    def terms(self, pmfs: Floats) -> Floats:
        if self._loss.kind != RANKED:
            return pmfs
        cumulative = pmfs.copy()
        for place in range(1, self.sizes.max(initial=0)):
            at = self.starts[self.sizes > place] + place
            cumulative[self.order[at]] += cumulative[self.order[at - 1]]
        return cumulative

    def losses(self, pmfs: Floats) -> Floats:
        """(outcomes, columns), for columns of pmfs."""
        terms, targets = self.terms(pmfs), self._targets[:, None]
        if self._loss.kind == LOG_SCORE:
            return self.summed(-np.log(np.where(targets == 1, terms, 1.0)))
        return self.summed((terms - targets) ** 2)

    def charges(self, forecasts: Floats, on_gradient: bool) -> Floats:
        """The experts' losses, or their heights on the loss's tangent at the forecast."""
        if not on_gradient:
            return self.losses(self.experts)
        ours, targets = self.terms(forecasts[:, None]), self._targets[:, None]
        is_log = self._loss.kind == LOG_SCORE
        slopes = -np.nan_to_num(targets) / ours if is_log else 2 * (ours - targets)
        rises = self.summed(slopes * (self.term_batch.inputs - ours))
        return self.losses(forecasts[:, None]) + rises

    @cached_property
    def _plain(self) -> Floats:
        return mean_and_median(self.experts)

    @cached_property
    def _targets(self) -> Floats:
        """Each term's outcome. Log loss has no term for a class that did not happen."""
        hit = self._rows.scored_outcomes == 1
        counts = hit if self._loss.kind == LOG_SCORE else self.any(hit)
        return np.where(counts, self.terms(hit.astype(float)), np.nan)

    def _admitted(self, pmfs: Floats) -> Floats:
        given = np.nan_to_num(pmfs)
        return admit_pmfs(self._loss, given, lambda values: self.summed(values)[self.of_row])

    def _happened(self, outcomes: Floats) -> Floats:
        """Its place among the outcome's classes."""
        hits, happened = np.flatnonzero(outcomes[self.order] == 1), np.full(len(self.sizes), np.nan)
        of_hit = self.of_row[self.order[hits]]
        happened[of_hit] = hits - self.starts[of_hit]
        return happened

    def _check_outcomes(self, outcomes: Floats) -> None:
        is_told = ~np.isnan(outcomes)
        refuse(is_told & (outcomes != 0) & (outcomes != 1), outcomes, "is neither 0 nor 1")
        hits = self.summed(outcomes == 1)[self.of_row]
        for row in np.flatnonzero(is_told & (hits != 1))[:1]:
            problem = (
                f"{hits[row]:.0f} classes of this outcome happened, and there must be one; "
                "the target is 1 for that class or is its name, spelled alike, and is empty until "
                "it is known"
            )
            raise CellError(int(row), None, problem)

    def _check_totals(self, inputs: Floats) -> None:
        """Each number may be rounded to three places, or to two if none has more."""
        given = np.nan_to_num(inputs)
        totals, is_present = self.summed(given), self.summed(~np.isnan(inputs)) > 0
        is_finer = self.summed(np.abs(given - given.round(2)) > 1e-7) > 0
        slack = np.minimum(self.sizes[:, None] * np.where(is_finer, 0.0005, 0.005), _MOST_ROUNDING)
        is_wrong = is_present & (np.abs(totals - 1) > slack + 1e-6)
        for row, k in np.argwhere(is_wrong[self.of_row] & ~np.isnan(inputs))[:1].tolist():
            outcome = self.of_row[row]
            problem = (
                f"the probabilities of this outcome's {self.sizes[outcome]} classes add up to "
                f"{totals[outcome, k]:.6g}, which is further from 1 than rounding explains; give "
                "every class, and divide odds or scores by their sum"
            )
            raise CellError(row, k, problem)


class ClassError(CellError):
    """It is about the column of classes."""


def class_places(names: Sequence[str], order: Sequence[str]) -> Ints:
    """Each class's place in the order, or -1. Numbers have an order of their own."""
    if order:
        places = {name: place for place, name in enumerate(order)}
        return np.array([places.get(name, -1) for name in names], np.int64)
    try:
        return np.argsort(np.argsort([float(name) for name in names]))
    except ValueError:
        raise InputError(
            "rps loss needs the order of the classes, unless they are numbers; "
            "give --order once for each, from the lowest to the highest"
        ) from None
