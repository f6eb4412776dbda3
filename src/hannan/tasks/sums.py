"""Which series are totals of which, and the rows of a batch that must add up."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from hannan.arrays import Flags, Floats, Ints
from hannan.errors import InputError
from hannan.names import loose_name
from hannan.tasks.batch import Batch

_CELLS_TO_A_BLOCK = 1 << 18


@dataclass(frozen=True, eq=False)
class Sums:
    """A total is the sum of the bottom series under it, each counted once."""

    parts: Mapping[str, Sequence[str]]  # of each total; they may be totals themselves
    key: str | None = None  # the column that holds these names, once it is known
    source: str = "the sums"
    ended: Sequence[str] = ()  # series that a job's latest round was without

    @cached_property
    def names(self) -> list[str]:
        """The totals, and then the bottom series."""
        bottom = set(chain.from_iterable(self.parts.values())) - self.parts.keys()
        return [*sorted(self.parts), *sorted(bottom)]

    @cached_property
    def matrix(self) -> Any:
        """Sparse, totals by bottom series."""
        from scipy.sparse import csr_array

        count, under = len(self.parts), dict[str, set[int]]()
        under |= {name: {k} for k, name in enumerate(self.names[count:])}
        nested = {total: self.parts.keys() & parts for total, parts in self.parts.items()}
        try:
            for total in TopologicalSorter(nested).static_order():
                under[total] = set().union(*map(under.__getitem__, self.parts[total]))
        except CycleError as found:
            circle = ", which is part of ".join(map(repr, found.args[1]))
            raise InputError(f"{self.source}: a total is circular: {circle}") from None
        rows = [sorted(under[total]) for total in self.names[:count]]
        columns = np.fromiter(chain.from_iterable(rows), np.int64)
        return csr_array((np.ones(len(columns)), columns, np.cumsum([0, *map(len, rows)])))

    def places_of(self, key: pl.Series) -> Ints:
        """Where each of these series is among the names; -1 if it is in no sum."""
        places = {name: place for place, name in enumerate(self.names)}
        return np.array([places.get(name, -1) for name in names_in(key)], dtype=np.int64)

    def blocks(self, batch: Batch, chosen: Flags | None = None) -> Iterator[Block]:
        """The batch's cross-sections in time order, or those that have a `chosen` row."""
        (key,) = (k for k in batch.series_keys if loose_name(k.name) == self.key)
        others = (k.rank("dense").fill_null(0) for k in batch.series_keys.drop(key.name))
        moments = batch.timing.time, batch.timing.rank
        keys = [each for each in moments if each is not None]
        keys += [each.to_numpy()[batch.series] for each in others]
        places = self.places_of(key)[batch.series]
        rows = np.lexsort(keys[::-1])
        rows = rows[places[rows] >= 0]
        opens = np.any([np.diff(each[rows], prepend=each[rows[:1]]) != 0 for each in keys], axis=0)
        sections = opens.cumsum()
        if chosen is not None:
            kept = np.bincount(sections, chosen[rows]) > 0
            rows, sections = rows[kept[sections]], (kept.cumsum() - 1)[sections[kept[sections]]]
        width = max(_CELLS_TO_A_BLOCK // len(self.names), 4)
        for first in range(0, sections.max(initial=-1) + 1, width):
            some = slice(*sections.searchsorted([first, first + width]))
            grid = np.full((len(self.names), sections[some][-1] - first + 1), -1)
            grid[places[rows[some]], sections[some] - first] = rows[some]
            yield Block(self.matrix, grid)


class Block(NamedTuple):
    """Cross-sections: the rows that differ only in the key of the sums."""

    matrix: Any
    rows: Ints  # (names, cross-sections); -1 where a series has no row

    @property
    def totals(self) -> slice:
        return slice(self.matrix.shape[0])

    @property
    def bottom(self) -> slice:
        return slice(self.matrix.shape[0], None)

    def of(self, by_row: Any, absent: Any = np.nan) -> Any:
        return np.where(self.rows >= 0, by_row[self.rows], absent)

    def summed(self, values: Any) -> Floats:
        """Each total from its bottom series, of which one without a row counts as 0."""
        return self.matrix @ np.where(self.rows >= 0, values, 0.0)[self.bottom]

    def gaps(self, values: Floats) -> Floats:
        """Each total minus its parts; NaN if any of them has a row and no value."""
        return values[self.totals] - self.summed(values)


def names_in(key: pl.Series) -> list[str]:
    """The same for 7, 7.0 and "7"."""
    text = key.cast(pl.String).str.strip_chars().str.normalize("NFC")
    return (text.str.strip_suffix(".0") if key.dtype.is_float() else text).to_list()
