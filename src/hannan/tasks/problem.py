"""Experts, outcomes and a loss: all that is needed to audit any forecasts of them."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial, reduce
from operator import add
from typing import Any

import numpy as np

from hannan.arrays import Floats, Ints, refuse_huge
from hannan.compiling import stack
from hannan.errors import InputError
from hannan.losses.forecast import PINBALL, ForecastLoss, admit_forecasts, check_outcomes
from hannan.protocol.schedule import Schedule, Timing, due_turns, plan, round_numbers
from hannan.protocol.spans import Span, spans
from hannan.regret.audit import Audit, Guarantee, Questions
from hannan.regret.calibration import quantile_records
from hannan.regret.findings import Findings
from hannan.regret.forecasts import compare, expert_records
from hannan.regret.sampling import sample_series
from hannan.regret.scored import Scored, select_scored, tally
from hannan.threads import side_by_side

_CELLS_TO_A_SPAN = 1 << 19


@dataclass(frozen=True)
class Problem:
    loss: ForecastLoss
    given: Floats  # (rows, experts)
    outcomes: Floats
    timing: Timing
    levels: Floats | None = None  # each series' quantile level, if they differ
    targets: Ints | None = None  # rows with one code are quantiles of one outcome

    def __post_init__(self) -> None:
        if len(self.given) != len(self.outcomes):
            rows, outcomes = len(self.given), len(self.outcomes)
            raise InputError(f"there are {rows} rows of forecasts but {outcomes} outcomes")
        if len(self.given) == 0:
            raise InputError(f"there is nothing to combine: the shape is {self.given.shape}")
        refuse_huge(self.outcomes)
        check_outcomes(self.loss, self.outcomes)

    @cached_property
    def experts(self) -> Floats:
        return admit_forecasts(self.loss, self.given)

    @cached_property
    def schedule(self) -> Schedule:
        return plan(len(self.outcomes), self.timing)

    @cached_property
    def rounds(self) -> Ints:
        """Each turn's round within its series."""
        return round_numbers(self.schedule, self.timing)

    @cached_property
    def series_levels(self) -> Floats:
        if self.levels is not None:
            return self.levels
        count = 1 if self.timing.series is None else self.timing.series.max() + 1
        return np.full(count, self.loss.level)

    def in_order(self, forecasts: Floats) -> Floats:
        """The forecasts with each target's quantiles sorted, so that they never cross."""
        if self.targets is None:
            return forecasts
        assert self.timing.series is not None
        rows = np.flatnonzero(~np.isnan(forecasts))
        targets, ordered = self.targets[rows], forecasts.copy()
        by_level = np.lexsort((self.series_levels[self.timing.series[rows]], targets))
        ordered[rows[by_level]] = forecasts[rows][np.lexsort((forecasts[rows], targets))]
        return ordered

    def scored(self, forecasts: Floats, span: Span | None = None) -> Scored:
        span = span or Span(slice(0, len(self.series_levels)), slice(0, len(forecasts)))
        levels: Any = self.series_levels[span.series].copy()
        losses = stack([self.loss], np.zeros(len(levels), int))._replace(level=levels)
        data = self.experts, self.outcomes, forecasts
        return select_scored(losses, self.schedule, span, (self.rounds, self._due), *data)

    def findings(self, forecasts: Floats, examine: Callable[[Scored], Findings]) -> Findings:
        """Examine the series a few at a time, on every core.

        The cuts do not depend on the number of cores, so neither does the rounding.
        """
        count, turns = len(self.series_levels), _CELLS_TO_A_SPAN // self.given.shape[1]
        pieces = spans(self.schedule, np.arange(count), count, max(turns, 1))
        _ = self.rounds, self._due  # worked out once, before the threads need them
        return reduce(add, side_by_side(lambda span: examine(self.scored(forecasts, span)), pieces))

    def examine(self, scored: Scored, names: Sequence[Hashable], asked: Questions) -> Findings:
        """All but the rule's claim."""
        totals, count = tally(scored), len(scored.outcomes)
        loss, quantiles = float(totals.run.sum()), self.loss.kind == PINBALL and count > 0
        audit = Audit(
            loss=loss,
            scored_rows=count,
            comparators=compare(scored, totals, names, asked),
            guarantee=Guarantee("none claimed"),
            experts=expert_records(totals, names),
            quantiles=quantile_records(scored, totals.run) if quantiles else None,
            weighted_interval_score=None if self.targets is None or not count else 2 * loss / count,
        )
        if not (count and asked.switches):
            return Findings(audit)
        return Findings(audit, sample=sample_series(scored, totals, self.timing.time, asked.seed))

    def audit(self, forecasts: Floats, names: Sequence[Hashable], asked: Questions) -> Audit:
        """For forecasts that no rule makes a claim about."""
        examine = partial(self.examine, names=names, asked=asked)
        return self.findings(forecasts, examine).conclude(asked)

    @cached_property
    def _due(self) -> Ints:
        return due_turns(self.schedule)
