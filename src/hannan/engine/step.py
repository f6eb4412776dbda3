"""The one step: inputs and a state in, results and a state out."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from hannan.arrays import read_only
from hannan.engine.explaining import Explainer, RowChoice
from hannan.engine.history import history_of
from hannan.engine.inputs import Inputs, require_unchanged
from hannan.engine.results import Column, Layout, Results
from hannan.losses.forecast import PINBALL
from hannan.monitor.health import Health, health_of
from hannan.monitor.watched import Watched
from hannan.protocol.driver import Progress
from hannan.regret.audit import Audit, Questions
from hannan.regret.findings import Findings
from hannan.report.explanation import Explanation
from hannan.report.overview import Overview
from hannan.report.story import History
from hannan.report.timing import timing_sentences
from hannan.state.changes import Changes
from hannan.state.lifetime import lifetime_findings
from hannan.state.resume import Trail, Visit, resume
from hannan.state.state import State
from hannan.tasks.batch import Batch, Outputs
from hannan.tasks.combine import Combine
from hannan.tasks.learn import Learn
from hannan.tasks.learners import Learners
from hannan.tasks.task import Earlier, Resumable, Wanted


def step(
    inputs: Inputs,
    wanted: Wanted,
    visit: Visit | None = None,
    state: State | None = None,
    progress: Progress | None = None,
) -> tuple[InMemory, State | None]:
    """Without a `visit` nothing is remembered, so the learners are dropped as their series end."""
    task, batch = inputs.task, inputs.batch
    with inputs.naming_cells():
        task.check(batch)
        if visit is None:
            outputs = task.predict(Learners(batch, progress=progress), Earlier(), wanted)
            return InMemory(inputs, batch, outputs, wanted), None
        assert inputs.panel and isinstance(task, Resumable)
        task = task.with_prior(visit.job.prior)
        state, changes, batch, outputs, watched, trail = resume(
            task, batch, inputs.panel, state, visit, progress
        )
    results = InMemory(replace(inputs, task=task), batch, outputs, Wanted(True, True), changes)
    results.retired = visit.job.retired
    if visit.job.runs and task.audits_its_life:
        results.lifetime = lifetime_findings(task, state)
    results.remembered = watched
    results.trail = trail if visit.job.runs else None
    return results, state


class InMemory(Results):
    """The results of one step. What was not wanted at the time is found by running it again."""

    def __init__(
        self,
        inputs: Inputs,
        batch: Batch,
        outputs: Outputs,
        recorded: Wanted,
        changes: Changes | None = None,
    ) -> None:
        self.task, self.names, self.panel = inputs.task, batch.names, inputs.panel
        self.has_offset = self.task.has_offset(batch)
        self.lifetime: Findings | None = None  # if the run goes on from a state
        self.overview = _overview(inputs, batch, outputs, changes)
        self._like_input, self._batch, self._outputs = inputs.like_input, batch, outputs
        self._recorded = recorded
        self.remembered: Watched | None = None
        self.trail: Trail | None = None
        of_table = (panel.series_keys, panel.clock, panel.target) if (panel := self.panel) else ()
        self.watched = Watched(self.task, batch, outputs.issued, *of_table)

    def health(self, remembering: bool = True) -> Health:
        """Of this step's rows, seen beside those that its state remembers."""
        return health_of((remembering and self.remembered) or self.watched)

    def frame(self, layout: Layout) -> Any:
        frame = self.content(layout, Path())
        return self._like_input(frame) if self._like_input else frame

    def content(self, layout: Layout, path: Path) -> pl.DataFrame:
        panel = self.panel if layout.keys else None
        keys = (
            [key for key in panel.keys if layout.target or key.name != panel.target]
            if panel
            else []
        )
        labels = self.header(layout, [key.name for key in keys])
        values = zip(labels, self.values(layout.columns), strict=True)
        return pl.DataFrame([*keys, *(pl.Series(*each, nan_to_null=True) for each in values)])

    def series(self, name: str) -> Any:
        if self._like_input:
            return super().series(name)
        return read_only(np.asarray(self.values([name])[0]))

    def matrix(self, layout: Layout) -> Any:
        if self._like_input:
            return self.frame(layout)
        if layout.columns == self.experts:
            return self._with(Wanted(weights=True)).weights
        return np.column_stack(self.values(layout.columns))

    def values(self, columns: Sequence[Column]) -> list[Any]:
        outputs = self._with(Wanted(weights=self.needs_weights(Layout(columns))))
        return [
            outputs.weights[:, each]
            if isinstance(each, int)
            else self.task.column(each, self._batch, outputs)
            for each in columns
        ]

    def audit(self, asked: Questions) -> Audit:
        return self.findings(asked).conclude(asked)

    def findings(self, asked: Questions) -> Findings:
        if self.panel is None:  # arrays are not copied, so the caller may have changed them
            self._recorded = self._recorded._replace(findings=False)
        found = self.task.findings(self._batch, self._with(Wanted(findings=True)), asked)
        return found if self.lifetime is None else found.as_latest_of(self.lifetime)

    def history(self, audit: Audit, segments: Sequence[int]) -> History:
        outputs = self._with(Wanted(self.task.has_weights, findings=True))
        history = history_of(self.task, self._batch, outputs, self.panel, audit, segments)
        if self.overview.state is None:
            return history
        return history.only(
            history.scored
            | (history.weighed if self.task.has_weights else ~np.isnan(history.forecasts))
        )

    def explain(self, row: RowChoice, rounds: int) -> Explanation:
        assert isinstance(self.task, Combine)
        given = self._batch, self._outputs, self.panel, self.trail, self.retired
        return Explainer(self.task, *given).explain(row, rounds)

    def whole_batch(self) -> Batch | None:
        return None if self.overview.state else self._batch

    def _with(self, wanted: Wanted) -> Outputs:
        if all(has or not wants for has, wants in zip(self._recorded, wanted, strict=True)):
            return self._outputs
        outputs = self.task.predict(Learners(self._batch), Earlier(), Wanted(wanted.weights, True))
        if self.panel is None:
            require_unchanged(outputs.predictions, self._outputs.predictions)
        weights = outputs.weights if wanted.weights else self._outputs.weights
        self._outputs = self._outputs._replace(caches=outputs.caches, weights=weights)
        self._recorded = Wanted(self._recorded.weights or wanted.weights, True)
        return self._outputs


def _overview(inputs: Inputs, batch: Batch, outputs: Outputs, changes: Changes | None) -> Overview:
    task, given, panel, loss = inputs.task, inputs.batch, inputs.panel, inputs.task.loss
    timing = timing_sentences(panel, given.timing.delay) if task.rule_name else []
    levels = [loss.level] if given.levels is None else np.unique(given.levels).tolist()
    overview = Overview(
        rule=task.rule_name,
        loss_name=task.loss_name,
        quantiles=levels if loss.kind == PINBALL else [],
        rows=len(given),
        series=given.series_count,
        rows_without_forecast=_missing(outputs.forecasts)
        - (changes.earlier_rows if changes else 0),
        rows_without_outcome=0 if given.outcomes is None else _missing(given.scored_outcomes),
        time_column=panel.time_column if panel else None,
        skipped_columns=panel.skipped if panel else {},
        notes=[*(inputs.table.notes if inputs.table else []), *timing],
        state=changes,
    )
    if not isinstance(task, Learn):
        return overview
    features, classes = list(batch.names), list(task.method.classes)
    return replace(
        overview,
        loss_name=task.method.loss_name,
        rows_without_forecast=0,
        features=features,
        classes=classes,
    )


def _missing(values: Any) -> int:
    return int(np.isnan(values).sum()) if np.isnan(values.sum()) else 0
