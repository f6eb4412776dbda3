"""Moving a snapshot's learners along the journal."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from hannan.arrays import Flags, Ints
from hannan.protocol.driver import Progress
from hannan.regret.evidence import MEANWHILE
from hannan.state.forgotten import Forgotten
from hannan.state.snapshot import AHEAD, DONE, WAITING, Snapshot
from hannan.state.state import State
from hannan.tables.times import NEVER
from hannan.tasks.batch import Outputs
from hannan.tasks.learners import Learners
from hannan.tasks.task import Resumable, Wanted

_WINDOWS_TO_WAIT = 10  # for an outcome that has no date, and so is never overdue


class Played(NamedTuple):
    rows: Ints  # of the journal
    outputs: Outputs


@dataclass
class Replay:
    """One run's passes over a journal. It issues the forecasts of the rows in `to_issue`."""

    task: Resumable
    to_issue: Flags | None = None
    progress: Progress | None = None

    def __post_init__(self) -> None:
        self.played: list[Played] = []

    def to_the_present(self, state: State, present: Ints) -> State:
        rows = state.journal.time <= present[state.journal.series]
        return replace(state, head=self._advanced(state, state.head, rows))

    def to_the_window(self, state: State, present: Ints, start: Ints) -> State:
        """Move the checkpoint up to the window's `start`."""
        journal, before = state.journal, state.checkpoint
        checkpoint = self._advanced(state, before, journal.time < start[journal.series])
        if state.is_dated:
            oldest = (present - _WINDOWS_TO_WAIT * (present - start.astype(float)))[journal.series]
            lost = (
                (checkpoint.stages == WAITING)
                & (journal.known_at == NEVER)
                & (journal.time < oldest)
            )
            checkpoint = checkpoint.of_rows(~lost)._replace(
                stages=np.where(lost, DONE, checkpoint.stages)
            )
        moved = checkpoint.stages != before.stages
        runs = journal.run[moved], state.edits.run[moved[state.edits.row]], [state.settled_run]
        return replace(state, checkpoint=checkpoint, settled_run=int(np.concatenate(runs).max()))

    def _advanced(self, state: State, snapshot: Snapshot, within: Flags) -> Snapshot:
        """Predict the rows `within` that are ahead, learning each outcome as it falls due."""
        journal, stages = state.journal, snapshot.stages.copy()
        ahead = within & (stages == AHEAD)
        if not ahead.any():
            return snapshot
        chosen = ahead | (stages == WAITING)
        rows = np.flatnonzero(chosen)
        batch = state.batch(slice(None) if chosen.all() else rows)
        meanwhile = np.full((len(rows), MEANWHILE), np.nan)
        meanwhile[~ahead[rows]] = snapshot.waiting[2]
        learners = Learners(batch, dict(snapshot.learned), self.progress)
        issuing = self.to_issue is not None and (self.to_issue & ahead).any()
        outputs = self.task.predict(learners, snapshot.earlier(rows), Wanted(weights=issuing))
        if self.to_issue is not None and issuing:
            now = (self.to_issue & ahead)[rows]
            journal.issued[rows[now]] = outputs.issued[now]
            self.played.append(Played(rows, outputs))

        done = np.zeros(len(rows), dtype=bool)
        done[learners.taught()] = True
        done &= (journal.has_outcome | within)[rows]
        stages[rows] = np.where(done, DONE, WAITING)
        assert learners.learned is not None
        as_issued = outputs._replace(issued=np.where(done[:, None], journal.issued[rows], np.nan))
        record, meanwhile = self.task.recorded(learners.learned, batch, as_issued, meanwhile)
        cached = [each[~done] for each in (outputs.predictions, outputs.caches, meanwhile)]
        return Snapshot(learners.learned | record, stages, np.column_stack(cached))


def without_settled_rows(state: State, start: Ints) -> tuple[State, int]:
    """Drop the rows before the window that are done with. Counts those with no outcome."""
    journal = state.journal
    dropped = (state.checkpoint.stages == DONE) & (journal.time < start[journal.series])
    if not dropped.any():
        return state, 0
    forgotten = state.forgotten.plus(Forgotten.of(journal, dropped, len(start)))
    expired = dropped & journal.is_issued & ~journal.has_outcome
    return replace(state.of_rows(~dropped), forgotten=forgotten), int(expired.sum())


def rewound(task: Resumable, state: State, stale: Flags) -> State:
    """With the checkpoint's learners at the head, for these series."""
    head, checkpoint = state.head, state.checkpoint
    if stale.all() or not stale.any():
        return replace(state, head=checkpoint) if stale.any() else state
    checkpoint = checkpoint._replace(learned=checkpoint.learned or state.untaught(task))
    return replace(
        state, head=head.taking(checkpoint, stale, stale[state.journal.series], state.pools)
    )
