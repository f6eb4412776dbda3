"""What a state knows about its job as a whole, whichever partition a series is in."""

from collections.abc import Hashable, Iterable, Sequence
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

    def before_latest_run(self) -> Job:
        names = self.names[: len(self.names) - self.runs[-1].new_names]
        prior = {name: weight for name, weight in self.prior.items() if name in names}
        retired = [name for name in self.retired if name in names]
        return replace(self, names=names, prior=prior, retired=retired, runs=self.runs[:-1])

    def without_retry(self) -> Job:
        """After a repair, the latest run's table no longer leads to this state."""
        return replace(self, runs=[run._replace(digest="") for run in self.runs])

    def run_that_brought(self, name: str) -> int:
        """0 if that run is no longer listed."""
        later = len(self.names) - self.names.index(name)
        for run in reversed(self.runs):
            if (later := later - run.new_names) <= 0:
                return run.number
        return 0

    def without_name(self, name: str) -> Job:
        brought = self.run_that_brought(name)
        return replace(
            self,
            names=[other for other in self.names if other != name],
            prior={other: weight for other, weight in self.prior.items() if other != name},
            retired=[other for other in self.retired if other != name],
            runs=[r._replace(new_names=r.new_names - (r.number == brought)) for r in self.runs],
        )

    def renaming(self, old: str, new: str) -> Job:
        def now(names: Iterable[str]) -> list[str]:
            return [new if name == old else name for name in names]

        prior = dict(zip(now(self.prior), self.prior.values(), strict=True))
        return replace(self, names=now(self.names), prior=prior, retired=now(self.retired))

    def admitting(
        self, task: Resumable, settings: dict[str, Any], names: Sequence[Hashable], path: Path
    ) -> Job:
        """With a table's new columns, if the table's options are the job's."""
        require_same(settings, self.settings, path)
        job = replace(self, settings=settings, names=unite_names(self.names, names)[0])
        prior = task.prior_by_name(job.active_names)
        if any(prior.get(name, weight) != weight for name, weight in self.prior.items()):
            raise InputError(f"--prior differs from that in {path}, which is {self.prior}")
        return replace(job, prior=self.prior | prior)

    def after(self, digest: str, names: Sequence[str], known: int) -> Job:
        """Once a run is done. The job had `known` names before it."""
        names = unite_names(self.names, names)[0]
        runs = [*self.runs, PastRun(self.next_run, digest, len(names) - known)]
        return replace(self, names=names, runs=runs[-_RUNS_TO_A_ROUND * self.window :])

    def without_retired(self, inputs: Floats, names: Sequence[str]) -> Floats:
        return np.where(np.isin(names, self.retired), np.nan, inputs) if self.retired else inputs
