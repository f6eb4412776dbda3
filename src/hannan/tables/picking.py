"""Finding rows by the values of their keys, as a user types them."""

from collections.abc import Mapping
from datetime import date, datetime
from typing import Any

import numpy as np
import polars as pl

from hannan.arrays import Flags
from hannan.errors import CellError, InputError
from hannan.names import loose_name
from hannan.tables.dates import parse_dates
from hannan.tables.table import is_text, listed


def rows_with(keys: pl.DataFrame, wanted: Mapping[str, Any]) -> Flags:
    """Which rows have all of these values."""
    names = {loose_name(name): name for name in keys.columns} | {n: n for n in keys.columns}
    found = np.ones(keys.height, dtype=bool)
    for name, value in wanted.items():
        if (column := names.get(name, names.get(loose_name(name)))) is None:
            others = f"choose from {listed(keys.columns)}" if keys.width else "this run has none"
            raise InputError(f"there is no key {name!r}; {others}")
        found &= _equals(keys[column], value).fill_null(False).to_numpy()
    return found


def as_moment(value: Any) -> pl.Series:
    """A date, a datetime or the text of one, as a column of one cell."""
    if isinstance(value, np.datetime64):
        return pl.Series(np.array([value], "datetime64[us]"))
    if isinstance(value, date):
        return pl.Series([value])
    try:
        if isinstance(value, str):
            return parse_dates(pl.Series("time", [value.strip()]), None)
    except CellError, InputError:
        pass
    raise InputError(f"cannot read {value!r} as a time; write it like '2024-03-31 14:00'")


def described(wanted: Mapping[str, Any]) -> str:
    return ", ".join(f"{key} {_shown(at)}" for key, at in wanted.items())


def _shown(value: Any) -> str:
    if isinstance(value, datetime):
        return str(value).removesuffix(" 00:00:00")
    return "(empty)" if value is None else str(value)


def _equals(column: pl.Series, value: Any) -> pl.Series:
    if value is None:
        return column.is_null()
    if column.dtype in (pl.Date, pl.Datetime):
        moment = as_moment(value)
        if not getattr(moment.dtype, "time_zone", None) and column.dtype == pl.Datetime:
            column = column.dt.replace_time_zone(None)  # a time without a zone is the table's own
        return column.dt.epoch("us") == moment.dt.epoch("us")[0]
    if column.dtype.is_numeric():
        exact = column.dtype.is_integer() and str(value).lstrip("-").isdigit()
        number = pl.Series([str(value)]).cast(column.dtype if exact else pl.Float64, strict=False)
        return column == number
    if is_text(column):
        return column.cast(pl.String) == str(value)
    return column == pl.Series([value]).cast(column.dtype, strict=False)
