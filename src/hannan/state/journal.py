"""The rows that a state remembers, and the changes to them that can be taken back."""

from typing import Any, NamedTuple

import numpy as np
import polars as pl

from hannan.arrays import Flags, Floats, Ints
from hannan.protocol.ordering import order_by
from hannan.tables.times import NEVER

_OUTCOME_CELL = 1  # among `Journal.cells`


class Journal(NamedTuple):
    """Arrays with one entry to a row. A row keeps its place until it is dropped."""

    series: Ints
    time: Ints
    rank: Ints  # of the row's id
    run: Ints  # the one that brought it
    known_at: Ints
    outcome: Floats
    stated_error: Floats  # what the experts' own intervals expect; NaN for nothing
    issued: Floats  # what was handed over, which is what is scored; NaN if nothing was
    context: Floats
    inputs: Floats

    def take(self, rows: Any) -> Journal:
        return Journal(*(column[rows] for column in self))

    def followed_by(self, others: Journal) -> Journal:
        return Journal._make(map(np.concatenate, zip(self, others, strict=True)))

    @property
    def is_issued(self) -> Flags:
        return ~np.isnan(self.issued[:, 0])

    @property
    def has_inputs(self) -> Flags:
        return np.logical_not(np.isnan(self.inputs).all(axis=1))

    @property
    def has_outcome(self) -> Flags:
        return ~np.isnan(self.outcome)

    def latest(self, rows: Flags, pools: Ints) -> Ints:
        """For each series, the latest time of these rows in its pool."""
        times = np.full(len(pools), -NEVER)
        np.maximum.at(times, pools[self.series[rows]], self.time[rows])
        return times[pools]

    def window_start(self, present: Ints, pools: Ints, rounds: int) -> Ints:
        """For each series, the time that is so many rounds back from its pool's latest outcome."""
        told = self.latest(self.has_outcome & (self.time <= present[self.series]), pools)
        rows = self.time <= told[self.series]
        starts = np.full(len(pools), -NEVER)
        if rows.any():
            pool, time = pools[self.series[rows]], self.time[rows]
            order = order_by(pool, time)
            pool, time = pool[order], time[order]
            opens = np.append(True, (pool[1:] != pool[:-1]) | (time[1:] != time[:-1]))
            counts = np.bincount(pool[opens], minlength=len(pools))
            starts[counts >= rounds] = time[opens][counts.cumsum()[counts >= rounds] - rounds]
        return starts[pools]

    def places_of(self, rows: Journal) -> Ints:
        """Where each of those rows is, by series, time and id; -1 if it is not here."""
        near = np.flatnonzero(self.time >= rows.time.min())  # most tables bring only recent rows
        if not len(near):
            return np.full(len(rows.time), -1)
        theirs = pl.DataFrame({"series": rows.series, "time": rows.time, "rank": rows.rank})
        ours = pl.DataFrame({name: getattr(self, name)[near] for name in theirs.columns})
        found = theirs.join(
            ours.with_columns(place=near), on=theirs.columns, how="left", maintain_order="left"
        )
        return found["place"].fill_null(-1).to_numpy(writable=True)

    def cells(self, rows: Any) -> Ints:
        """The bits of all that can change in these rows."""
        changing = self.outcome, self.stated_error, self.issued, self.context, self.inputs
        numbers = (each[rows].view(np.int64) for each in changing)
        return np.column_stack([self.known_at[rows], *numbers])

    def with_cells(self, cells: Ints) -> Journal:
        ends = np.cumsum([2, self.issued.shape[1], self.context.shape[1]])
        single, *others = np.hsplit(cells[:, 1:].view(float), ends)
        changed = cells[:, 0], single[:, 0], single[:, 1], *others
        return Journal(*self[:4], *map(np.ascontiguousarray, changed))


class Edits(NamedTuple):
    """Cells of the journal that runs have overwritten, oldest first."""

    row: Ints
    column: Ints  # among `Journal.cells`
    old: Ints
    run: Ints
    time: Ints  # the first new time in that run's table, or else the present

    def take(self, edits: Any) -> Edits:
        return Edits(*(column[edits] for column in self))

    def of_rows(self, kept: Flags) -> Edits:
        """For a journal that keeps only these rows."""
        edits = self.take(kept[self.row])
        return edits._replace(row=(kept.cumsum() - 1)[edits.row])

    def after(self, rows: Ints, old: Ints, new: Ints, run: int, time: int) -> Edits:
        """With the differences between these rows' old and new cells."""
        changed, columns = np.nonzero(old != new)
        stamps = (np.full(len(columns), stamp) for stamp in (run, time))
        more = rows[changed], columns, old[changed, columns], *stamps
        return Edits._make(map(np.concatenate, zip(self, more, strict=True)))

    def fillings(self, journal: Journal) -> tuple[Ints, Flags]:
        """The later run that brought each outcome, or 0, and the inputs that came later."""
        filled = self.take(np.isnan(self.old.view(float)))
        told = filled.take(filled.column == _OUTCOME_CELL)
        runs, late = np.zeros_like(journal.run), np.zeros(journal.inputs.shape, dtype=bool)
        runs[told.row] = told.run
        column = filled.column - (journal.cells(slice(0)).shape[1] - late.shape[1])  # they are last
        late[filled.row[column >= 0], column[column >= 0]] = True
        return runs, late

    def reverted(self, journal: Journal) -> Journal:
        cells = journal.cells(slice(None))
        _, first = np.unique(self.row * cells.shape[1] + self.column, return_index=True)
        cells[self.row[first], self.column[first]] = self.old[first]
        return journal.with_cells(cells)


NO_EDITS = Edits(*np.empty((5, 0), dtype=np.int64))
