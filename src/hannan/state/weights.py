"""The weights that a job's learners would give now."""

from dataclasses import replace

import numpy as np

from hannan.arrays import Floats
from hannan.protocol.ordering import order_by
from hannan.state.job import Job
from hannan.state.replay import Replay
from hannan.state.state import State
from hannan.tables.times import NEVER
from hannan.tasks.task import Resumable


def weights_now(task: Resumable, state: State, job: Job) -> Floats:
    """(series, experts): those of the next round, if each series' latest forecasts came again.

    Some rules weigh by the forecasts themselves, so there are no weights without a row.
    """
    journal, after = state.journal, state.present + 1
    rows = np.flatnonzero(journal.is_issued & journal.has_inputs)
    if not len(rows):
        return np.empty((0, len(state.names)))
    rows = rows[order_by(journal.series[rows], journal.time[rows], journal.rank[rows])]
    again = journal.take(rows[np.append(np.diff(journal.series[rows]) != 0, True)])
    count = len(again.time)
    again = again._replace(
        time=after[again.series],
        known_at=np.full(count, NEVER),
        outcome=np.full(count, np.nan),
        inputs=job.without_retired(again.inputs, state.names),
    )
    head = state.head.with_rows_ahead(np.arange(0), count)
    replay = Replay(task, np.arange(len(head.stages)) >= len(journal.time))
    replay.to_the_present(replace(state, journal=journal.followed_by(again), head=head), after)
    weights = replay.played[0].outputs.weights[-count:]
    return weights[again.has_inputs]
