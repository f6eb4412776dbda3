"""Combine competing forecasts, perhaps with an interval around the result."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from hannan.arrays import blocks
from hannan.learners import conformal
from hannan.losses.forecast import admit_forecasts
from hannan.protocol.driver import Detail
from hannan.regret.audit import Questions
from hannan.regret.calibration import interval_record
from hannan.regret.findings import Findings
from hannan.tasks.batch import Batch, Outputs
from hannan.tasks.learners import Learned, Learners
from hannan.tasks.task import Earlier, Wanted
from hannan.tasks.weighing import Weighing


@dataclass(frozen=True, kw_only=True)
class Combine(Weighing):
    """A row's cache is the rule's, and then the interval tracker's."""

    @property
    def sizes(self) -> tuple[int, int]:
        tracked = conformal.CACHE_SIZE * bool(self._trackers)
        return len(self.columns(False)), self.method.cache_size + tracked

    def settings(self) -> dict[str, Any]:
        return super().settings() | {"interval": self.interval and float(self.interval)}

    def predict(self, learners: Learners, earlier: Earlier, wanted: Wanted) -> Outputs:
        if not self._trackers:
            return super().predict(learners, earlier, wanted)
        batch, resumes = learners.batch, len(earlier.predictions) > 0
        own, ends = (part.copy() for part in np.hsplit(earlier.caches, [self.method.cache_size]))
        ends = ends if resumes else np.empty((len(batch), 2))
        outputs = super().predict(learners, earlier._replace(caches=own), wanted)
        rows = np.column_stack([outputs.predictions, admit_forecasts(self.loss, batch.inputs)])
        detail = Detail(caches=ends, earlier=earlier.predictions)
        learners.quietly().run(self._trackers, rows, conformal.CACHE_SIZE, detail, "intervals")
        caches = np.hstack([own, ends]) if resumes else outputs.caches
        return outputs._replace(issued=np.hstack([outputs.issued, ends[:, :2]]), caches=caches)

    def untaught(self, learners: Learners) -> Learned:
        trackers = learners.untaught(self._trackers, "intervals") if self._trackers else {}
        return super().untaught(learners) | trackers

    def findings(self, batch: Batch, outputs: Outputs, asked: Questions) -> Findings:
        found = super().findings(batch, outputs, asked)
        if self.interval is None:
            return found
        _, lower, upper = outputs.issued.T
        record = interval_record(self.interval, lower, upper, batch.scored_outcomes)
        return replace(found, audit=replace(found.audit, interval=record))

    def columns(self, weighed: bool) -> Sequence[str]:
        return ["forecast", *["lower", "upper"] * bool(self._trackers), *["offset"] * weighed]

    def column(self, name: str, batch: Batch, outputs: Outputs) -> Any:
        if name != "offset":
            return super().column(name, batch, outputs)
        if not self.has_offset(batch):
            return 0 * outputs.forecasts
        weights, experts = outputs.weights, batch.inputs
        sums = [np.nansum(weights[rows] * experts[rows], axis=1) for rows in blocks(weights)]
        return np.where(np.isnan(weights[:, 0]), np.nan, outputs.forecasts - np.concatenate(sums))

    def has_offset(self, batch: Batch) -> bool:
        return self.method.rule.corrects or batch.targets is not None

    @cached_property
    def _trackers(self) -> list[Any]:
        """Quantiles have none, so there is at most one."""
        return (
            [] if self.interval is None else [conformal.interval_tracker(self.interval, self.loss)]
        )
