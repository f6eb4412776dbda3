"""Putting a saved state right: taking runs back, and renaming or retiring an expert."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from hannan.engine.partitions.scratch import Scratch, using
from hannan.engine.visiting import state_of
from hannan.errors import InputError
from hannan.names import loose_name
from hannan.state import undo
from hannan.state.archive import Stored
from hannan.state.codec import packed
from hannan.state.file import Partition, StateFile, holding
from hannan.state.job import Job
from hannan.state.keys import unite_names
from hannan.state.renaming import merged, renamed
from hannan.state.settings import task_of
from hannan.state.state import State
from hannan.tables import as_table
from hannan.tables.table import listed
from hannan.tables.times import on_finer_scale, on_one_scale, read_times

Place = str | os.PathLike[str] | StateFile


def undo_state(state: Place, to: Any = None) -> int:
    """Take back the latest run, or all that came after the time `to`. Counts the runs undone."""
    with existing_state(state) as file:
        job, runs = file.job, list[int]()

        def take_back(state: State) -> State | None:
            if to is None:
                earlier = undo.before_run(state, file.job.runs[-1].number)
            else:
                earlier = undo.up_to(state, _on_clock(to, state.clock))
            runs.append(earlier.run if earlier else 0)
            return earlier

        partitions, keeper = _each_partition(file, take_back)
        while job.runs and (job is file.job if to is None else job.runs[-1].number > max(runs)):
            job = job.before_latest_run()
        undone = len(file.job.runs) - len(job.runs)
        if any(partitions):
            file.replace(job.without_retry(), partitions, keeper)
        else:
            file.replace(Job(window=job.window), [])
        return undone


def rename_expert(state: Place, old: str, new: str) -> None:
    """Carry an expert's history to its new name, even if that has already come as a newcomer."""
    with existing_state(state) as file:
        job, old = file.job, _known(file, old)
        others = [name for name in job.names if name != old]
        twin = next((name for name in others if loose_name(name) == loose_name(new)), None)

        def rename(state: State) -> State:
            if twin is not None:
                state = merged(task_of(job.settings), state, old, twin, job.run_that_brought(twin))
            return renamed(state, old, new)

        partitions, keeper = _each_partition(file, rename)
        alone = job if twin is None else job.without_name(twin)
        file.replace(alone.renaming(old, new).without_retry(), partitions, keeper)


def retire_expert(state: Place, name: str, restore: bool = False) -> None:
    """From now on the expert counts as absent, and is not missed. `restore` takes that back."""
    with existing_state(state) as file:
        job, name = file.job, _known(file, name)
        retired = [other for other in job.retired if other != name] + [name] * (not restore)
        if len(retired) == len(job.names):
            raise InputError(f"{name!r} is the last expert of {file.path}, and cannot retire")
        file.replace(replace(job, retired=retired).without_retry(), file.partitions)


@contextmanager
def existing_state(state: Place) -> Iterator[StateFile]:
    if not isinstance(state, StateFile) and not Path(state).is_file():
        raise InputError(f"cannot read {state}: there is no such file")
    with holding(state) as file:
        if not (file and file.job.runs):
            raise InputError(f"{file and file.path} holds no run")
        yield file


def _each_partition(
    file: StateFile, change: Callable[[State], State | None]
) -> tuple[list[Partition], Scratch]:
    """One at a time, so that a large state need not fit in memory."""
    scratch, partitions = Scratch(None), list[Partition]()
    for k, partition in enumerate(file.partitions):
        state = state_of(partition, file.job, file.path)
        try:
            changed = change(state) if state else None
        except InputError as problem:
            raise InputError(f"{file.path}: {problem}") from None
        if changed:
            with using(scratch.path):
                (scratch.path / str(k)).write_bytes(packed(changed))
        partitions.append(Stored(scratch.path / str(k)) if changed else None)
    return partitions, scratch


def _known(file: StateFile, name: str) -> str:
    names = file.job.names
    if (known := unite_names(names, [name])[1][0]) < len(names):
        return names[known]
    raise InputError(f"{file.path} has no expert {name!r}; it has {listed(names)}")


def _on_clock(time: Any, clock: str) -> int:
    table = as_table(pl.DataFrame({"time": [time]}))
    try:
        (ticks,), scale = on_one_scale(read_times(table, ["time"]), table.source)
    except InputError:
        raise InputError(f"--to {time} is unclear; write it like 2024-01-31 14:30") from None
    if (found := on_finer_scale(ticks, scale, clock)) is None:
        raise InputError(f"its times are {clock}, and --to {time} is not one; write it as they are")
    return int(found[0])
