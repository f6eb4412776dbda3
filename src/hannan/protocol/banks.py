"""The forecasters of many series, held so that the driver can pick one without copying."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from hannan.arrays import Floats, Ints
from hannan.compiling import Pinned, at, leaves, part, prefetch_at, stack
from hannan.protocol.schedule import Schedule
from hannan.protocol.spans import Span, spans
from hannan.reductions.pooling import Joined
from hannan.reductions.supervised import OnSparse
from hannan.threads import thread_count

_BYTES_TO_A_BANK = 1 << 23
_BANKS_TO_A_THREAD = 16
_FEWEST_STEPS = 1 << 13  # less is not worth a thread


@part
class Apart(NamedTuple):
    first: int  # the first series that it holds
    models: Any  # a stack

    def pick(self, series: int) -> Any:
        return at(self.models, series - self.first)


@part
class Together(NamedTuple):
    first: int
    own: Any  # a stack, one to a series
    pools: Any  # a stack
    pool_of: Ints

    def pick(self, series: int) -> Joined:
        place = series - self.first
        prefetch_at(self.own, place + 1)
        return Joined(at(self.own, place), at(self.pools, self.pool_of[place]))


@part
class WithFeatures(NamedTuple):
    """Models of labels, and the sparse features that the driver's rows point into."""

    bank: Pinned
    values: Floats
    columns: Any

    def pick(self, series: int) -> OnSparse:
        return OnSparse(self.bank.pick(series), self.values, self.columns)


def bank_spans(fresh: Any, pools: Ints, schedule: Schedule) -> Iterator[Span]:
    """Spans whose banks are of bounded size, and enough of them to keep every thread busy."""
    size = sum(np.asarray(leaf).nbytes for leaf in leaves(fresh)) if len(pools) > 1 else 1
    steps = max(schedule.rows // (_BANKS_TO_A_THREAD * thread_count()), _FEWEST_STEPS)
    return spans(schedule, pools, _BYTES_TO_A_BANK // size, steps)


def new_bank(fresh: Sequence[Any], picks: Ints, pools: Ints, first: int) -> Apart | Together:
    """Series `first + s` starts as `fresh[picks[s]]`, in the pool `pools[s]`."""
    if not isinstance(fresh[0], Joined):
        return Apart(first, stack(fresh, picks))
    _, leaders, pool_of = np.unique(pools, return_index=True, return_inverse=True)
    own, shared = zip(*fresh, strict=True)
    return Together(first, stack(own, picks), stack(shared, picks[leaders]), pool_of)
