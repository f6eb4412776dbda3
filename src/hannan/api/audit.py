"""Audit forecasts that were made elsewhere."""

from collections.abc import Sequence
from os import PathLike
from typing import Any, Unpack

import numpy as np

from hannan.api.opening import TableOptions, listed, read_forecasts
from hannan.api.telling import MadeElsewhere, story_of, write_report
from hannan.arrays import as_floats, refuse_huge
from hannan.errors import CellError, InputError
from hannan.losses.forecast import admit_forecasts
from hannan.regret.audit import DEFAULT_SWITCHES, Audit, Questions
from hannan.report.overview import Overview
from hannan.tasks.by_target import with_targets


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
    **table: Unpack[TableOptions],
) -> Audit:
    """What `forecast` lost against the experts in `data`. It is a column's name or an array.

    No guarantee is claimed, and nothing can show whether the forecasts used the past alone.
    `report` is a path at which to write the HTML report.

    >>> audit([[0, 4], [1, 5]], [1, 2], forecast=[2, 2]).comparators["best_expert"].regret
    -1.0
    """
    asked = Questions(switches, segments, seed)
    overview, found, rows = examine(data, target, forecast, loss, quantile, asked, table)
    if report is not None:
        write_report(story_of(overview, found, rows, asked.segments), report)
    return found


def examine(
    data: Any,
    target: Any,
    forecast: Any,
    loss: str | None,
    quantile: float | str | None,
    asked: Questions,
    options: TableOptions,
) -> tuple[Overview, Audit, MadeElsewhere]:
    if forecast is None:
        raise InputError("give the forecasts to audit: a column's or a model's name, or an array")
    named = isinstance(forecast, str)
    if named and isinstance(target, str) and forecast.casefold() == target.casefold():
        raise InputError("--forecast and --target name the same column")
    if named:
        options = options | {"ignore": [*listed(options.get("ignore")), forecast]}
    inputs, problem = read_forecasts(data, target, loss, quantile, 0, options)
    table = inputs.table
    values = table.numbers([forecast])[:, 0] if table and named else forecast
    values = as_floats(values, "the forecasts to audit", axes=1)
    if len(values) != len(problem.outcomes):
        raise InputError(f"{len(values)} forecasts to audit, for {len(problem.outcomes)} outcomes")
    with inputs.naming_cells():
        refuse_huge(problem.experts)
    try:
        refuse_huge(values)
        values = admit_forecasts(problem.loss, values)
    except CellError as bad:
        if table and named:
            raise table.error(bad.row, table.column(forecast), bad.problem) from None
        raise InputError(f"row {bad.row} of the forecasts to audit: {bad.problem}") from None
    values = np.where(np.isnan(problem.experts).all(axis=1), np.nan, values)
    found = problem.audit(values, inputs.names, asked)
    found = with_targets(found, problem, values, inputs.names, asked)
    return inputs.overview(None, problem, values), found, MadeElsewhere(inputs, problem, values)
