"""The learners at one point of a journal."""

from typing import Any, NamedTuple

import numpy as np

from hannan.arrays import Flags, Floats, Ints
from hannan.regret.evidence import MEANWHILE
from hannan.tasks.learners import Learned
from hannan.tasks.task import Earlier

# A row has yet to be predicted, has been and waits to be learned from, or is done with.
AHEAD, WAITING, DONE = np.arange(3, dtype=np.int8)


class Snapshot(NamedTuple):
    learned: Learned  # with the record of the rows that are done; empty before the first row
    stages: Any  # of each row of the journal
    cached: Floats  # for each waiting row: see `waiting`

    @property
    def waiting(self) -> tuple[Floats, Floats, Floats]:
        """Those rows' predictions, their caches, and what has been recorded in the meanwhile."""
        return self.cached[:, 0], self.cached[:, 1:-MEANWHILE], self.cached[:, -MEANWHILE:]

    def earlier(self, rows: Flags | Ints | slice = slice(None)) -> Earlier:
        """What has been said of these rows, which include all that wait."""
        waits, (predictions, caches, _) = self.stages[rows] == WAITING, self.waiting
        said = Earlier(np.full(len(waits), np.inf), np.zeros((len(waits), caches.shape[1])))
        said.predictions[waits], said.caches[waits] = predictions, caches
        return said

    def of_rows(self, kept: Flags) -> Snapshot:
        return Snapshot(self.learned, self.stages[kept], self.cached[kept[self.stages == WAITING]])

    def with_rows_ahead(self, reopened: Ints, new: int) -> Snapshot:
        stages = np.append(self.stages, np.full(new, AHEAD))
        stages[reopened] = AHEAD
        waited = np.flatnonzero(self.stages == WAITING)
        return Snapshot(self.learned, stages, self.cached[stages[waited] == WAITING])

    def of_series(self, chosen: Flags, pools: Ints) -> Snapshot:
        """Its learners for these series, which are whole pools."""
        learned = {n: array[_picks(n, chosen, pools)] for n, array in self.learned.items()}
        return self._replace(learned=learned)

    def fitted(self, untaught: Learned, series: Ints, pools: Ints) -> Snapshot:
        """Among more series and other numbers of columns; ours are at `series` and `pools`."""
        learned = {}
        for name, fresh in untaught.items() if self.learned else ():
            saved, learned[name] = self.learned[name], fresh.copy()
            shared = [*map(slice, np.minimum(saved.shape, fresh.shape)[1:])]
            places = pools if name.startswith("pools/") else series
            learned[name][places, *shared] = saved[:, *shared]
        return self._replace(learned=learned)

    def taking(self, other: Snapshot, chosen: Flags, rows: Flags, pools: Ints) -> Snapshot:
        """With the other's learners for the chosen series, whose rows these are."""
        stages = np.where(rows, other.stages, self.stages)
        theirs = rows[stages == WAITING]
        cached = np.empty((len(theirs), self.cached.shape[1]))
        cached[theirs], cached[~theirs] = other.of_rows(rows).cached, self.of_rows(~rows).cached
        learned = {name: array.copy() for name, array in self.learned.items()}
        for name, array in other.of_series(chosen, pools).learned.items():
            learned[name][_picks(name, chosen, pools)] = array
        return Snapshot(learned, stages, cached)


def _picks(name: str, series: Flags, pools: Ints) -> Any:
    return np.unique(pools[series]) if name.startswith("pools/") else series
