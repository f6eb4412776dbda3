"""What a worker does. Each function writes its files in one step, so it is safe to repeat."""

import pickle
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from hannan.engine.partitions.chunks import chunks_of
from hannan.engine.partitions.memory_limits import fits_in_memory
from hannan.engine.partitions.plan import Ahead, Done, Plan, Shuffled
from hannan.engine.partitions.reading import cells_of
from hannan.engine.partitions.scratch import using
from hannan.engine.results import Column, Layout
from hannan.engine.step import InMemory, step
from hannan.engine.visiting import starting_state
from hannan.errors import InputError
from hannan.monitor.health import Health
from hannan.names import loose_name
from hannan.report.overview import Overview, all_overviews
from hannan.state.archive import Stored
from hannan.state.codec import packed
from hannan.state.job import Job
from hannan.state.lifetime import idle_findings, lifetime_findings
from hannan.state.resume import Visit
from hannan.state.state import State
from hannan.tables.formats.writers import write_joined
from hannan.tables.shuffle import partition_of, read_shuffled, replacing, write_shuffled
from hannan.tables.table import ROW, is_text
from hannan.tasks.task import Wanted
from hannan.tasks.weighing import Weighing

_WATCHED_ROUNDS = 100_000  # of a run in chunks, whose memory may not grow with its rounds


def stored_name(column: Column, names: Sequence[Any]) -> str:
    """A result's name on disk, which no key can have."""
    return f"\0weight of {names[column]}" if isinstance(column, int) else f"\0{column}"


def shuffle(plan: Plan, stateful: bool, numbered: tuple[int, Any]) -> Shuffled:
    (number, piece), reading = numbered, plan.reading
    rows = np.arange(*plan.bounds[number : number + 2])
    cells = cells_of(piece)[0][reading.columns]
    if len(cells) != len(rows):
        raise InputError(f"{reading.source} changed while it was being read")
    cells = pl.DataFrame([each.cast(pl.String) if is_text(each) else each for each in cells])
    places = partition_of(
        [cells[key] for key in reading.partition_keys], len(cells), plan.partitions
    )
    with using(plan.folder):
        numbered_cells = cells.with_columns(pl.Series(ROW, rows))
        write_shuffled(plan.file("slice", number), numbered_cells, places, plan.partitions)
        if hasattr(piece, "iloc"):  # its index and its own kinds of time go back on the results
            with replacing(plan.file("index", number)) as file:
                pickle.dump(piece.filter(reading.key_columns), file)
    hashes = cells[sorted(cells.columns)].hash_rows().to_numpy() if stateful else rows[:0]
    return Shuffled(np.bincount(places, minlength=plan.partitions), int(hashes.sum()))


def run_partition(plan: Plan, in_chunks: bool, ahead: Ahead, partition: int) -> Done:
    with using(plan.folder):
        state, done = starting_state_of(plan, partition), Done()
        if in_chunks and not fits_in_memory(plan.sizes[partition] * len(plan.reading.columns)):
            done, state = _run_chunks(plan, ahead, partition, state)
        elif (cells := read_shuffled(plan.files("slice", plan.filled), partition)) is not None:
            visit = plan.saved and plan.saved.visit
            results, state = _step(plan, ahead, (partition,), cells, visit, state)
            findings = results.findings(ahead.audit) if ahead.audit else None
            done = Done(
                results.overview,
                findings,
                results.names,
                results.has_offset,
                [str((partition,))],
                results.health() if ahead.audit and results.task.is_watched else Health(),
            )
        if plan.saved is None or state is None:
            return done
        done = done._replace(waiting=int(state.is_waiting.sum()))
        if ahead.audit and not done.results:
            done = done._replace(findings=idle_findings(state, plan.saved.job))
        if not done.results and plan.partitions == len(plan.saved.partitions):
            return done._replace(state=plan.saved.partitions[partition])
        with replacing(plan.file("state", partition)) as file:
            file.write(packed(state))
        return done._replace(state=Stored(plan.file("state", partition)))


def gather(
    results: Sequence[Path],
    names: Mapping[str, str],
    categories: Sequence[str],
    to: tuple[int, Path],
) -> None:
    """Put one slice's results back in the table's order. `names` says which, and as what."""
    number, path = to
    with using(path.parent), replacing(path) as file:
        rows = read_shuffled(results, number)
        assert rows is not None
        order, places = np.empty(len(rows), dtype=np.int64), rows[ROW].to_numpy()
        order[places - places.min()] = np.arange(len(rows))
        rows = rows.cast(dict.fromkeys(categories, pl.Categorical()))
        pl.DataFrame([rows[old].alias(new) for old, new in names.items()])[order].write_parquet(
            file
        )


def join(pieces: Sequence[Path], path: Path) -> None:
    with using(path.parent), replacing(path) as file:
        write_joined(pieces, path.suffix.lower(), file)


def step_on(
    plan: Plan,
    weights: bool,
    place: tuple[int, ...],
    cells: pl.DataFrame,
    visit: Visit | None,
    state: State | None,
) -> tuple[InMemory, State | None]:
    reading, roles, rows = plan.reading, plan.reading.roles, cells[ROW]
    if visit and not (
        plan.saved or roles.time
    ):  # chunks need a time, for which row order can stand
        roles = replace(roles, time=ROW)
    table = reading.table(cells if roles.time == ROW else cells.drop(ROW), rows.to_numpy())
    inputs = reading.request.read_rows(table, roles, visit.job if visit else None)
    if visit and not visit.job.settings:
        job = visit.job.admitting(inputs.task, inputs.settings(), inputs.batch.names, Path())  # type: ignore[arg-type]
        visit = replace(visit, job=job)
    batch = replace(inputs.batch, place=(*place, visit.job.next_run if visit else 0))
    return step(replace(inputs, batch=batch), Wanted(weights, True), visit, state)


def _step(
    plan: Plan,
    ahead: Ahead,
    place: tuple[int, ...],
    cells: pl.DataFrame,
    visit: Visit | None,
    state: State | None,
) -> tuple[InMemory, State | None]:
    """Take one step on these rows, and write their results slice by slice."""
    (results, state), rows = step_on(plan, ahead.weights, place, cells, visit, state), cells[ROW]
    columns: list[Column] = [*results.task.columns(ahead.weights)]
    columns += range(len(results.names) * (ahead.weights and results.task.has_weights))
    labels = [stored_name(column, results.names) for column in columns]
    frame = results.content(Layout(columns, keys=True, target=True, labels=labels), Path())
    slices = plan.bounds.searchsorted(rows.to_numpy(), side="right") - 1
    write_shuffled(
        plan.file("results", str(place)), frame.with_columns(rows), slices, len(plan.bounds) - 1
    )
    return results, state


def _run_chunks(
    plan: Plan, ahead: Ahead, partition: int, start: State | None
) -> tuple[Done, State | None]:
    """Run a series or pool as a daily job would be run. Its audit is the job's record."""
    visit = plan.saved.visit if plan.saved else Visit(Job(window=1), allow_jump=True)
    state, overviews, names = start, list[Overview](), list[str]()
    health, has_offset = Health(), False
    for cells in chunks_of(plan.reading, plan.files("slice", plan.filled), partition):
        place = partition, len(names)
        results, state = _step(plan, ahead, place, cells, visit, state)
        overviews, names = [*overviews, results.overview], [*names, str(place)]
        visit, has_offset = replace(visit, allow_jump=True), has_offset or results.has_offset
        if ahead.audit:
            health = (health + results.health(remembering=False)).of_latest(_WATCHED_ROUNDS)
    assert state and isinstance(results.task, Weighing)
    overview = all_overviews(overviews)
    time = None if overview.time_column == ROW else overview.time_column
    overview = replace(
        overview,
        series=len(state.pools),
        time_column=time,
        state=overview.state if plan.saved else None,
    )
    findings = lifetime_findings(results.task, state) if ahead.audit else None
    before = start or state.of_rows(np.zeros(len(state.journal.time), bool))
    state = replace(state, earlier=replace(before, earlier=None))
    return Done(overview, findings, results.names, has_offset, names, health), state


def starting_state_of(plan: Plan, partition: int) -> State | None:
    """With more partitions than before, each takes its series from the one that held them."""
    if not (plan.saved and (before := plan.saved.partitions)):
        return None
    path, job, _, visit = plan.saved
    state = starting_state(before[partition % len(before)], job, visit, path)
    if state is None or state.series_keys is None or plan.partitions == len(before):
        return state
    wanted = set(map(loose_name, plan.reading.partition_keys))
    keys = [key for key in state.series_keys if loose_name(key.name) in wanted]
    chosen = partition_of(keys, len(state.series_keys), plan.partitions) == partition
    return replace(state, earlier=None).of_series(chosen)
