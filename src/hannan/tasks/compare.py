"""Rank the experts, their mean, their median and some rules."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from hannan.arrays import Flags, Floats, Ints, refuse_huge
from hannan.errors import InputError
from hannan.inference.metrics import METRICS, Metric
from hannan.inference.plain import mean_and_median
from hannan.inference.ranking import Scores, Sheets
from hannan.losses.forecast import PINBALL, ForecastLoss, admit_forecasts
from hannan.names import loose_name
from hannan.regret.audit import Audit, Guarantee, Questions
from hannan.regret.findings import Findings
from hannan.regret.running import Payments
from hannan.tasks.batch import NO_ROWS, Batch, Outputs
from hannan.tasks.combine import Combine
from hannan.tasks.contest import Contest
from hannan.tasks.learners import Learners
from hannan.tasks.scoring import check_forecasts
from hannan.tasks.task import Earlier, Task, Wanted


@dataclass(frozen=True)
class Beside:
    """What a table holds for a comparison, beside its batch."""

    per: Sequence[str] = ()
    groups: Ints | None = None  # each row's place in `keys`
    keys: Sequence[tuple[Any, ...]] = ((),)
    scales: Floats | None = None  # (series, 2), from a history
    ends: Floats | None = None  # (2, rows, experts): the experts' own intervals


@dataclass(frozen=True, kw_only=True)
class Compare(Task):
    """Its forecast is the mean. A row's cache holds the median, and all that the rules issued."""

    loss: ForecastLoss
    rules: Sequence[Combine]
    baseline: str | None
    metric: Metric | None
    season: int
    interval: float | None
    beside: Beside = field(default_factory=Beside)
    is_watched = False

    @property
    def rule_name(self) -> str | None:  # type: ignore[override]
        return ", ".join(rule.rule_name for rule in self.rules) or None

    def check(self, batch: Batch) -> None:
        for loss in {self.loss, self._scored_by}:
            check_forecasts(loss, batch)
        refuse_huge(batch.inputs)
        self._baseline(self._names(batch))

    def predict(self, learners: Learners, earlier: Earlier, wanted: Wanted) -> Outputs:
        plain = mean_and_median(learners.batch.inputs)
        if not wanted.findings:
            return Outputs(plain[:, :1], plain[:, 0], NO_ROWS)
        issued = [
            rule.predict(_own(learners, rule), earlier, Wanted()).issued for rule in self.rules
        ]
        ends = [own[:, 1:] for own in issued]
        caches = np.hstack([plain, *(own[:, :1] for own in issued), *ends])
        return Outputs(plain[:, :1], plain[:, 0], caches)

    def findings(self, batch: Batch, outputs: Outputs, asked: Questions) -> Findings:
        names, count = self._names(batch), len(batch.names)
        others, ends = np.hsplit(outputs.caches, [len(names) - count])
        baseline, wanted = self._baseline(names), ~np.isnan(outputs.forecasts)
        experts, others = (
            admit_forecasts(self._scored_by, each) for each in (batch.inputs, others)
        )
        contest = Contest(
            batch,
            self.loss,
            experts,
            others,
            references=(baseline, count + 1),
            metric=self.metric,
            season=self.season,
            given_scales=self.beside.scales,
        )
        coverage = self._coverage(contest, ends, wanted) if self.interval else {}
        sheets = coverage
        if self.metric != METRICS["coverage"]:
            sheets = self._scores(contest, wanted)
        kinds = [*["expert"] * count, "mean", "median", *["rule"] * len(self.rules)]
        scores = Scores(names, kinds, baseline, [*self.beside.per], self.interval, sheets, coverage)
        return Findings(Audit(0.0, 0, {}, Guarantee("none claimed")), scores=scores)

    def payments(
        self, batch: Batch, outputs: Outputs, audit: Audit, segments: Sequence[int]
    ) -> Payments:
        raise TypeError("a comparison has no regret to follow")

    def _scores(self, contest: Contest, wanted: Flags) -> Sheets:
        batch, metric = contest.batch, self.metric
        if metric and metric.kind != PINBALL and batch.levels is not None:
            wanted = wanted & (batch.levels[batch.series] == 0.5)
        if metric and metric.is_signed:
            outcomes = batch.scored_outcomes[:, None]
            experts, others = contest.experts - outcomes, contest.others - outcomes
            contest = replace(contest, experts=experts, others=others)
        return self._by_group(contest, wanted)

    def _coverage(self, contest: Contest, issued_ends: Floats, wanted: Flags) -> Sheets:
        """Each row counts for whether its interval held the outcome, less the level."""
        batch, level = contest.batch, self.interval
        assert level
        if batch.levels is not None:
            lower, upper = _central(batch, np.hstack([batch.inputs, contest.others]), level)
            wanted = wanted & ~np.isnan(lower + upper).all(axis=1)
        else:
            stated = self.beside.ends
            if stated is None:
                stated = np.full((2, *batch.inputs.shape), np.nan)
            lower, upper = (
                np.hstack([end, mean_and_median(end), issued_ends[:, side::2]])
                for side, end in enumerate(stated)
            )
        outcomes = batch.scored_outcomes[:, None]
        held = (lower <= outcomes) & (outcomes <= upper)
        misses = np.where(np.isnan(lower + upper), np.nan, held - level)
        experts, others = np.hsplit(misses, [len(batch.names)])
        contest = replace(contest, experts=experts, others=others, metric=METRICS["coverage"])
        return self._by_group(contest, wanted)

    def _by_group(self, contest: Contest, wanted: Flags) -> Sheets:
        steps, keys = contest.steps(wanted), self.beside.keys
        parts = [steps]
        if self.beside.groups is not None:
            groups = self.beside.groups[contest.order[steps]]
            cuts = np.bincount(groups, minlength=len(keys)).cumsum()[:-1]
            parts = np.split(steps[np.argsort(groups, kind="stable")], cuts)
        return {key: contest.sheet(own) for key, own in zip(keys, parts, strict=True) if len(own)}

    @property
    def _scored_by(self) -> ForecastLoss:
        metric = self.metric
        return self.loss if metric is None or metric.is_signed else ForecastLoss(metric.kind)

    def _names(self, batch: Batch) -> list[str]:
        """An expert keeps its name, even if that is `mean`."""
        experts = [*map(str, batch.names)]
        ours = "mean", "median", *(rule.rule_name for rule in self.rules)
        return [*experts, *(f"{name} (hannan)" if name in experts else name for name in ours)]

    def _baseline(self, names: list[str]) -> int:
        if self.baseline is None:
            return len(names) - len(self.rules) - 2
        for spelled in str, loose_name:
            if spelled(self.baseline) in (known := [*map(spelled, names)]):
                return known.index(spelled(self.baseline))
        raise InputError(
            f"the baseline {self.baseline!r} is none of those compared: {', '.join(names[-30:])}"
        )


def _own(learners: Learners, rule: Combine) -> Learners:
    """Without the context or the pools that are there only for another rule."""
    batch, method = learners.batch, rule.method
    context = batch.context if method.rooms else None
    pools = batch.pools if method.pooled else None
    if context is batch.context and pools is batch.pools:
        return learners
    return replace(learners, batch=replace(batch, context=context, pools=pools))


def _central(batch: Batch, forecasts: Floats, level: float) -> tuple[Floats, Floats]:
    """The two quantiles that make this interval, on the rows of the upper one."""
    assert batch.levels is not None
    levels, ends = batch.levels[batch.series], ((1 - level) / 2, (1 + level) / 2)
    is_lower, is_upper = (np.isclose(levels, end) for end in ends)
    if batch.targets is None or not (is_lower.any() and is_upper.any()):
        raise InputError(f"--interval {level:g} needs the quantiles {ends[0]:g} and {ends[1]:g}")
    lower = np.full((batch.targets.max() + 1, forecasts.shape[1]), np.nan)
    lower[batch.targets[is_lower]] = forecasts[is_lower]
    return lower[batch.targets], np.where(is_upper[:, None], forecasts, np.nan)
