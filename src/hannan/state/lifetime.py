"""A job's record up to this moment."""

import numpy as np

from hannan.regret.audit import Audit, Guarantee
from hannan.regret.findings import Findings
from hannan.state.job import Job
from hannan.state.replay import Replay
from hannan.state.settings import task_of
from hannan.state.snapshot import WAITING
from hannan.state.state import State
from hannan.tasks.batch import Outputs
from hannan.tasks.learners import Learned
from hannan.tasks.task import Resumable


def lifetime_record(task: Resumable, state: State) -> Learned:
    """The head's, with the outcomes that have come and are not yet learned from."""
    head, rows = state.head, np.flatnonzero(state.head.stages == WAITING)
    record = head.learned or state.untaught(task)
    if not len(rows):
        return record
    predictions, caches, meanwhile = head.waiting
    outputs = Outputs(state.journal.issued[rows], predictions, caches)
    return task.recorded(record, state.batch(rows), outputs, meanwhile)[0]


def lifetime_findings(task: Resumable, state: State) -> Findings:
    return task.lifetime(lifetime_record(task, state), state.batch(slice(0)))


def idle_findings(state: State, job: Job) -> Findings | None:
    """Series that a run has no rows for add nothing to its audit, but belong to the job's."""
    task = task_of(job.settings).with_prior(job.prior)
    if not task.audits_its_life:
        return None
    lifetime = lifetime_findings(task, Replay(task).to_the_present(state, state.present))
    return Findings(Audit(0.0, 0, {}, Guarantee("none claimed")), lifetime=lifetime)
