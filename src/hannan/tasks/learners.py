"""The learners of a batch's series: fresh ones, or ones that go on from what they had learned."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from hannan.arrays import Floats, Ints
from hannan.compiling import saved_arrays
from hannan.protocol.banks import Together, bank_spans, new_bank
from hannan.protocol.driver import Detail, Progress, drive
from hannan.protocol.schedule import Schedule, plan_pools
from hannan.tasks.batch import Batch

# Arrays by their declared names. The first axis is the pool under "pools/", and else the series.
Learned = dict[str, Any]


@dataclass(frozen=True)
class Learners:
    batch: Batch
    learned: Learned | None = None  # what they start from; `run` puts in it what they end with
    progress: Progress | None = None

    @cached_property
    def schedule(self) -> Schedule:
        batch = self.batch
        if batch.pools is None:
            return batch.schedule
        return plan_pools(batch.schedule, batch.timing, batch.pools)

    def run(
        self,
        fresh: Sequence[Any],
        rows: Floats,
        cache_size: int,
        detail: Detail,
        name: str = "series",
        wrap: Callable[[Any], Any] = lambda bank: bank,
    ) -> Floats:
        """Predict every row. `fresh` has a learner for each quantile level."""
        data = self.schedule, rows, self.batch.outcomes, cache_size, detail, self.progress
        if self.learned is None:
            return drive(((wrap(bank), stop) for bank, stop in self._small_banks(fresh)), *data)
        bank, arrays = self._restored(fresh, name)
        spans = bank_spans(0, self._pools[self._order], self.schedule)
        predictions = drive(((wrap(bank), steps.stop) for _, steps in spans), *data)
        self.learned.update({field: array[places] for field, (array, places) in arrays.items()})
        return predictions

    def before(
        self, row: int, fresh: Sequence[Any], rows: Floats, cache_size: int, detail: Detail
    ) -> Any:
        """A row's learner as it stands just before the row's step. The batch is one pool's."""
        (bank, _), schedule = self._restored(fresh, "series"), self.schedule
        step = int(np.argmax(schedule.order == row)) if len(schedule.order) else int(row)
        drive([(bank, step)], schedule, rows, self.batch.outcomes, cache_size, detail)
        return bank.pick(schedule.series_of(row))

    def quietly(self) -> Learners:
        """The same, for a second pass that reports no progress."""
        quiet = replace(self, progress=None)
        vars(quiet)["schedule"] = self.schedule
        return quiet

    def taught(self) -> Ints:
        """The rows whose outcomes are due before some prediction, in the order they are learned."""
        return self.schedule.order[self.schedule.feedback]

    def untaught(self, fresh: Sequence[Any], name: str = "series") -> Learned:
        """The arrays of learners that have seen nothing."""
        arrays = self._arrays(self._bank(fresh, slice(0, None)), name)
        return {field: array[places] for field, (array, places) in arrays.items()}

    def _restored(self, fresh: Sequence[Any], name: str) -> tuple[Any, dict[str, tuple[Any, Any]]]:
        """One bank of all the series, which holds what has been learned, and its saved arrays."""
        bank = self._bank(fresh, slice(0, None))
        arrays = self._arrays(bank, name)
        for field, (array, places) in arrays.items():
            if self.learned and field in self.learned:
                array[places] = self.learned[field]
        return bank, arrays

    def _small_banks(self, fresh: Sequence[Any]) -> Iterator[tuple[Any, int]]:
        """Each is dropped when its series end, so that memory does not grow with their number."""
        for series, steps in bank_spans(fresh[0], self._pools[self._order], self.schedule):
            yield self._bank(fresh, series), steps.stop

    def _bank(self, fresh: Sequence[Any], span: slice) -> Any:
        series = self._order[span]
        return new_bank(fresh, self._level_numbers[series], self._pools[series], span.start)

    def _arrays(self, bank: Any, name: str) -> dict[str, tuple[Any, Any]]:
        """A whole bank's saved arrays, and where in each the series or pools are."""
        places = np.argsort(self._order) if self.batch.pools is not None else slice(None)
        pools = "pools" if name == "series" else f"pools/{name}"
        is_pooled = isinstance(bank, Together)
        stacks = {name: bank.own, pools: bank.pools} if is_pooled else {name: bank.models}
        return {
            f"{folder}/{field}": (array, slice(None) if folder == pools else places)
            for folder, stack in stacks.items()
            for field, array in saved_arrays(stack, stacked=True).items()
        }

    @cached_property
    def _pools(self) -> Ints:
        """A series on its own is a pool of one."""
        return np.arange(self.batch.series_count) if self.batch.pools is None else self.batch.pools

    @cached_property
    def _order(self) -> Ints:
        """The series as the schedule numbers them, pool by pool."""
        return np.argsort(self._pools, kind="stable")

    @cached_property
    def _level_numbers(self) -> Ints:
        if self.batch.levels is None:
            return np.zeros(self.batch.series_count, np.int64)
        return np.unique(self.batch.levels, return_inverse=True)[1]
