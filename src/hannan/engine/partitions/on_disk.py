"""The results of a run in partitions, which wait on disk until they are asked for."""

import shutil
from collections.abc import Callable
from dataclasses import replace
from functools import partial, reduce
from operator import add
from pathlib import Path
from typing import Any

import polars as pl

from hannan.engine.explaining import RowChoice
from hannan.engine.partitions import work
from hannan.engine.partitions.dask_results import as_dask_frame
from hannan.engine.partitions.explaining import explain_row
from hannan.engine.partitions.plan import Ahead, Done, Plan, moved_to
from hannan.engine.partitions.scratch import Scratch
from hannan.engine.partitions.sources import Source
from hannan.engine.partitions.workers import Threads, Workers
from hannan.engine.results import Layout, Results
from hannan.monitor.health import Health
from hannan.regret.audit import Audit, Questions
from hannan.regret.findings import Findings
from hannan.report.explanation import Explanation
from hannan.tables.formats.columnar import scan_parquet
from hannan.tables.outputs import check_table_name, is_folder, piece_name
from hannan.tasks.weighing import Weighing


class OnDisk(Results):
    """`content` never holds all the rows, and neither do the results of a Dask frame."""

    def __init__(self, source: Source, plan: Plan, scratch: Scratch, workers: Workers) -> None:
        self.task, self.plan = source.sample.task, plan
        self._scratch, self._workers = scratch, workers
        self._like_input, self._dask_frame = source.like_input, source.dask_frame
        self._audits: list[tuple[Questions, Audit]] = []
        self._weighed = False

    def run(self, ahead: Ahead, report: Callable[[float], None] | None = None) -> list[Done]:
        """Run every partition from the state that the first pass started from."""
        ahead, every = ahead._replace(weights=ahead.weights or self._weighed), list[Done]()
        findings: Findings | None = None
        each = partial(work.run_partition, self.plan, isinstance(self.task, Weighing), ahead)
        for done in self._workers.map(each, range(self.plan.partitions)):
            if done.findings:
                findings = findings + done.findings if findings else done.findings
            every.append(done._replace(findings=None))
            if report:
                report(len(every) / self.plan.partitions)
        if ahead.audit and findings:
            self._audits.append((ahead.audit, findings.conclude(ahead.audit)))
        self._weighed = ahead.weights
        self._files = [name for done in every for name in done.results]
        if ahead.audit:
            self._health = reduce(add, (done.health for done in every))
        return every

    def health(self) -> Health:
        """It is found in the same pass as an audit."""
        if not self._audits:
            self.audit(Questions())
        return self._health

    def audit(self, asked: Questions) -> Audit:
        if all(earlier != asked for earlier, _ in self._audits):
            self.run(Ahead(audit=asked))
        return next(audit for earlier, audit in self._audits if earlier == asked)

    def explain(self, row: RowChoice, rounds: int) -> Explanation:
        each = partial(explain_row, self.plan, self._files, rounds)
        return next(iter(self._workers.map(each, [row])))

    def frame(self, layout: Layout) -> Any:
        scratch, plan = self._scratch.beside(), self.plan
        files = self._gather(layout, scratch.path)
        if self._dask_frame is None:
            frames = [scan_parquet(file).collect() for file in files]
            return self._like_input(pl.concat(frames, how="vertical_relaxed"))
        pieces = zip(
            plan.filled, zip(files, plan.files("index", plan.filled), strict=True), strict=True
        )
        return as_dask_frame(dict(pieces), scratch, self._dask_frame, layout.keys)

    def content(self, layout: Layout, path: Path) -> Callable[[Path], None]:
        """The workers do the writing, and it is only moved here."""
        check_table_name(path)

        def fill(draft: Path) -> None:
            scratch = self._scratch.beside()
            files = self._gather(layout, scratch.path)
            if is_folder(path):
                draft.mkdir()
            else:
                joined = scratch.path / f"joined{path.suffix}"
                list(self._workers.map(partial(work.join, files), [joined]))
                files = [joined]
            for file in files:
                shutil.move(file, draft)

        return fill

    def _gather(self, layout: Layout, folder: Path) -> list[Path]:
        """A Parquet file of results for each slice that has rows."""
        if self.needs_weights(layout) and not self._weighed:
            self.run(Ahead(weights=True))
        plan, reading = self.plan, self.plan.reading
        keys = [
            key for key in reading.key_columns if layout.target or key != reading.roles.target
        ] * layout.keys
        stored = (work.stored_name(column, self.names) for column in layout.columns)
        names = dict(zip([*keys, *stored], [*keys, *self.header(layout, keys)], strict=True))
        files = {j: folder / piece_name(j) for j in plan.filled}
        each = partial(work.gather, plan.files("results", self._files), names, reading.categories)
        list(self._workers.map(each, [*files.items()]))
        return [*files.values()]

    def __getstate__(self) -> dict[str, Any]:
        """A copy has its own scratch folder, and does any further pass on its own machine."""
        return vars(self) | {"_workers": Threads()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        folder, saved = self._scratch.path, self.plan.saved
        if saved:
            saved = saved._replace(partitions=moved_to(folder, saved.partitions))
        self.plan = replace(self.plan, folder=folder, saved=saved)
