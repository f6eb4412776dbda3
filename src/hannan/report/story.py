"""All that a report is told of a run."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from hannan.arrays import Flags, Floats, Ints
from hannan.inference.metrics import OF_RUNS
from hannan.monitor.alarms import Alarm
from hannan.monitor.health import Health
from hannan.regret.audit import Audit, Comparator
from hannan.regret.running import Payments
from hannan.report.clock import Clock
from hannan.report.overview import Overview
from hannan.report.words import Measure
from hannan.tables.picking import described


@dataclass(frozen=True)
class History:
    """A run row by row, in any order. The quantile levels of one outcome count as one series."""

    clock: Clock
    steps: Ints
    ranks: Ints  # the order of a round's rows
    series: Ints
    series_keys: pl.DataFrame | None
    levels: Floats | None  # if there are several
    target: str | None
    outcomes: Floats
    forecasts: Floats
    paid: Payments
    experts: Floats | None = None  # NaN where absent
    weights: Floats | None = None  # NaN in a row that an earlier run forecast
    offsets: Floats | None = None
    intervals: Floats | None = None  # each level's lower and upper end, the narrowest first
    probabilities: Floats | None = None  # (rows, classes); the outcomes are then positions

    @cached_property
    def scored(self) -> Flags:
        return ~np.isnan(self.outcomes) & ~np.isnan(self.forecasts)

    @cached_property
    def weighed(self) -> Flags:
        """The rows whose weights are known."""
        if self.weights is None:
            return np.zeros(len(self.steps), dtype=bool)
        return ~np.isnan(self.forecasts) & ~np.isnan(self.weights[:, 0])

    def spans_rounds(self, rows: Flags) -> bool:
        """Whether these rows could make a line."""
        return bool(rows.any() and np.ptp(self.steps[rows]) > 0)

    def only(self, rows: Flags) -> History:
        """These rows alone, among which must be all that are scored."""
        used, steps = np.unique(self.steps[rows], return_inverse=True)
        kept: dict[str, Any] = {
            each.name: values[rows]
            for each in fields(self)
            if isinstance(values := getattr(self, each.name), np.ndarray)
        }
        kept["steps"], kept["clock"] = steps, replace(self.clock, places=self.clock.places[used])
        return replace(
            self, paid=self.paid._replace(rows=rows.cumsum()[self.paid.rows] - 1), **kept
        )

    def mean_weights(self, from_step: int = 0) -> Floats:
        assert self.weights is not None
        return self.weights.mean(axis=0, where=(self.weighed & (self.steps >= from_step))[:, None])

    def series_name(self, series: int) -> str:
        keys = {} if self.series_keys is None else self.series_keys.row(series, named=True)
        return described(keys)


@dataclass(frozen=True)
class Story:
    """Without a `history`, a report has its words and tables and the figures that totals allow."""

    overview: Overview
    audit: Audit
    history: History | None = None
    source: str | None = None  # the table's name
    health: Health = field(default_factory=Health)
    alarms: Sequence[Alarm] = ()
    others: Mapping[str, Story] = field(default_factory=dict)  # a hub's other outputs

    @property
    def is_resumed(self) -> bool:
        return self.overview.state is not None and self.health.is_resumed

    @property
    def measure(self) -> Measure:
        return Measure(self.overview.loss_name)

    @property
    def rivals(self) -> tuple[str, str]:
        """The comparators that the answer is about: the naive one, and the best fixed choice."""
        has_experts = self.overview.features is None
        return ("mean", "best_expert") if has_experts else ("best_constant", "best_fixed")

    @property
    def weighs_series_alike(self) -> bool:
        """Whether the answer is in a scaled metric, and so differs from the totals."""
        verdict = self.audit.verdict
        return bool(verdict and verdict.series > 1 and OF_RUNS[verdict.metric].scaled)

    @property
    def best_expert_is_filled(self) -> bool:
        """Whether regret counts the mean for the answer's best expert, where that is absent."""
        best = self.audit.experts.get(self.audit.comparators["best_expert"].expert)
        return best is not None and best.rows < self.audit.scored_rows

    @property
    def comparators(self) -> dict[str, Comparator]:
        """Those that mean something on this table."""
        needed = {*self.rivals, self.audit.guarantee.comparator}
        return {
            name: each
            for name, each in self.audit.comparators.items()
            if name in needed or not self._is_idle(name, each)
        }

    def _is_idle(self, name: str, comparator: Comparator) -> bool:
        """Whether it has nothing to choose from, fits exactly, or has a choice for every 3 rows."""
        audit, experts = self.audit, sum(each.rows > 0 for each in self.audit.experts.values())
        if name == "median":
            return False
        free = {
            "best_linear": experts,
            "best_convex": experts - 1,
            "switching": comparator.switches,
        }
        return (
            (experts == 1 and name not in ("best_linear", "best_member"))
            or abs(comparator.loss) < 1e-12 * abs(audit.loss)
            or 3 * (free.get(name) or 0) * self.overview.series >= audit.scored_rows
        )

    @property
    def along(self) -> str:
        """Rows without real times support no statement about time."""
        return "over time" if self.overview.time_column else "by round"
