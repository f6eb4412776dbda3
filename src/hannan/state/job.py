"""What a state knows about its job as a whole, whichever partition a series is in."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from hannan.arrays import Floats
from hannan.errors import InputError
from hannan.state.keys import unite_names
from hannan.state.settings import require_same
from hannan.tasks.task import Resumable

DEFAULT_WINDOW = 30
_RUNS_TO_A_ROUND = 4  # so many are kept for undoing, for each round of the window


class PastRun(NamedTuple):
    number: int
    digest: str  # of its table, by which a retry is known
    new_names: int  # how many of the job's last names it brought


@dataclass(frozen=True)
class Job:
    settings: dict[str, Any] = field(default_factory=dict)  # none until its first run
    names: list[str] = field(default_factory=list)  # of its experts or features, as they came
    prior: dict[str, float] = field(default_factory=dict)
    retired: list[str] = field(default_factory=list)
    window: int = DEFAULT_WINDOW  # the rounds within which the past can be corrected
    runs: list[PastRun] = field(default_factory=list)

    @property
    def next_run(self) -> int:
        return self.runs[-1].number + 1 if self.runs else 1

    @property
    def active_names(self) -> list[str]:
        return [name for name in self.names if name not in self.retired]

    def before_latest_run(self) -> "Job":
        names = self.names[: len(self.names) - self.runs[-1].new_names]
        prior = {name: weight for name, weight in self.prior.items() if name in names}
        retired = [name for name in self.retired if name in names]
        return replace(self, names=names, prior=prior, retired=retired, runs=self.runs[:-1])

    def admitting(
        self, task: Resumable, settings: dict[str, Any], names: Sequence[Hashable], path: Path
    ) -> "Job":
        """With a table's new columns, if the table's options are the job's."""
        require_same(settings, self.settings, path)
        job = replace(self, settings=settings, names=unite_names(self.names, names)[0])
        prior = task.prior_by_name(job.active_names)
        if any(prior.get(name, weight) != weight for name, weight in self.prior.items()):
            raise InputError(f"--prior differs from that in {path}, which is {self.prior}")
        return replace(job, prior=self.prior | prior)

    def after(self, digest: str, names: Sequence[str], known: int) -> "Job":
        """Once a run is done. The job had `known` names before it."""
        names = unite_names(self.names, names)[0]
        runs = [*self.runs, PastRun(self.next_run, digest, len(names) - known)]
        return replace(self, names=names, runs=runs[-_RUNS_TO_A_ROUND * self.window :])

    def without_retired(self, inputs: Floats, names: Sequence[str]) -> Floats:
        return np.where(np.isin(names, self.retired), np.nan, inputs) if self.retired else inputs
