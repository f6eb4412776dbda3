"""All that a job knows about some series: a journal of recent rows, and learners at both its ends.

The checkpoint is a window of rounds behind. The head has seen every row, and is what an ordinary
day goes on from. When the past changes, the head is made again from the checkpoint.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from hannan.arrays import Flags, Ints
from hannan.protocol.schedule import Timing
from hannan.state.forgotten import Forgotten
from hannan.state.journal import NO_EDITS, Edits, Journal
from hannan.state.settings import rooms_of
from hannan.state.snapshot import AHEAD, DONE, Snapshot
from hannan.tables.classes import classes_among
from hannan.tables.groups import across_levels, group_series
from hannan.tables.horizons import horizons_among
from hannan.tasks.batch import Batch
from hannan.tasks.context import Context
from hannan.tasks.learners import Learned, Learners
from hannan.tasks.task import Resumable


@dataclass(frozen=True, eq=False)
class State:
    settings: dict[str, Any]  # the job's
    names: list[str]  # of the experts or features
    clock: str  # the scale of the journal's times
    is_dated: bool  # whether rows say when their outcomes are known
    series_keys: pl.DataFrame | None
    id_keys: pl.DataFrame | None
    journal: Journal
    checkpoint: Snapshot
    head: Snapshot
    forgotten: Forgotten
    edits: Edits = NO_EDITS
    run: int = 0  # the latest that changed it
    settled_run: int = 0  # the latest that has reached the checkpoint, and cannot be edited away
    earlier: State | None = None  # before the latest run, if that run has reached it

    @cached_property
    def pools(self) -> Ints:
        """Each series' pool. A series on its own is a pool of one."""
        if not self.settings["pool"]:
            return np.arange(len(self.forgotten.count))
        assert self.series_keys is not None
        return group_series(self.series_keys, self.settings["pool"])

    @cached_property
    def ties(self) -> Ints:
        """A code for each series. Those that share one have one window, and are replayed as one."""
        return 0 * self.pools if self.settings.get("sums") else self.pools

    @cached_property
    def present(self) -> Ints:
        """For each series, the time of the latest forecast in its pool."""
        return self.journal.latest(self.journal.is_issued, self.pools)

    @property
    def is_waiting(self) -> Flags:
        """The rows that have been forecast, and may yet be learned from."""
        unlearned = (self.head.stages != DONE) | ~self.journal.has_outcome
        return self.journal.is_issued & unlearned & (self.checkpoint.stages != DONE)

    def reach_of(self, snapshot: Snapshot) -> Ints:
        """For each series, the latest time that its pool's learners have predicted."""
        return self.journal.latest(snapshot.stages != AHEAD, self.pools)

    def batch(self, rows: Any) -> Batch:
        journal, keys, levels, targets = self.journal.take(rows), self.series_keys, None, None
        if keys is not None and isinstance(self.settings["quantile"], str):
            levels = keys[:, -1].to_numpy()
            if np.ptp(levels) > 0 and len(journal.time):
                targets = across_levels(keys, journal.series, journal.time, journal.rank)
        known_at = journal.known_at if self.is_dated else None
        rank = None if self.id_keys is None else journal.rank
        timing = Timing(journal.series, journal.time, known_at, rank, self.settings["delay"])
        return Batch(
            self.names,
            journal.inputs,
            journal.outcome,
            timing,
            self.pools if self.settings["pool"] else None,
            levels,
            targets,
            horizons_among(self.id_keys, self.settings.get("horizon"), journal.rank),
            journal.stated_error,
            Context(journal.context, rooms_of(self.settings)),
            series_keys=keys,
            row_weights=journal.context[:, 0] if self.settings.get("weight") else None,
            known_series=len(self.pools),
            classes=classes_among(self.id_keys, self.settings.get("pmf"), journal.rank),
            has_series=bool(self.settings["by"]),
        )

    def untaught(self, task: Resumable, one: bool = False) -> Learned:
        """Its learners, or just `one` of them, as they were before their first row."""
        batch = self.batch(slice(0))
        if one:
            pools = None if batch.pools is None else np.zeros(1, np.int64)
            batch = replace(batch, pools=pools, levels=None, known_series=1)
        return task.untaught(Learners(batch))

    def of_rows(self, kept: Flags) -> State:
        if kept.all():
            return self
        return replace(
            self,
            journal=self.journal.take(kept),
            checkpoint=self.checkpoint.of_rows(kept),
            head=self.head.of_rows(kept),
            edits=self.edits.of_rows(kept),
        )

    def without_unused_ids(self) -> State:
        """This renumbers the ids, so it must wait until no table is aligned with them."""
        if self.id_keys is None:
            return self
        used = np.bincount(self.journal.rank, minlength=len(self.id_keys)) > 0
        journal = self.journal._replace(rank=(used.cumsum() - 1)[self.journal.rank])
        return replace(self, id_keys=self.id_keys.filter(used), journal=journal)

    def of_series(self, chosen: Flags) -> State | None:
        """These series alone. They must be whole pools."""
        if chosen.all() or not chosen.any():
            return self if chosen.any() else None
        assert self.series_keys is not None
        some, pools = self.of_rows(chosen[self.journal.series]), self.pools
        return replace(
            some,
            series_keys=self.series_keys.filter(chosen),
            journal=some.journal._replace(series=(chosen.cumsum() - 1)[some.journal.series]),
            checkpoint=some.checkpoint.of_series(chosen, pools),
            head=some.head.of_series(chosen, pools),
            forgotten=Forgotten(*(each[chosen] for each in self.forgotten)),
        )

    def with_names(self, names: Sequence[str], task: Resumable) -> State:
        """With columns added at the end, or without the last ones."""
        if list(names) == self.names:
            return self
        shared = min(len(names), len(self.names))
        inputs = widened(self.journal.inputs[:, :shared], range(shared), names, task)
        state = replace(self, names=list(names), journal=self.journal._replace(inputs=inputs))
        return state.refitted(task, np.arange(len(self.pools)), self.pools)

    def refitted(self, task: Resumable, series: Ints, old_pools: Ints) -> State:
        """Make room in the learners, which hold the series that are now at `series`."""
        if not self.head.learned and not self.checkpoint.learned:
            return self
        pools = self.pools[series[np.unique(old_pools, return_index=True)[1]]]
        fit = self.untaught(task), series, pools
        return replace(self, checkpoint=self.checkpoint.fitted(*fit), head=self.head.fitted(*fit))


def widened(inputs: Any, columns: Sequence[int], names: Sequence[str], task: Resumable) -> Any:
    """Inputs at their places among more columns. A row that is wholly empty stays so."""
    if list(columns) == list(range(len(names))):
        return inputs
    absent = np.array([task.when_absent(name) for name in names])
    wide = np.where(np.isnan(inputs).all(axis=1, keepdims=True), np.nan, absent)
    wide[:, list(columns)] = inputs
    return wide
