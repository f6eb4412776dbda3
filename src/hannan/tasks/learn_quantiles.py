"""Predict several quantiles of a label, or intervals around its forecast, in one run."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from hannan.arrays import Floats
from hannan.errors import InputError
from hannan.losses.forecast import LOG, PINBALL, ForecastLoss
from hannan.losses.issued import issued_losses
from hannan.regret.audit import QuantileRecord, Questions
from hannan.regret.calibration import intervals_on
from hannan.regret.findings import Findings
from hannan.tasks.batch import Batch, Outputs
from hannan.tasks.intervals import interval_columns
from hannan.tasks.learn import Learn, LinearMethod
from hannan.tasks.learners import Learned, Learners
from hannan.tasks.task import Earlier, Wanted


@dataclass(frozen=True)
class LearnQuantiles(Learn):
    """After its forecast it issues the other quantiles, or each interval's ends.

    Each has a model of its own, which learns from pinball loss.
    """

    others: Sequence[float] = ()  # rising levels, without the forecast's
    intervals: Sequence[float] = ()

    @property
    def levels(self) -> Sequence[float]:
        return self.others or [(1 + way * each) / 2 for each in self.intervals for way in (-1, 1)]

    @property
    def sizes(self) -> tuple[int, int]:
        return 1 + len(self.levels), (1 + len(self.levels)) * self.method.cache_size

    def settings(self) -> dict[str, Any]:
        more = {"other_quantiles": list(self.others), "interval": list(self.intervals)}
        return super().settings() | more

    def predict(self, learners: Learners, earlier: Earlier, wanted: Wanted) -> Outputs:
        tasks = [Learn(self.method), *self._companions()]
        caches = [each.copy() for each in np.hsplit(earlier.caches, len(tasks))]
        own = tasks[0].predict(learners, earlier._replace(caches=caches[0]), wanted)
        said = [
            task.predict(learners.quietly(), earlier._replace(caches=cache), Wanted()).predictions
            for task, cache in zip(tasks[1:], caches[1:], strict=True)
        ]
        issued = np.hstack([own.issued, self._uncrossed(np.column_stack(said), own.issued)])
        kept = np.hstack(caches) if earlier.resumes else own.caches
        return Outputs(issued, own.predictions, kept)

    def untaught(self, learners: Learners) -> Learned:
        learned = super().untaught(learners)
        for task in self._companions():
            learned = task.untaught(learners) | learned
        return learned

    def findings(self, batch: Batch, outputs: Outputs, asked: Questions) -> Findings:
        found = super().findings(batch, outputs, asked)
        scored = ~np.isnan(batch.scored_outcomes + outputs.forecasts)
        if not scored.any():
            return found
        labels, issued = batch.scored_outcomes[scored], outputs.issued[scored]
        if self.intervals:
            intervals = intervals_on(self.intervals, issued[:, 1:], labels)
            return replace(found, audit=replace(found.audit, intervals=intervals))
        said = dict(zip([self.loss.level, *self.others], issued.T, strict=True))
        quantiles = [_quantile_record(level, said[level], labels) for level in sorted(said)]
        return replace(found, audit=replace(found.audit, quantiles=quantiles))

    def columns(self, weighed: bool) -> Sequence[str]:
        if self.intervals:
            return ["forecast", *interval_columns(self.intervals)]
        return [
            "forecast",
            *(f"q{level:.15g}" for level in sorted([self.loss.level, *self.others])),
        ]

    def column(self, name: str, batch: Batch, outputs: Outputs) -> Any:
        place = self.columns(False).index(name)
        if place and self.others:  # the forecast is among the quantiles, which are in order
            place = np.argsort([self.loss.level, *self.others])[place - 1]
        return outputs.issued[:, place]

    def _companions(self) -> list[Learn]:
        return [
            Learn(replace(self.method, loss=ForecastLoss(PINBALL, level)), f"quantile {k}")
            for k, level in enumerate(self.levels)
        ]

    def _uncrossed(self, said: Floats, forecast: Floats) -> Floats:
        """The forecast stays as it is, since the guarantee is about it."""
        said[:, np.argsort(self.levels)] = np.sort(said, axis=1)
        if self.intervals:
            return said
        is_below = np.array(self.others) < self.loss.level
        return np.where(is_below, np.minimum(said, forecast), np.maximum(said, forecast))


def learn_task(
    method: LinearMethod, others: Sequence[float], intervals: Sequence[float], weight: str | None
) -> Learn:
    if intervals and method.loss.kind in (LOG, PINBALL):
        raise InputError("an interval goes with square or absolute loss, not classes or quantiles")
    if not (others or intervals):
        return Learn(method, weight=weight)
    return LearnQuantiles(method, weight=weight, others=tuple(others), intervals=tuple(intervals))


def _quantile_record(level: float, said: Floats, labels: Floats) -> QuantileRecord:
    loss = float(issued_losses(ForecastLoss(PINBALL, level), said, labels).sum())
    return QuantileRecord(level, len(labels), loss, float((labels <= said).mean()))
