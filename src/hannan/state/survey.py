"""What a state says of its job. The surveys of its partitions add up."""

from dataclasses import dataclass, field

import numpy as np

from hannan.arrays import Flags, Ints
from hannan.inference.sequential import LeadTotals
from hannan.regret.audit import Questions
from hannan.regret.findings import Findings
from hannan.regret.leads import lead_totals
from hannan.regret.record import MEAN, ROWS, RUN
from hannan.state.job import Job
from hannan.state.lifetime import lifetime_record
from hannan.state.replay import Replay
from hannan.state.state import State
from hannan.state.weights import weights_now
from hannan.tables.moments import Moment, moment_of
from hannan.tasks.batch import Outputs
from hannan.tasks.task import Resumable
from hannan.tasks.weighing import Weighing

_SERIES_NAMED = 5


@dataclass(frozen=True)
class SeriesRecord:
    """One series' total losses in the window."""

    keys: dict[str, str | None]
    rows: int
    loss: float
    mean: float


@dataclass
class Survey:
    series: int = 0
    present: Moment | None = None
    series_at_present: int = 0
    waiting: int = 0  # rows with a forecast and no outcome
    waiting_since: Moment | None = None
    unlearned: int = 0  # rows whose outcomes have come, and are not yet due
    outcomes: int = 0
    settled_run: int = 0  # the latest that cannot be undone
    last_seen: dict[str, Moment] = field(default_factory=dict)
    weights: dict[str, float] = field(default_factory=dict)  # summed over `weighed` series
    weighed: int = 0
    lifetime: Findings | None = None
    recent: Findings | None = None
    leads: dict[str, LeadTotals] = field(default_factory=dict)
    is_whole: bool = True  # whether the lifetime record began with the job
    series_behind_mean: int = 0
    worst_series: list[SeriesRecord] = field(default_factory=list)

    def add(self, task: Resumable, state: State, job: Job) -> None:
        state = Replay(task).to_the_present(state, state.present)  # as an undo leaves it behind
        journal, waits = state.journal, state.is_waiting
        self.series += len(state.pools)
        self._add_times(state, waits & ~journal.has_outcome)
        self.unlearned += int((waits & journal.has_outcome).sum())
        self.outcomes += int(state.forgotten.count.sum() + journal.has_outcome.sum())
        self.settled_run = max(self.settled_run, (state.earlier or state).settled_run)
        for name, column in zip(state.names, journal.inputs.T, strict=True):
            if len(times := journal.time[~np.isnan(column)]):
                seen = moment_of(times.max(), state.clock)
                self.last_seen[name] = max(seen, self.last_seen.get(name, seen))

        start = journal.window_start(state.present, state.ties, job.window)[journal.series]
        recent = (journal.time >= start) & journal.is_issued & journal.has_outcome
        recent &= journal.has_inputs  # format 1 did not keep those of a learned row
        record = lifetime_record(task, state)
        self.is_whole &= not record["record/unknown_past"].any()
        if isinstance(task, Weighing):
            self._add_weighing(task, state, job, recent)
            for rival, own in lead_totals(record["record/leads"], _most_awaited(state)).items():
                self.leads[rival] = self.leads.get(rival, LeadTotals()) + own
        elif recent.any():
            outputs = Outputs(journal.issued[recent], journal.issued[recent, 0])
            found = task.findings(state.batch(recent), outputs, Questions())
            self.recent = _joined(self.recent, found)
        self.lifetime = _joined(self.lifetime, task.lifetime(record, state.batch(slice(0))))

    def _add_times(self, state: State, waiting: Flags) -> None:
        journal = state.journal
        if journal.is_issued.any():
            latest = journal.latest(journal.is_issued, np.arange(len(state.pools)))
            present = moment_of(latest.max(), state.clock)
            if self.present is None or present > self.present:
                self.present, self.series_at_present = present, 0
            if present == self.present:
                self.series_at_present += int((latest == latest.max()).sum())
        if waiting.any():
            oldest = moment_of(journal.time[waiting].min(), state.clock)
            self.waiting += int(waiting.sum())
            self.waiting_since = min(oldest, self.waiting_since or oldest)

    def _add_weighing(self, task: Weighing, state: State, job: Job, recent: Flags) -> None:
        weights, series = weights_now(task, state, job), state.batch(slice(0))
        self.weighed += len(weights)
        for name, total in zip(state.names, weights.sum(axis=0).tolist(), strict=True):
            self.weights[name] = self.weights.get(name, 0.0) + total

        if not recent.any():
            return
        record = task.record_of(state.batch(recent), state.journal.issued[recent])
        found, totals = Findings(task.audit_of(record, series)), record["record/totals"]
        self.recent = _joined(self.recent, found)
        if state.series_keys is None:
            return
        excess = totals[:, RUN] - totals[:, MEAN]
        behind = np.flatnonzero(excess > 1e-9 * abs(totals[:, RUN]))
        self.series_behind_mean += len(behind)
        for s in behind[np.argsort(-excess[behind])[:_SERIES_NAMED]].tolist():
            keys = state.series_keys.row(s, named=True)
            named = {key: None if value is None else str(value) for key, value in keys.items()}
            losses = totals[s, [RUN, MEAN]].tolist()
            self.worst_series.append(SeriesRecord(named, int(totals[s, ROWS]), *losses))
        self.worst_series.sort(key=lambda each: each.mean - each.loss)
        del self.worst_series[_SERIES_NAMED:]


def _most_awaited(state: State) -> Ints:
    """For each series, the most forecasts from one to the first that may use its outcome."""
    journal, most = state.journal, np.ones(len(state.pools), np.int64)
    if (scored := journal.is_issued & journal.has_outcome).any():
        batch = state.batch(slice(None))
        order, ends = batch.schedule.order, np.bincount(batch.series).cumsum()
        steps = np.flatnonzero(scored[order])
        series = batch.series[order[steps]]
        np.maximum.at(most, series, np.minimum(batch.due[steps], ends[series]) - steps)
    return most


def _joined(so_far: Findings | None, more: Findings) -> Findings:
    return so_far + more if so_far else more
