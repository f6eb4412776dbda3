"""How large a table this machine can take in one step, and how large a state."""

from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil

from hannan.engine.inputs import Inputs
from hannan.protocol.schedule import Timing
from hannan.state.job import Job
from hannan.state.keys import unite_names
from hannan.tasks.batch import Batch
from hannan.tasks.learners import Learners
from hannan.tasks.task import Resumable

CELLS_IN_MEMORY = 1 << 25  # any machine is taken to have room for this many
_BYTES_TO_A_CELL = 64  # with the copies that reading, learning and the audit make
_CONTAINER_LIMITS = "/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"
_COPIES_IN_A_CHUNK = 8  # of the state, with the caches of its waiting rows
STATE_BYTES_TO_A_PARTITION = 1 << 26


def state_bytes(inputs: Inputs, job: Job) -> int:
    """About how much a series takes once its window is full: two learners, and its rows."""
    task, batch = inputs.task, inputs.batch
    assert isinstance(task, Resumable)
    names = unite_names(job.names, batch.names)[0]
    pools = None if batch.pools is None else np.zeros(1, np.int64)
    timing = Timing(rank=None if batch.timing.rank is None else batch.timing.rank[:0])
    one = Batch(names, np.empty((0, len(names))), None, timing, pools, known_series=1)
    learner = sum(array.nbytes for array in task.with_prior({}).untaught(Learners(one)).values())
    ids = 1 if batch.timing.rank is None else len(np.unique(batch.timing.rank))
    times = len(np.unique(batch.timing.time)) if batch.timing.time is not None and ids > 1 else 1
    rows_to_a_round = min(ids, max(len(batch) // (times * batch.series_count), 1))
    return 2 * learner + 8 * (len(names) + 13) * rows_to_a_round * (job.window + 2)


def bytes_in_chunks(inputs: Inputs) -> int:
    """About how much each series of a pool takes while the pool runs in chunks of time."""
    return _COPIES_IN_A_CHUNK * state_bytes(inputs, Job(window=1))


def can_hold_pool(cells: int, in_chunks: int) -> bool:
    """Whole or in chunks. With few rounds, the rows that wait can double what the whole takes."""
    return fits_in_memory(2 * cells) or in_chunks <= memory_limit()


def fits_in_memory(cells: int) -> bool:
    return cells <= CELLS_IN_MEMORY or cells * _BYTES_TO_A_CELL <= memory_limit()


def memory_limit() -> int:
    """The least of the machine's memory, its container's, and the process's."""
    limits = [psutil.virtual_memory().total]
    for file in _CONTAINER_LIMITS:
        with suppress(OSError, ValueError):
            limits.append(int(Path(file).read_text()))
    with suppress(AttributeError):  # not every system has these
        limits += [psutil.Process().rlimit(k)[0] for k in (psutil.RLIMIT_AS, psutil.RLIMIT_DATA)]
    return int(min(limit for limit in limits if limit > 0))
