"""The start and the end of a run on a state, which are the same for every executor."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace
from hashlib import sha256
from pathlib import Path
from typing import Any, NamedTuple

from hannan.errors import InputError, require_count
from hannan.state.changes import Changes
from hannan.state.codec import unpacked
from hannan.state.file import Partition, StateFile
from hannan.state.job import Job
from hannan.state.resume import Visit
from hannan.state.settings import task_of
from hannan.state.state import State
from hannan.state.undo import REBUILD, before_run
from hannan.tasks.task import Resumable, Task


class Left(NamedTuple):
    """The state after a run, whether or not it was saved."""

    job: Job
    partitions: Sequence[Partition]
    path: Path


@dataclass(frozen=True)
class Keeping:
    """A held state, and what the user has said about this run on it."""

    file: StateFile
    window: int | None = None
    withdraw: bool = False
    allow_jump: bool = False
    dry_run: bool = False
    left: list[Left] = field(default_factory=list)  # once the run has ended

    def __post_init__(self) -> None:
        if self.window is not None:
            require_count("--window", self.window)

    @property
    def job(self) -> Job:
        return replace(self.file.job, window=self.window or self.file.job.window)

    def begin(
        self, task: Task, names: Sequence[Hashable], settings: dict[str, Any], digest: str
    ) -> Visit:
        assert isinstance(task, Resumable)
        digest += " withdrawing" * self.withdraw
        if "totals" in settings:
            digest += " " + sha256(repr(settings["totals"]).encode()).hexdigest()
        retry = bool(self.file.job.runs) and self.file.job.runs[-1].digest == digest
        job = self.job.before_latest_run() if retry else self.job
        known = len(job.names)
        job = job.admitting(task, settings, names, self.file.path)
        return Visit(job, digest, known, retry, self.withdraw, self.allow_jump)

    def end(
        self,
        visit: Visit,
        changes: Changes,
        names: Sequence[str],
        partitions: Sequence[Partition],
        keeper: object = None,
    ) -> Changes:
        """Refuse a run that did nothing with its table, and else have the state replaced."""
        if not (changes.forecasts or visit.job.runs):
            raise InputError(f"there are no forecasts, in the table or in {self.file.path}")
        if changes.missed_rows and not (changes.forecasts or changes.repeated_rows):
            raise InputError(
                f"no row could be forecast: all are older than the window of {self.file.path}. If "
                f"a wrong date moved its present, use hannan state undo; {REBUILD}"
            )
        if changes.empty_rows and not (changes.forecasts or changes.repeated_rows):
            raise InputError(
                "no row could be forecast: the table's new rows are empty. Fill them in or, to "
                "send outcomes alone, leave those rows out"
            )
        job = visit.job.after(visit.digest, names, visit.known_names)
        self.left.append(Left(job, partitions, self.file.path))
        if not (visit.retry or self.dry_run):
            self.file.replace(job, partitions, keeper)
        new = job.names[visit.known_names :] if visit.job.runs else []
        return replace(changes, retry=visit.retry, dry_run=self.dry_run, new_experts=new)


def state_of(partition: Partition, job: Job, path: Path) -> State | None:
    if partition is None:
        return None
    task = task_of(job.settings)
    state = unpacked(partition, job, task, path)
    return state.with_names([name for name in state.names if name in job.names], task)  # as undone


def starting_state(partition: Partition, saved: Job, visit: Visit, path: Path) -> State | None:
    """A retry starts from where the run that it repeats did."""
    state = state_of(partition, saved, path)
    return before_run(state, visit.job.next_run) if state and visit.retry else state
