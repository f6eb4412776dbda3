"""Reading a task's input from arrays, a frame, a file or a hub."""

import os
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, TypedDict

from hannan.api.inputs import Inputs
from hannan.arrays import as_floats
from hannan.errors import InputError
from hannan.losses.forecast import forecast_loss
from hannan.protocol.schedule import Timing
from hannan.tables import Roles, Table, as_table, read_panel, read_table
from hannan.tables.groups import group_quantiles
from hannan.tables.layouts.hub.config import is_hub
from hannan.tables.layouts.hub.reading import read_hub, reported_outcomes, rows_by_target
from hannan.tables.layouts.long import widen
from hannan.tables.layouts.nixtla import nixtla_roles
from hannan.tables.roles import with_implied
from hannan.tables.screening import refuse_non_forecasts
from hannan.tables.table import listed as listed_briefly
from hannan.tasks.problem import Problem

Names = str | Sequence[str]


class TableOptions(TypedDict, total=False):
    """How to read a table, under the command line's names."""

    time: Names | None
    known_at: str | None
    horizon: str | None
    by: Names | None
    id: Names | None
    expert: Names | None
    ignore: Names | None
    missing: Names | None
    date_order: str | None
    decimal: str | None
    sheet: str | None
    round: str | None
    model: str | None
    value: str | None
    reporting_lag: int | None


def read_forecasts(
    data: Any,
    target: Any,
    loss: str | None,
    quantile: float | str | None,
    delay: int,
    options: TableOptions,
    outcomes_alone: bool = False,
) -> tuple[Inputs, Problem]:
    """Without a `target`, the table's layout must imply one."""
    column, level = (quantile, None) if isinstance(quantile, str) else (None, quantile)
    inputs = read_inputs(
        data, target, delay, options, column, outcomes_alone, scored=True, level=level
    )
    if inputs.outcomes is None:
        raise InputError("give the outcomes as well as the forecasts")
    levels = targets = None
    if inputs.table and inputs.panel and inputs.panel.roles.quantile:
        if level is not None:
            raise InputError(f"{inputs.table.source} has its own levels; leave out --quantile")
        level, levels = 0.5, inputs.panel.levels
        targets = group_quantiles(inputs.table, inputs.panel, inputs.outcomes)
    scorer = forecast_loss(loss, level)
    with inputs.naming_cells():
        problem = Problem(scorer, inputs.values, inputs.outcomes, inputs.timing, levels, targets)
    if inputs.table and (reported := reported_outcomes(inputs.table)) is not None:
        problem = replace(problem, reported=reported, target_rows=rows_by_target(inputs.table))
    return inputs, problem


def read_inputs(
    data: Any,
    target: Any,
    delay: int,
    options: TableOptions,
    quantile: str | None = None,
    outcomes_alone: bool = False,
    scored: bool = False,
    level: float | None = None,
) -> Inputs:
    """`target` is a column's name, the outcomes, or None. A `scored` task needs outcomes."""
    for name in options.keys() - TableOptions.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {name!r}")
    named = isinstance(target, str | int)
    outcomes = None if named or target is None else as_floats(target, "the outcomes", axes=1)
    if not (isinstance(data, str | os.PathLike) or hasattr(type(data), "columns")):
        if named or quantile or any(value is not None for value in options.values()):
            raise InputError("column names and table options need a pandas or Polars frame")
        values = as_floats(data, "the experts' columns", axes=2)
        return Inputs(range(values.shape[1]), values, outcomes, Timing(delay=delay))

    if hasattr(data, "iloc") and hasattr(target, "iloc") and not data.index.equals(target.index):
        raise InputError("the frame and the outcomes have different indexes; align them first")
    time = listed(options.get("time"))
    roles = Roles(
        target=str(target) if named else None,
        time=time[0] if time else None,
        time_parts=time[1:],
        horizon=options.get("horizon"),
        known_at=options.get("known_at"),
        by=listed(options.get("by")),
        id=listed(options.get("id")),
        experts=listed(options.get("expert")),
        ignore=listed(options.get("ignore")),
        quantile=quantile,
        round=options.get("round"),
        model=options.get("model"),
        value=options.get("value"),
    )
    table, roles = _open(data, roles, options, delay, wants_target=scored and outcomes is None)
    # A table of outcomes alone has no models, even where the tables of forecasts are long.
    if outcomes_alone and not any(table.find(name or "") for name in (roles.model, roles.value)):
        roles = replace(roles, model=None, value=None)
    if roles.model or roles.value:
        if outcomes is not None:
            raise InputError("a long table must hold its own outcomes: name their column")
        table, roles = widen(table, roles)
    panel = read_panel(table, roles, outcomes_alone, delay=delay, level=level)
    if outcomes is not None and getattr(target, "name", None) in panel.experts:
        raise InputError(f"the outcomes {target.name!r} are a column of the frame: pass that name")
    if scored and outcomes is not None and len(outcomes) == len(table) and not roles.experts:
        levels = level if panel.levels is None else panel.levels
        given = panel.experts, panel.forecasts, outcomes, panel.series, panel.time, levels
        refuse_non_forecasts(table, *given)
    timing = Timing(panel.series, panel.time, panel.known_at, panel.rank, delay)
    outcomes = panel.outcomes if outcomes is None else outcomes
    return Inputs(panel.experts, panel.forecasts, outcomes, timing, table, panel)


def _open(
    data: Any, roles: Roles, options: TableOptions, delay: int, wants_target: bool
) -> tuple[Table, Roles]:
    """The table, and the user's roles together with those that its layout implies."""
    notation = notation_of(options)
    sheet, lag = options.get("sheet"), options.get("reporting_lag")
    path = Path(data) if isinstance(data, str | os.PathLike) else None
    if sheet is not None and (path is None or path.is_dir()):
        raise InputError("--sheet is for .xlsx files")
    if path and is_hub(path) and wants_target:
        if delay or roles.known_at:
            raise InputError("a hub dates its own outcomes; to wait longer, use --reporting-lag")
        table, implied = read_hub(path, roles.target, lag, partial(read_table, **notation))
        # The target named one of the hub's, and no column.
        roles = replace(roles, target=None, ignore=[*roles.ignore, *implied.ignore])
    elif lag is not None:
        raise InputError("--reporting-lag is for a hub; for a table, use --known-at or --delay")
    else:
        table = read_table(path, sheet=sheet, **notation) if path else as_table(data, **notation)
        implied = nixtla_roles(table)

    roles = with_implied(table, roles, replace(implied, known_at=None) if delay else implied)
    if wants_target and roles.target is None:
        raise InputError(
            f"--target is needed, to name the outcomes in {table.source}. "
            f"Its columns are {listed_briefly(table.columns)}"
        )
    if not wants_target and roles.target is not None:
        roles = replace(roles, target=None, ignore=[*roles.ignore, roles.target])
    return table, roles


def notation_of(options: TableOptions) -> dict[str, Any]:
    return {
        "missing": listed(options.get("missing")),
        "date_order": options.get("date_order"),
        "decimal": options.get("decimal"),
    }


def listed(names: Any) -> list[str]:
    if names is None:
        return []
    return [str(name) for name in ([names] if isinstance(names, str | int | float) else names)]
