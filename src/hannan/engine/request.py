"""What a call asked for, apart from the data: how to read a table, and which task to run on it."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import polars as pl

from hannan.arrays import Floats, as_floats
from hannan.engine.inputs import Inputs
from hannan.engine.missing_columns import excuse
from hannan.engine.opening import TableOptions, is_table, open_layout, roles_of
from hannan.engine.summing import with_sums
from hannan.errors import InputError
from hannan.losses.forecast import ForecastLoss, forecast_loss
from hannan.names import loose_name
from hannan.protocol.schedule import Timing
from hannan.state.job import Job
from hannan.tables import Panel, Roles, Table, read_panel
from hannan.tables.context import read_context
from hannan.tables.groups import group_quantiles, group_series
from hannan.tables.horizons import horizons_among
from hannan.tables.layouts.hub.reading import REPORTED, TARGET, reported_outcomes, rows_by_target
from hannan.tables.layouts.long import widen
from hannan.tables.screening import refuse_non_forecasts
from hannan.tables.stated_intervals import stated_errors, stated_intervals
from hannan.tasks.batch import Batch
from hannan.tasks.sums import Sums
from hannan.tasks.task import Task

# A pool's round must fit in memory. The limit is fixed, so that no forecast depends on the machine.
MOST_POOLED_UNASKED = 20_000
NOT_POOLED = "There are too many series to pool them unasked; --pool insists."


@dataclass(frozen=True, kw_only=True)
class Request(ABC):
    """A `job` is that of the state, if the run has one. Its tables may hold outcomes alone."""

    target: Any = None  # a column's name, the outcomes themselves, or None
    delay: int = 0
    pool: Sequence[str] = ()
    options: TableOptions = field(default_factory=TableOptions)  # its `by` includes the pool's keys
    sums: Sums | None = None
    has_future = False  # whether its run can `predict`

    def __post_init__(self) -> None:
        for name in self.options.keys() - TableOptions.__annotations__.keys():
            raise TypeError(f"unexpected keyword argument {name!r}")

    @property
    def has_own_outcomes(self) -> bool:
        """Whether they were given beside the table, and not in it."""
        return not isinstance(self.target, str | int | None)

    @property
    def has_loose_columns(self) -> bool:
        """Whether anything was, so that the table cannot be cut up."""
        return self.has_own_outcomes

    def partition_keys(self, roles: Roles) -> list[str]:
        """Those that tell apart the series that share no pool, no sums and no outcomes."""
        across = *self.pool, self.sums and self.sums.key, roles.horizon
        tied = {loose_name(key) for key in across if key}
        return [key for key in roles.by if loose_name(key) not in tied]

    @abstractmethod
    def read(self, data: Any, job: Job | None) -> Inputs: ...

    @abstractmethod
    def read_rows(self, table: Table, roles: Roles, job: Job | None) -> Inputs:
        """As `read`, for some rows of a table whose roles are settled."""

    @abstractmethod
    def settled(self, inputs: Inputs) -> tuple[Self, Roles, list[pl.Series]]:
        """What reads other rows just as these were read, and its columns beside the keys."""

    @property
    def needs_labels(self) -> bool:
        """Whether every partition must know of all the table's labels before it starts."""
        return False

    def labels_in(self, table: Table) -> list[Any]:
        return []

    def with_its_labels(self, task: Task) -> Any:
        return task

    def with_labels(self, labels: list[Any]) -> Self:
        return self

    def _require_aligned(self, data: Any) -> None:
        both = hasattr(data, "iloc") and hasattr(self.target, "iloc")
        if both and not data.index.equals(self.target.index):
            raise InputError("the frame and the outcomes have different indexes; align them first")


@dataclass(frozen=True, kw_only=True)
class ExpertRequest(Request):
    """For a table with a column for each expert."""

    loss: str | None = None
    quantile: float | str | None = None  # a level, or a column of them
    context: Sequence[str] = ()
    has_outcomes = True
    learns = True

    @abstractmethod
    def task(self, loss: ForecastLoss, batch: Batch) -> Task: ...

    @property
    def reads_context(self) -> bool:
        """Whether the rule does, and so also has its own way to learn from a pool."""
        return False

    def read(self, data: Any, job: Job | None) -> Inputs:
        column = self.quantile if isinstance(self.quantile, str) else None
        roles = replace(roles_of(self.target, self.options, column), context=tuple(self.context))
        if not is_table(data):
            if roles.target is not None or column or self.context or any(self.options.values()):
                raise InputError("column names and table options need a pandas or Polars frame")
            values = as_floats(data, "the experts' columns", axes=2)
            batch = Batch(
                range(values.shape[1]), values, self._outcomes(None), Timing(delay=self.delay)
            )
            return self._summed(self._inputs(batch, None, None), job)

        self._require_aligned(data)
        wants_target = self.has_outcomes and not self.has_own_outcomes
        if job and wants_target and roles.target is None:  # a table of forecasts alone shows none
            roles = replace(roles, target=job.settings.get("target"))
        table, roles = open_layout(data, roles, self.options, self.delay, wants_target)
        excused = excuse(table, roles, job)
        table, request = self._pooling(excused.table, roles.alike, job)
        table, roles = self.prepared(table, excused.roles)
        if is_long := roles.model or roles.value:
            if self.has_own_outcomes:
                raise InputError("a long table must hold its own outcomes: name their column")
            table, roles = widen(table, roles)
        inputs = request.read_rows(table, roles, job)
        if not is_long:
            excused.refuse_newcomers(inputs.batch.names)
        return inputs

    def prepared(self, table: Table, roles: Roles) -> tuple[Table, Roles]:
        """What the task needs done to a table, wide or long, before it is read."""
        return table, roles

    def read_rows(self, table: Table, roles: Roles, job: Job | None) -> Inputs:
        level, known = self._level, job.names if job else []
        panel = read_panel(
            table, roles, bool(job), delay=self.delay, level=level, known=known, learns=self.learns
        )
        outcomes = self._outcomes(panel)
        if self.has_own_outcomes and outcomes is not None:
            if (name := getattr(self.target, "name", None)) in panel.experts:
                raise InputError(f"the outcomes {name!r} are a column of the frame: pass that name")
            if len(outcomes) == len(table) and not roles.experts:
                levels = level if panel.levels is None else panel.levels
                given = panel.experts, panel.forecasts, outcomes, panel.series, panel.time, levels
                refuse_non_forecasts(table, *given, known)
        timing = Timing(panel.series, panel.time, panel.known_at, panel.rank, self.delay)
        batch = Batch(panel.experts, panel.forecasts, outcomes, timing, levels=panel.levels)
        if self.reads_context:
            batch = replace(batch, context=read_context(table, panel))
        if self.has_intervals:
            horizons = horizons_among(panel.id_keys, panel.roles.horizon, panel.rank)
            stated = stated_errors(table, panel)
            batch = replace(batch, horizons=horizons, stated_errors=stated)
        if self.pool and panel.series_keys is not None:
            pools = group_series(panel.series_keys, [table.column(key) for key in self.pool])
            batch = replace(batch, pools=pools)
        if panel.levels is not None and outcomes is not None:
            if level is not None:
                raise InputError(f"{table.source} has its own levels; leave out --quantile")
            batch = replace(batch, targets=group_quantiles(table, panel, outcomes))
        if (reported := reported_outcomes(table)) is not None:
            batch = replace(
                batch, outcomes=reported, revised=outcomes, target_rows=rows_by_target(table)
            )
        return self._summed(self._inputs(batch, table, panel), job)

    def settled(self, inputs: Inputs) -> tuple[Self, Roles, list[pl.Series]]:
        table, panel = inputs.table, inputs.panel
        assert table and panel
        of_hub = [table.cells[name] for name in (REPORTED, TARGET) if name in table.cells]
        stated = stated_intervals(table, panel) if self.has_intervals else []
        ends = [name for interval in stated for name in interval.ends]
        ignored = [name for name in panel.roles.ignore if name in panel.keys]
        roles = replace(
            panel.roles, experts=panel.experts, ignore=[*ignored, *(c.name for c in of_hub)]
        )
        numbers = [*panel.forecasts.T, *table.try_numbers(ends)[0].T]
        context = [table.cells[name] for name in roles.context if name not in panel.keys]
        columns = [
            *map(pl.Series, [*panel.experts, *ends], numbers, strict=True),
            *context,
            *of_hub,
        ]
        return (
            replace(self, pool=inputs.pool, sums=getattr(inputs.task, "sums", None)),
            roles,
            columns,
        )

    def _pooling(self, table: Table, alike: Sequence[str], job: Job | None) -> tuple[Table, Self]:
        """Pool as the layout offers, unless the user chose, or the job began without a pool."""
        began_with = job.settings.get("pool") if job else None
        if self.pool or began_with == [] or not (alike and self.reads_context):
            return table, self
        keys = table.cells[[table.column(name) for name in alike]]
        if began_with is None and keys.n_unique() > MOST_POOLED_UNASKED:
            return replace(table, notes=[*table.notes, NOT_POOLED]), self
        return table, replace(self, pool=alike)

    @property
    def has_intervals(self) -> bool:
        return False

    @property
    def _level(self) -> float | None:
        return None if isinstance(self.quantile, str) else self.quantile

    def _outcomes(self, panel: Panel | None) -> Floats | None:
        if self.has_own_outcomes:
            return as_floats(self.target, "the outcomes", axes=1)
        if self.has_outcomes and panel is None:
            raise InputError("give the outcomes as well as the forecasts")
        return panel.outcomes if panel else None

    def _summed(self, inputs: Inputs, job: Job | None) -> Inputs:
        return with_sums(inputs, self.sums, job) if self.sums else inputs

    def _inputs(self, batch: Batch, table: Table | None, panel: Panel | None) -> Inputs:
        if panel and panel.roles.by:
            batch = replace(batch, has_series=True)
        loss = forecast_loss(self.loss, self._level if batch.levels is None else 0.5)
        return Inputs(self.task(loss, batch), batch, table, panel, self.pool)
