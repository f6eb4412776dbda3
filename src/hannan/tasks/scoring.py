"""Holding any forecasts of a batch's outcomes against its experts."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from operator import add
from typing import Any

import numpy as np

from hannan.arrays import Floats, refuse_huge
from hannan.compiling import stack
from hannan.errors import InputError
from hannan.inference.plain import mean_and_median
from hannan.inference.verdict import Rivalry
from hannan.losses.forecast import PINBALL, ForecastLoss, admit_forecasts, check_outcomes
from hannan.protocol.spans import Span, spans
from hannan.regret.audit import Audit, Guarantee, Questions
from hannan.regret.calibration import quantile_records
from hannan.regret.findings import Findings
from hannan.regret.forecasts import expert_comparators, expert_records
from hannan.regret.sampling import sample_series
from hannan.regret.scored import Scored, has_median, select_scored, tally
from hannan.tasks.batch import Batch
from hannan.tasks.contest import Contest
from hannan.threads import side_by_side

_CELLS_TO_A_SPAN = 1 << 19

# Adds a rule's claim to what was found about some series.
Claiming = Callable[[Findings, Scored], Findings]


def check_forecasts(loss: ForecastLoss, batch: Batch) -> None:
    outcomes = batch.scored_outcomes
    if len(batch) != len(outcomes):
        raise InputError(f"there are {len(batch)} rows of forecasts but {len(outcomes)} outcomes")
    if len(batch) == 0:
        raise InputError(f"there is nothing to combine: the shape is {batch.inputs.shape}")
    refuse_huge(outcomes)
    check_outcomes(loss, outcomes)
    admit_forecasts(loss, batch.inputs)


@dataclass(frozen=True)
class Scoring:
    loss: ForecastLoss
    batch: Batch

    def scored(self, forecasts: Floats, span: Span | None = None) -> Scored:
        batch = self.batch
        span = span or Span(slice(0, batch.series_count), slice(0, len(batch)))
        levels: Any = self.levels[span.series].copy()
        losses = stack([self.loss], np.zeros(len(levels), int))._replace(level=levels)
        data = self._experts, batch.scored_outcomes, forecasts
        return select_scored(losses, batch.schedule, span, batch.rounds, batch.due, *data)

    def findings(
        self, forecasts: Floats, asked: Questions, claiming: Claiming | None = None
    ) -> Findings:
        found = self._with_rivalry(self._of_all_series(forecasts, asked, claiming), forecasts)
        if not self.batch.target_rows:
            return found
        # Losses in different units add up to no score, so each target has its own audit too.
        targets = {
            name: self._of_one_target(np.where(rows, forecasts, np.nan), asked)
            for name, rows in self.batch.target_rows.items()
        }
        audit = replace(found.audit, weighted_interval_score=None)
        return replace(found, audit=audit, targets=targets)

    def _of_one_target(self, forecasts: Floats, asked: Questions) -> Findings:
        audit = self._of_all_series(forecasts, asked, None).audit
        return self._with_rivalry(Findings(audit), forecasts)

    def _with_rivalry(self, found: Findings, forecasts: Floats) -> Findings:
        if not (found.audit.scored_rows and has_median(self.loss)):
            return found
        others = np.column_stack([self._plain, forecasts])
        run = len(self.batch.names) + 2
        contest = Contest(self.batch, self.loss, self._experts, others, references=[run])
        sheet = contest.sheet(contest.steps(~np.isnan(forecasts)))
        return replace(found, rivalry=Rivalry(self.batch.names, sheet))

    def _of_all_series(
        self, forecasts: Floats, asked: Questions, claiming: Claiming | None
    ) -> Findings:
        """A few at a time, on every core. The cuts, and so the rounding, are the same on any."""

        def examine(span: Span) -> Findings:
            scored = self.scored(forecasts, span)
            found = self._examine(scored, asked)
            return claiming(found, scored) if claiming and len(scored.outcomes) else found

        batch, count = self.batch, self.batch.series_count
        steps = max(_CELLS_TO_A_SPAN // batch.inputs.shape[1], 1)
        _ = batch.rounds, batch.due, self._experts, self._medians  # before the threads need them
        return reduce(
            add, side_by_side(examine, spans(batch.schedule, np.arange(count), count, steps))
        )

    def _examine(self, scored: Scored, asked: Questions) -> Findings:
        batch, totals, count = self.batch, tally(scored), len(scored.outcomes)
        loss, quantiles = float(totals.run.sum()), self.loss.kind == PINBALL and count > 0
        audit = Audit(
            loss=loss,
            scored_rows=count,
            comparators=expert_comparators(scored, totals, batch.names, asked, self._medians),
            guarantee=Guarantee("none claimed"),
            experts=expert_records(totals, batch.names),
            quantiles=quantile_records(scored, totals.run) if quantiles else None,
            weighted_interval_score=None
            if batch.targets is None or not count
            else 2 * loss / count,
        )
        if not (count and asked.switches):
            return Findings(audit)
        return Findings(audit, sample=sample_series(scored, totals, batch.timing.time, asked.seed))

    @cached_property
    def _experts(self) -> Floats:
        return admit_forecasts(self.loss, self.batch.inputs)

    @cached_property
    def _plain(self) -> Floats:
        return mean_and_median(self._experts)

    @cached_property
    def _medians(self) -> Floats | None:
        return self._plain[:, 1] if has_median(self.loss) else None

    @cached_property
    def levels(self) -> Floats:
        given = self.batch.levels
        return np.full(self.batch.series_count, self.loss.level) if given is None else given
