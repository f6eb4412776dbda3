"""A daily job's state file, held by one run at a time and replaced in one step."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any, Self

from filelock import FileLock

from hannan.errors import InputError
from hannan.state import format1
from hannan.state.archive import Stored, pack_into, read_header, reading
from hannan.state.codec import job_header, job_of
from hannan.state.job import Job
from hannan.tables import write_outputs
from hannan.tables.outputs import open_draft, remove_drafts

Partition = Stored | bytes | None  # None has no series


class StateFile:
    """Holds a state through a `with` block, and saves it only if the block ends without an error.

    Pass it as `state=` when other work, such as storing the forecasts, must succeed first.
    Another run on the same file waits until the block ends.
    """

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path)
        self._lock: FileLock | None = None
        self._forget()

    def __enter__(self) -> Self:
        lock = FileLock(f"{self.path.resolve()}.lock")
        try:
            if not self.path.resolve().parent.is_dir():
                raise FileNotFoundError(0, "its folder does not exist")
            lock.acquire()
        except OSError as problem:
            raise InputError(f"cannot use {self.path}: {problem.strerror}") from None
        try:
            self._forget()
            if self.path.exists():
                self._load()
            remove_drafts(self.path)
        except BaseException:
            lock.release()
            raise
        self._lock = lock
        return self

    def __exit__(self, failure: type | None, *_: object) -> None:
        lock, self._lock = self._lock, None
        try:
            if failure is None and self._changed:
                write_outputs({self.path: self._write})
        finally:
            if lock:
                lock.release()

    @property
    def settings(self) -> dict[str, Any]:
        """The options that the state was made with; none if it is new."""
        return dict(self.job.settings)

    def replace(self, job: Job, partitions: Sequence[Partition], keeper: object = None) -> None:
        """The files that the partitions are in last for as long as `keeper` does."""
        self.job, self.partitions, self._changed = job, list(partitions), True
        self._keepers.append(keeper)

    def _forget(self) -> None:
        self.job, self.partitions = Job(), list[Partition]()
        self._changed, self._keepers = False, list[object]()

    def _load(self) -> None:
        header, nested = read_header(self.path, "table")
        with reading(self.path):
            if header["version"] == 1:
                header, nested = format1.upgraded_job(header, nested, Stored(self.path.resolve()))
            self.job = job_of(header)
            self.partitions = [nested.get(f"partitions/{k}") for k in range(header["partitions"])]

    def _write(self, draft: Path) -> None:
        header = job_header(self.job) | {"partitions": len(self.partitions)}
        entries = {f"partitions/{k}": each for k, each in enumerate(self.partitions) if each}
        with open_draft(draft, self.path) as file:
            pack_into(file, "table", header, entries)


@contextmanager
def holding(state: str | os.PathLike[str] | StateFile | None) -> Iterator[StateFile | None]:
    """Hold a state that is given by its path. A `StateFile` is the caller's to hold."""
    if isinstance(state, StateFile) and state._lock is None:
        raise InputError("use a StateFile in a with block, or pass the file's path")
    with StateFile(state) if isinstance(state, str | os.PathLike) else nullcontext(state) as held:
        yield held
