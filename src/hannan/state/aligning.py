"""A table and a state on common ground: one list of columns, of series and of ids, one clock."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from hannan.arrays import Ints
from hannan.errors import InputError
from hannan.regret.evidence import MEANWHILE
from hannan.state.forgotten import Forgotten
from hannan.state.journal import NO_EDITS, Journal
from hannan.state.keys import unite_keys, unite_names
from hannan.state.snapshot import Snapshot
from hannan.state.state import State, widened
from hannan.tables import Panel
from hannan.tables.times import NEVER, on_finer_scale
from hannan.tasks.batch import Batch
from hannan.tasks.task import Resumable


def empty_state(task: Resumable, settings: dict[str, Any], panel: Panel, batch: Batch) -> State:
    """What a job's first run starts from: the table's series, with no past."""
    issued, cached = task.sizes
    rows = _as_journal(batch, 0, issued).take(np.arange(0))
    nothing = Snapshot({}, np.empty(0, np.int8), np.empty((0, 1 + cached + MEANWHILE)))
    return State(
        settings=settings,
        names=[],
        clock=panel.clock,
        is_dated=batch.timing.known_at is not None,
        series_keys=panel.series_keys,
        id_keys=None,
        journal=rows._replace(inputs=np.empty((0, 0))),
        checkpoint=nothing,
        head=nothing,
        forgotten=Forgotten.nothing(batch.series_count),
    )


def align(
    task: Resumable, state: State, names: Sequence[str], panel: Panel, batch: Batch, run: int
) -> tuple[State, Journal]:
    """The state with room for the table, and the table's rows in the state's terms.

    `names` are those of the whole job, the table's among them.
    """
    names = unite_names(state.names, names)[0]
    state, series = _with_series(task, state.with_names(names, task), panel)
    id_keys, old_ids, ids = unite_keys(state.id_keys, panel.id_keys)
    kept = state.journal._replace(rank=old_ids[state.journal.rank])
    rows = _as_journal(batch, run, task.sizes[0])
    inputs = widened(rows.inputs, unite_names(names, batch.names)[1], names, task)
    rows = rows._replace(series=series[rows.series], rank=ids[rows.rank], inputs=inputs)
    for clock in state.clock, panel.clock:
        new, old = _on_clock(rows, panel.clock, clock), _on_clock(kept, state.clock, clock)
        if new is not None and old is not None:
            if clock != state.clock:  # old edits hold times on the old scale
                state = replace(state, edits=NO_EDITS, settled_run=state.run)
            return replace(state, clock=clock, id_keys=id_keys, journal=old), new
    raise InputError(f"--time holds {panel.clock} in this table, but {state.clock} in the state")


def digest_of(panel: Panel, batch: Batch) -> str:
    """The same for tables with the same content, in any order of rows and columns."""
    rows = _as_journal(batch, 0, 0)
    order, columns = np.lexsort((rows.rank, rows.time, rows.series)), np.argsort(panel.experts)
    frames = [frame for frame in (panel.series_keys, panel.id_keys) if frame is not None]
    keys = [frame.cast({pl.Duration: pl.Int64}).write_csv() for frame in frames]
    digest = hashlib.sha256(repr([sorted(panel.experts), keys, panel.clock]).encode())
    for column in rows.series, rows.time, rows.rank, rows.known_at, rows.outcome:
        digest.update(column[order].tobytes())
    digest.update(b"" if batch.stated_errors is None else rows.stated_error[order].tobytes())
    digest.update(rows.inputs[order][:, columns].tobytes())
    if panel.roles.context or batch.row_weights is not None:
        digest.update(rows.context[order].tobytes())
    return digest.hexdigest()


def _with_series(task: Resumable, state: State, panel: Panel) -> tuple[State, Ints]:
    """The state with the table's new series, and where each of the table's is."""
    keys, old, given = unite_keys(state.series_keys, panel.series_keys)
    count = 1 if keys is None else keys.height
    if np.array_equal(old, np.arange(count)):
        return replace(state, series_keys=keys), given
    forgotten = Forgotten.nothing(count)
    forgotten.count[old], forgotten.checksum[old] = state.forgotten
    journal = state.journal._replace(series=old[state.journal.series])
    larger = replace(state, series_keys=keys, journal=journal, forgotten=forgotten)
    return larger.refitted(task, old, state.pools), given


def _as_journal(batch: Batch, run: int, issued: int) -> Journal:
    timing, rows = batch.timing, len(batch)
    if timing.time is None:
        raise InputError(
            "--state needs --time, by which it pairs outcomes with their forecasts and learns "
            "nothing twice; a column of round numbers will do"
        )
    outcomes = batch.outcomes
    if outcomes is None:  # a row of losses is complete as soon as it has any
        outcomes = np.where(np.isnan(batch.inputs).all(axis=1), np.nan, 0.0)
    return Journal(
        series=batch.series,
        time=timing.time,
        rank=np.zeros(rows, np.int64) if timing.rank is None else timing.rank,
        run=np.full(rows, run),
        known_at=np.full(rows, NEVER) if timing.known_at is None else timing.known_at,
        outcome=outcomes,
        stated_error=np.full(rows, np.nan) if batch.stated_errors is None else batch.stated_errors,
        issued=np.full((rows, issued), np.nan),
        context=batch.side_columns,
        inputs=batch.inputs,
    )


def _on_clock(rows: Journal, clock: str, finer: str) -> Journal | None:
    time, known_at = (on_finer_scale(ticks, clock, finer) for ticks in (rows.time, rows.known_at))
    return None if time is None or known_at is None else rows._replace(time=time, known_at=known_at)
