"""Audit forecasts that were made elsewhere."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from os import PathLike
from typing import Any, Self, Unpack

import polars as pl

from hannan.api.run import Run
from hannan.arrays import as_floats, refuse_huge
from hannan.engine.execute import ScaleOptions, execute, for_reading
from hannan.engine.inputs import Inputs
from hannan.engine.opening import as_names
from hannan.engine.request import ExpertRequest
from hannan.errors import CellError, InputError
from hannan.losses.forecast import ForecastLoss, admit_forecasts
from hannan.regret.audit import DEFAULT_SWITCHES, Audit
from hannan.tables import Panel, Roles, Table
from hannan.tasks.audit import AuditForecasts
from hannan.tasks.batch import Batch


def audit(
    data: Any,
    target: Any = None,
    forecast: Any = None,
    *,
    loss: str | None = None,
    quantile: float | str | None = None,
    switches: int = DEFAULT_SWITCHES,
    segments: Sequence[int] = (),
    seed: int = 0,
    report: str | PathLike[str] | None = None,
    **options: Unpack[ScaleOptions],
) -> Audit:
    """What `forecast` lost against the experts in `data`. It is a column's name or an array.

    No guarantee is claimed, and nothing can show whether the forecasts used the past alone.
    `report` is a path at which to write the HTML report.

    >>> audit([[0, 4], [1, 5]], [1, 2], forecast=[2, 2]).comparators["best_expert"].regret
    -1.0
    """
    asked: dict[str, Any] = {"switches": switches, "segments": segments, "seed": seed}
    run = examine(data, target, forecast, loss, quantile, options | {"prepare": {"audit": asked}})
    if report is not None:
        run.report(report, **asked)
    return run.audit(**asked)


def examine(
    data: Any,
    target: Any,
    forecast: Any,
    loss: str | None,
    quantile: float | str | None,
    options: Any,
) -> Run:
    if forecast is None:
        raise InputError("give the forecasts to audit: a column's or a model's name, or an array")
    if "state" in options:
        raise TypeError("unexpected keyword argument 'state'")
    reading = for_reading(options)
    if isinstance(forecast, str):
        if isinstance(target, str) and forecast.casefold() == target.casefold():
            raise InputError("--forecast and --target name the same column")
        reading["ignore"] = [*as_names(options.get("ignore")), forecast]
    request = _Request(
        target=target, options=reading, loss=loss, quantile=quantile, forecast=forecast
    )
    return Run(execute(request, data, options))


@dataclass(frozen=True, kw_only=True)
class _Request(ExpertRequest):
    forecast: Any  # a column's name, or the forecasts themselves
    learns = False

    @property
    def has_loose_columns(self) -> bool:
        return self.has_own_outcomes or not isinstance(self.forecast, str)

    def task(self, loss: ForecastLoss, batch: Batch) -> AuditForecasts:
        return AuditForecasts(loss)

    def settled(self, inputs: Inputs) -> tuple[Self, Roles, list[pl.Series]]:
        request, roles, columns = super().settled(inputs)
        assert inputs.table
        name = inputs.table.column(self.forecast)
        audited = pl.Series(name, inputs.batch.audited)
        return request, replace(roles, ignore=[*roles.ignore, name]), [*columns, audited]

    def _inputs(self, batch: Batch, table: Table | None, panel: Panel | None) -> Inputs:
        inputs, named = super()._inputs(batch, table, panel), isinstance(self.forecast, str)
        values = table.numbers([self.forecast])[:, 0] if table and named else self.forecast
        values = as_floats(values, "the forecasts to audit", axes=1)
        if len(values) != len(batch.scored_outcomes):
            raise InputError(
                f"{len(values)} forecasts to audit, for {len(batch.scored_outcomes)} outcomes"
            )
        try:
            refuse_huge(values)
            values = admit_forecasts(inputs.task.loss, values)
        except CellError as bad:
            if table and named:
                raise table.error(bad.row, table.column(self.forecast), bad.problem) from None
            raise InputError(f"row {bad.row} of the forecasts to audit: {bad.problem}") from None
        return replace(inputs, batch=replace(batch, audited=values))
