"""Combine competing forecasts, perhaps with an interval around the result."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from hannan.arrays import Flags, Floats, blocks
from hannan.learners import conformal
from hannan.losses.forecast import admit_forecasts
from hannan.protocol.driver import Detail
from hannan.protocol.schedule import Timing
from hannan.regret.audit import Questions
from hannan.regret.calibration import intervals_on
from hannan.regret.findings import Findings
from hannan.regret.scored import row_losses
from hannan.tasks.batch import Batch, Outputs
from hannan.tasks.intervals import interval_columns, tracker_for, tracker_rows
from hannan.tasks.learners import Learned, Learners
from hannan.tasks.scoring import Scoring
from hannan.tasks.task import Earlier, Wanted
from hannan.tasks.weighing import Weighing


@dataclass(frozen=True, kw_only=True)
class Combine(Weighing):
    """A row's cache is the rule's, and then the interval tracker's."""

    @property
    def sizes(self) -> tuple[int, int]:
        cached = self.forecast_cache_size + conformal.cache_size(self.intervals)
        return len(self.columns(False)), cached

    @property
    def forecast_cache_size(self) -> int:
        return self.method.cache_size

    def settings(self) -> dict[str, Any]:
        return super().settings() | {"interval": conformal.as_setting(self.intervals)}

    def point_forecasts(self, learners: Learners, earlier: Earlier, wanted: Wanted) -> Outputs:
        return super().predict(learners, earlier, wanted)

    def predict(self, learners: Learners, earlier: Earlier, wanted: Wanted) -> Outputs:
        if not self.intervals:
            return self.point_forecasts(learners, earlier, wanted)
        batch, ends = learners.batch, 2 * len(self.intervals)
        tracker = tracker_for(self.intervals, self.loss, batch)
        own, tracked = earlier.caches_cut_at(self.forecast_cache_size)
        tracked = tracked if earlier.resumes else np.empty((len(batch), ends))
        outputs = self.point_forecasts(learners, earlier._replace(caches=own), wanted)
        rows = tracker_rows(outputs.forecasts, self.loss, batch)
        said = np.where(np.isinf(earlier.predictions), np.inf, rows[: len(earlier.predictions), 0])
        size, detail = conformal.cache_size(self.intervals), Detail(caches=tracked, earlier=said)
        learners.quietly().run([tracker], rows, size, detail, "intervals")
        caches = np.hstack([outputs.caches, tracked]) if earlier.resumes else outputs.caches
        issued = np.hstack([outputs.issued, tracked[:, :ends]])
        return outputs._replace(issued=issued, caches=caches)

    def untaught(self, learners: Learners) -> Learned:
        if not self.intervals:
            return super().untaught(learners)
        tracker = tracker_for(self.intervals, self.loss, learners.batch)
        return super().untaught(learners) | learners.untaught([tracker], "intervals")

    def findings(self, batch: Batch, outputs: Outputs, asked: Questions) -> Findings:
        found = super().findings(batch, outputs, asked)
        if not self.intervals:
            return found
        scored = self.is_scored(batch, outputs.forecasts)
        ends, outcomes = outputs.issued[scored, 1:], batch.scored_outcomes[scored]
        records = intervals_on(self.intervals, ends, outcomes)
        return replace(found, audit=replace(found.audit, intervals=records))

    def columns(self, weighed: bool) -> Sequence[str]:
        return ["forecast", *interval_columns(self.intervals), *["offset"] * weighed]

    def column(self, name: str, batch: Batch, outputs: Outputs) -> Any:
        if name != "offset":
            return super().column(name, batch, outputs)
        if not self.has_offset(batch):
            return 0 * outputs.forecasts
        weights, experts = outputs.weights, batch.inputs
        sums = [np.nansum(weights[rows] * experts[rows], axis=1) for rows in blocks(weights)]
        return np.where(np.isnan(weights[:, 0]), np.nan, outputs.forecasts - np.concatenate(sums))

    def adjustment(self, batch: Batch) -> str:
        """The name of what is done to a rule's prediction before it is issued."""
        return "adjusted after the rule" if batch.targets is None else "quantiles put in order"

    def has_offset(self, batch: Batch) -> bool:
        return self.method.rule.corrects or batch.targets is not None

    def is_scored(self, batch: Batch, forecasts: Floats) -> Flags:
        return ~np.isnan(batch.scored_outcomes + forecasts)

    def losses_and_errors(
        self, recent: Batch, forecasts: Floats, batch: Batch, row: int
    ) -> tuple[Floats, Floats]:
        """The experts' and then the run's, on `recent` outcomes of the series of this `row`."""
        said = np.column_stack([admit_forecasts(self.loss, recent.inputs), forecasts])
        loss = self.loss if recent.levels is None else self.loss._replace(level=recent.levels[0])
        plain = Batch(recent.names, recent.inputs, recent.outcomes, Timing())
        losses = row_losses(Scoring(loss, plain).scored(forecasts), said)
        return losses, said - recent.scored_outcomes[:, None]
