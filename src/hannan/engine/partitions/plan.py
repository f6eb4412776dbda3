"""What the executor tells its workers, and what they report."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from hannan.arrays import Ints
from hannan.engine.partitions.reading import Reading
from hannan.monitor.health import Health
from hannan.regret.audit import Questions
from hannan.regret.findings import Findings
from hannan.report.overview import Overview
from hannan.state.archive import Stored
from hannan.state.file import Partition
from hannan.state.job import Job
from hannan.state.resume import Visit


def with_rows(bounds: Ints) -> list[int]:
    """The slices that are not empty."""
    return np.flatnonzero(np.diff(bounds)).tolist()


def moved_to(folder: Path, partitions: Sequence[Partition]) -> list[Partition]:
    """A copy of a run has the same files in its own folder."""
    return [
        each._replace(path=folder / each.path.name) if isinstance(each, Stored) else each
        for each in partitions
    ]


class Ahead(NamedTuple):
    """What to work out in the same pass as the predictions."""

    weights: bool = False
    audit: Questions | None = None


class Saved(NamedTuple):
    """The state that a run starts from."""

    path: Path  # what errors call it
    job: Job
    partitions: Sequence[Partition]
    visit: Visit


@dataclass(frozen=True)
class Plan:
    reading: Reading
    bounds: Ints  # of the slices
    partitions: int
    folder: Path
    sizes: Sequence[int] = ()  # each partition's rows, once they are shuffled
    saved: Saved | None = None

    @property
    def filled(self) -> list[int]:
        return with_rows(self.bounds)

    def files(self, kind: str, names: Sequence[int | str]) -> list[Path]:
        return [self.file(kind, name) for name in names]

    def file(self, kind: str, name: int | str) -> Path:
        return self.folder / f"{kind}-{name}"


class Shuffled(NamedTuple):
    """What a slice reports. Both add up over the slices."""

    sizes: Ints  # its rows in each partition
    checksum: int  # of its rows in any order, by which a retry is known


class Done(NamedTuple):
    """What a partition reports. One that the table has no rows for says only the last two."""

    overview: Overview | None = None
    findings: Findings | None = None
    names: Sequence[Hashable] = ()
    has_offset: bool = False
    results: Sequence[str] = ()  # the names of its files of results
    health: Health = Health()
    state: Partition = None
    waiting: int = 0
