"""Opening a frame, a file or a hub as a table, with the roles that the user and its layout give."""

import os
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, TypedDict

from hannan.errors import InputError
from hannan.tables import Roles, Table, as_table, read_table
from hannan.tables.layouts.hub.config import is_hub
from hannan.tables.layouts.hub.reading import Hub, HubTable
from hannan.tables.layouts.nixtla import nixtla_roles
from hannan.tables.roles import with_implied
from hannan.tables.table import listed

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


def is_table(data: Any) -> bool:
    return isinstance(data, str | os.PathLike) or hasattr(type(data), "columns")


def roles_of(target: Any, options: TableOptions, quantile: str | None = None) -> Roles:
    time = as_names(options.get("time"))
    return Roles(
        target=str(target) if isinstance(target, str | int) else None,
        time=time[0] if time else None,
        time_parts=time[1:],
        horizon=options.get("horizon"),
        known_at=options.get("known_at"),
        by=as_names(options.get("by")),
        id=as_names(options.get("id")),
        experts=as_names(options.get("expert")),
        ignore=as_names(options.get("ignore")),
        quantile=quantile,
        round=options.get("round"),
        model=options.get("model"),
        value=options.get("value"),
    )


def open_table(data: Any, options: TableOptions) -> Table:
    is_path, sheet = isinstance(data, str | os.PathLike), options.get("sheet")
    if sheet is not None and (not is_path or Path(data).is_dir()):
        raise InputError("--sheet is for .xlsx files")
    notation = notation_of(options)
    return read_table(data, sheet=sheet, **notation) if is_path else as_table(data, **notation)


def hub_at(data: Any, options: TableOptions) -> Path | None:
    is_path = isinstance(data, str | os.PathLike) and not options.get("sheet")
    return Path(data) if is_path and is_hub(Path(data)) else None


def open_hub(path: Path, roles: Roles, options: TableOptions, delay: int) -> Hub:
    if delay or roles.known_at:
        raise InputError("a hub dates its own outcomes; to wait longer, use --reporting-lag")
    read = partial(read_table, **notation_of(options))
    return Hub(path, roles, options.get("reporting_lag"), read)


def open_layout(
    data: Any, roles: Roles, options: TableOptions, delay: int, wants_target: bool
) -> tuple[Table, Roles]:
    """The table, and the user's roles together with those that its layout implies."""
    if wants_target and (path := hub_at(data, options)):
        hub = open_hub(path, roles, options, delay)
        data = hub.table(hub.outputs[0])
    if isinstance(data, HubTable):
        table: Table = data
        implied = data.roles
        # The target named one of the hub's, and no column. The hub has chosen the models.
        roles = replace(roles, target=None, experts=implied.experts, ignore=implied.ignore)
    elif options.get("reporting_lag") is not None:
        raise InputError("--reporting-lag is for a hub; for a table, use --known-at or --delay")
    else:
        table = open_table(data, options)
        implied = nixtla_roles(table)

    roles = with_implied(table, roles, replace(implied, known_at=None) if delay else implied)
    if wants_target and roles.target is None:
        raise InputError(
            f"--target is needed, to name the outcomes in {table.source}. "
            f"Its columns are {listed(table.columns)}"
        )
    if not wants_target and roles.target is not None:
        roles = replace(roles, target=None, ignore=[*roles.ignore, roles.target])
    return table, roles


def notation_of(options: TableOptions) -> dict[str, Any]:
    return {
        "missing": as_names(options.get("missing")),
        "date_order": options.get("date_order"),
        "decimal": options.get("decimal"),
    }


def as_names(names: Any) -> list[str]:
    if names is None:
        return []
    return [str(name) for name in ([names] if isinstance(names, str | int | float) else names)]
