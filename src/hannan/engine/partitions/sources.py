"""Whether a table is worked on in partitions, and if so how it is read a slice at a time."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from hannan.arrays import Ints
from hannan.engine.inputs import Inputs
from hannan.engine.opening import as_names, notation_of
from hannan.engine.partitions import memory_limits
from hannan.engine.partitions.plan import with_rows
from hannan.engine.partitions.reading import Reading, SliceSurvey, probe
from hannan.engine.partitions.workers import Dask, Threads, Workers
from hannan.engine.request import MOST_POOLED_UNASKED, NOT_POOLED, Request
from hannan.engine.visiting import Keeping
from hannan.errors import InputError, require, require_count
from hannan.state.job import Job
from hannan.tables.formats.parquet import Parquet, Places, open_parquet
from hannan.tables.layouts.hub.config import is_hub
from hannan.tables.notation import Notation
from hannan.tables.table import as_it_is
from hannan.tasks.task import Task
from hannan.tasks.weighing import Weighing

MOST_PARTITIONS = 4096
CELLS_TO_A_PARTITION = 1 << 23
_PARTITIONS_FOR_A_CLUSTER = 16


@dataclass(frozen=True)
class Scale:
    """Where the work is done, and in how many partitions."""

    parts: int | None
    scheduler: Any  # an address, or a `distributed.Client`
    scratch: str | PathLike[str] | None

    def __post_init__(self) -> None:
        if self.parts is not None:
            require_count("--parts", self.parts)
            require(
                self.parts <= MOST_PARTITIONS, "--parts", self.parts, f"at most {MOST_PARTITIONS:,}"
            )


class Sample(NamedTuple):
    """What the first rows that were read say of them all."""

    task: Task
    names: Sequence[Hashable]
    settings: dict[str, Any]  # if there is a state
    state_bytes: int  # of one series
    pools_unasked: bool = False  # as the layout offers, where no job has begun


@dataclass(frozen=True)
class Source:
    reading: Reading
    sample: Sample
    slices: Sequence[Any]  # Parquet slices, Polars frames or Dask's delayed partitions
    bounds: Ints  # slice j has the rows bounds[j]:bounds[j + 1]
    readers: Workers  # those who can read the slices
    series: int = 0  # if they have been counted
    partitions: int = 1
    like_input: Callable[[pl.DataFrame], Any] = as_it_is
    dask_frame: Any = None


def source_of(
    request: Request, data: Any, scale: Scale, keeping: Keeping | None
) -> Source | Inputs:
    """The whole table's inputs, if it is best taken in one step."""
    job = keeping.job if keeping else None
    is_dask = hasattr(type(data), "npartitions")
    workers = Dask(scale.scheduler) if scale.scheduler or is_dask else Threads()
    saved = len(keeping.file.partitions) if keeping else 1
    must = isinstance(workers, Dask) or max(saved, scale.parts or 1) > 1
    if must and request.has_loose_columns:
        raise InputError(
            "to work in parts, the table must hold its outcomes and any forecasts to audit: "
            "name their columns"
        )
    may = must or not (scale.parts == 1 or request.has_loose_columns)

    if is_dask and request.sums:
        raise InputError("sums are checked against the whole table; give a frame or a file")
    parquet = _parquet_at(data, request) if may and not request.sums else None
    large = parquet and parquet.rows * parquet.whole.empty.width > memory_limits.CELLS_IN_MEMORY
    if is_dask:
        source = _surveyed(_from_dask(data, request, workers, job), job)
    elif parquet and parquet.rows and (must or large):
        source = _surveyed(_from_parquet(parquet, request, workers, job), job)
    else:
        inputs = request.read(data, job)
        sample = _sample(inputs, job)
        state_bytes = sample.state_bytes * inputs.batch.series_count if job else 0
        if not (must or (may and state_bytes > memory_limits.STATE_BYTES_TO_A_PARTITION)):
            return inputs
        source = _from_memory(inputs, sample, request)

    cells = int(source.bounds[-1]) * len(source.reading.columns)
    if source.sample.pools_unasked and _too_many_to_pool(source):
        return _apart(request, source.reading.request.pool, data, scale, keeping)
    if not source.reading.partition_keys:  # one series or pool
        in_chunks = isinstance(source.sample.task, Weighing) and not memory_limits.fits_in_memory(
            cells
        )
        return source if must or in_chunks else request.read(data, job)
    state_bytes = source.sample.state_bytes * source.series
    needed = max(
        cells / CELLS_TO_A_PARTITION, state_bytes / memory_limits.STATE_BYTES_TO_A_PARTITION
    )
    least = _PARTITIONS_FOR_A_CLUSTER if isinstance(workers, Dask) else 1
    wanted = scale.parts or max(int(np.ceil(needed)), least)
    if wanted > MOST_PARTITIONS:
        limit = MOST_PARTITIONS * CELLS_TO_A_PARTITION
        raise InputError(f"{source.reading.source} is past the limit of {limit:,} cells")
    return replace(source, partitions=max(1 << (int(wanted) - 1).bit_length(), saved))


def _too_many_to_pool(source: Source) -> bool:
    return (source.series or _series_in(_surveys(source))) > MOST_POOLED_UNASKED


def _apart(
    request: Request, keys: Sequence[str], data: Any, scale: Scale, keeping: Keeping | None
) -> Source | Inputs:
    """Without the pool that the layout offers, which the first slice was too small to rule out."""
    by = [*as_names(request.options.get("by")), *keys]
    source = source_of(replace(request, options=request.options | {"by": by}), data, scale, keeping)
    if isinstance(source, Inputs):
        return source
    return replace(
        source, reading=replace(source.reading, notes=[*source.reading.notes, NOT_POOLED])
    )


def _sample(inputs: Inputs, job: Job | None) -> Sample:
    if job is None or inputs.panel is None:
        return Sample(inputs.task, inputs.batch.names, {}, 0)
    return Sample(
        inputs.task, inputs.batch.names, inputs.settings(), memory_limits.state_bytes(inputs, job)
    )


def _probe(reading: Reading, job: Job | None, piece: Any, first: int = 0) -> tuple[Reading, Sample]:
    settled, inputs = probe(reading, job, piece, first)
    unasked = bool(inputs.pool) and not reading.request.pool and not (job and job.settings)
    return settled, _sample(inputs, job)._replace(pools_unasked=unasked)


def _surveys(source: Source) -> list[SliceSurvey]:
    slices = [source.slices[j] for j in with_rows(source.bounds)]
    return list(source.readers.map(source.reading.survey, slices))


def _series_in(surveys: Sequence[SliceSurvey]) -> int:
    return len(np.unique(np.concatenate([each.series for each in surveys])))


def _surveyed(source: Source, job: Job | None) -> Source:
    """Look through every slice, if the first has left something open."""
    reading, sample = source.reading, source.sample
    if not (job or reading.undecided or reading.request.needs_labels):
        return source
    surveys = _surveys(source)
    reading, series = reading.surveyed(surveys), _series_in(surveys)
    task = reading.request.with_its_labels(sample.task)
    names = [name for name in sample.names if name not in reading.skipped]
    settings = sample.settings and sample.settings | task.settings() | {
        "quantile": sample.settings["quantile"]
    }
    return replace(
        source,
        reading=reading,
        series=series,
        sample=sample._replace(task=task, names=names, settings=settings),
    )


def _parquet_at(data: Any, request: Request) -> Parquet | None:
    """The table, if it is Parquet and each of its rows can be understood alone."""
    if not isinstance(data, str | PathLike) or _is_long(request) or is_hub(path := Path(data)):
        return None
    is_parquet = path.is_dir() or (path.suffix.lower() == ".parquet" and path.is_file())
    return open_parquet(path) if is_parquet else None


def _is_long(request: Request) -> bool:
    return bool(request.options.get("model") or request.options.get("value"))


def _from_parquet(parquet: Parquet, request: Request, workers: Workers, job: Job | None) -> Source:
    bounds = _even_bounds(parquet.rows, parquet.whole.empty.width)
    slices, notation = parquet.slices(bounds), Notation(**notation_of(request.options))
    reading = Reading(parquet.source, notation, parquet.place, request, parquet.folder_keys)
    ((reading, sample),) = workers.map(partial(_probe, reading, job), slices[:1])
    return Source(reading, sample, slices, bounds, workers)


def _from_dask(frame: Any, request: Request, workers: Workers, job: Job | None) -> Source:
    if _is_long(request):
        raise InputError("a Dask frame needs a column for each model; pivot the long table first")
    slices = frame.to_delayed(optimize_graph=False)  # optimising would merge partitions
    lengths = np.array(list(workers.map(len, slices)))
    if not lengths.any():
        raise InputError("the table has no rows")
    bounds = np.append(0, lengths.cumsum())
    place = Places(bounds, [f"partition {j}, " for j in range(len(slices))], 0)
    reading = Reading("the table", Notation(**notation_of(request.options)), place, request)
    first = int(lengths.argmax())
    ((reading, sample),) = workers.map(
        partial(_probe, reading, job, first=bounds[first]), [slices[first]]
    )
    return Source(reading, sample, slices, bounds, workers, dask_frame=frame)


def _from_memory(inputs: Inputs, sample: Sample, request: Request) -> Source:
    """Text has been read once, so every partition sees the same types."""
    table, panel = inputs.table, inputs.panel
    if table is None or panel is None:
        raise InputError("arrays are one series, which cannot be worked on in parts")
    reading = Reading(table.source, table.notation, Places(np.zeros(1, int), [""], 0), request)
    reading, columns = reading.settled(inputs)
    reading = replace(reading, request=reading.request.with_labels([]), hints=[], undecided=[])
    cells = pl.DataFrame(columns).with_columns(panel.written_times(table))
    bounds = _even_bounds(len(cells), cells.width)
    slices = [cells[start:stop] for start, stop in pairwise(bounds)]
    series = inputs.batch.series_count
    return Source(reading, sample, slices, bounds, Threads(), series, like_input=table.like_input)


def _even_bounds(rows: int, width: int) -> Ints:
    return np.append(np.arange(0, rows, max(CELLS_TO_A_PARTITION // width, 1)), rows)
