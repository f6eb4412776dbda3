"""Run a table from a state: its rows join the remembered ones, and the learners go on."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from hannan.arrays import Floats, Ints
from hannan.monitor.watched import Arrivals, Watched
from hannan.protocol.driver import Progress
from hannan.state.aligning import align, empty_state
from hannan.state.changes import Changes
from hannan.state.forgotten import Forgotten
from hannan.state.job import Job
from hannan.state.jumps import refuse_jump
from hannan.state.merging import Merged, merge
from hannan.state.replay import Replay, rewound, without_settled_rows
from hannan.state.snapshot import DONE
from hannan.state.state import State
from hannan.tables import Panel
from hannan.tasks.batch import NO_ROWS, Batch, Outputs
from hannan.tasks.task import Resumable


@dataclass(frozen=True)
class Visit:
    """One run of a job."""

    job: Job  # as it is before the run, but with the table's new columns
    digest: str = ""  # of the table
    known_names: int = 0  # how many of the job's columns are not new
    retry: bool = False  # the run is the latest over again, from where that one started
    withdraw: bool = False
    allow_jump: bool = False


class Trail(NamedTuple):
    """The journal and the checkpoint, from which a run's forecasts can be made again."""

    state: State
    places: Ints  # of the table's rows in the journal; -1 for none


class Resumed(NamedTuple):
    state: State
    changes: Changes
    batch: Batch  # the table's rows as remembered, with the outcomes that this run may score
    outputs: Outputs
    watched: Watched
    trail: Trail


def resume(
    task: Resumable,
    batch: Batch,
    panel: Panel,
    state: State | None,
    visit: Visit,
    progress: Progress | None,
) -> Resumed:
    job, run = visit.job, visit.job.next_run
    known_series = len(state.pools) if state else 0
    state = replace(state, earlier=None) if state else empty_state(task, job.settings, panel, batch)
    state, table = align(task, state, job.names, panel, batch, run)
    is_empty = ~(table.has_inputs | table.has_outcome) & (table.time > state.present[table.series])
    table = table._replace(inputs=job.without_retired(table.inputs, state.names))

    # The window moves before the table comes in, so that all that the table does can be undone.
    present, pools = state.present, state.pools
    start = state.journal.window_start(present, state.ties, job.window)
    state = Replay(task).to_the_window(Replay(task).to_the_present(state, present), present, start)
    before, expired = without_settled_rows(state, start)
    if not visit.allow_jump:
        refuse_jump(before, table)

    merged = merge(before, table, visit.withdraw)
    state, journal = merged.state, merged.state.journal
    present = journal.latest(journal.is_issued | (merged.to_issue & journal.has_inputs), pools)
    start = journal.window_start(present, state.ties, job.window)
    replay = Replay(task, merged.to_issue, progress)
    is_long = (merged.to_issue & (journal.time < start[journal.series])).any()
    if is_long:
        state = replay.to_the_window(state, present, start)
    state = replay.to_the_present(rewound(task, state, merged.stale | is_long), present)

    too_old = Forgotten.of(table, merged.places < 0, len(pools))
    forgotten, revised = state.forgotten.check(too_old)
    changes = replace(
        _counted(before, state, merged),
        new_series=len(pools) - known_series if job.runs else 0,
        empty_rows=int(is_empty.sum()) if batch.names else 0,
        revised_outcomes=merged.changes.revised_outcomes + revised,
        revised_too_late=merged.changes.revised_too_late + revised,
    )
    state = _with_edits(replace(state, forgotten=forgotten, run=run), before, merged.places)
    shown = _for_table(batch, state, merged, replay, from_the_start=not job.runs)
    watched = Watched(
        task=task,
        batch=state.batch(slice(None)),
        issued=journal.issued,
        series_keys=state.series_keys,
        clock=state.clock,
        target=panel.target,
        new_inputs=merged.to_issue if job.runs else None,
        new_outcomes=merged.told if job.runs else None,
        retired=job.retired,
        arrivals=Arrivals(state.journal.run, *state.edits.fillings(state.journal)),
    )
    trail = Trail(replace(state, head=state.checkpoint), merged.places)
    if is_long:
        state, also_expired = without_settled_rows(replace(state, earlier=before), start)
        expired += also_expired
    return Resumed(state, replace(changes, expired=expired), *shown, watched, trail)


def _counted(before: State, after: State, merged: Merged) -> Changes:
    journal, rows = after.journal, len(before.journal.time)
    learned = (after.head.stages == DONE) & journal.has_outcome & journal.is_issued
    learned[:rows] &= (before.head.stages != DONE) | ~before.journal.has_outcome
    return replace(
        merged.changes,
        forecasts=int((merged.to_issue & journal.is_issued).sum()),
        learned=int(learned.sum()),
        waiting=int(after.is_waiting.sum()),
    )


def _with_edits(state: State, before: State, places: Ints) -> State:
    journal, count = state.journal, len(before.journal.time)
    rows, present = places[(places >= 0) & (places < count)], before.present.max()
    later = journal.time[count:][journal.time[count:] > present]
    time = later.min() if len(later) else present
    cells = before.journal.cells(rows), journal.cells(rows)
    return replace(state, edits=state.edits.after(rows, *cells, state.run, int(time)))


def _for_table(
    given: Batch, state: State, merged: Merged, replay: Replay, from_the_start: bool
) -> tuple[Batch, Outputs]:
    places, journal = merged.places, state.journal
    table_row = np.full(len(journal.time), -1)
    table_row[places[places >= 0]] = np.flatnonzero(places >= 0)

    def remembered(values: Floats) -> Floats:
        values = values[places] if len(values) else np.empty((len(places), *values.shape[1:]))
        values[places < 0] = np.nan
        return values

    def played(name: str, width: int) -> Floats:
        """Known only for the rows that this run has issued."""
        values = np.full((len(places), width), np.nan)
        for rows, outputs in replay.played:
            now, found = merged.to_issue[rows], getattr(outputs, name).reshape(len(rows), -1)
            now &= np.isnan(values[table_row[rows], 0])
            values[table_row[rows[now]]] = found[now, :width]
        return values

    issued, outcomes = (
        remembered(journal.issued),
        remembered(np.where(merged.arrived, journal.outcome, np.nan)),
    )
    revised = None if given.revised is None else np.where(np.isnan(outcomes), np.nan, given.revised)
    batch = replace(
        given,
        names=state.names,
        inputs=remembered(journal.inputs),
        outcomes=outcomes,
        revised=revised,
    )
    weights = NO_ROWS
    if replay.task.has_weights:
        weights = played("weights", len(state.names))
        weights[(places >= 0) & np.isnan(batch.inputs).all(axis=1)] = 0.0
    members = replay.task.member_count * from_the_start
    width = replay.played[0].outputs.projection.shape[1] if replay.played and from_the_start else 0
    return batch, Outputs(
        issued,
        played("predictions", 1)[:, 0] if from_the_start else issued[:, 0],
        played("caches", members) if members else NO_ROWS,
        weights,
        played("projection", width) if width else NO_ROWS,
    )
