"""Tables from the caller's own frames, and results back in the same kind of frame."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import polars as pl

from hannan.errors import InputError
from hannan.tables.notation import Notation
from hannan.tables.table import Table, name_columns

_SOURCE = "the table"
_FIRST_YEAR = 1900


def as_table(
    frame: Any,
    *,
    missing: Sequence[str] = (),
    date_order: str | None = None,
    decimal: str | None = None,
) -> Table:
    """Wrap a Polars or pandas frame. The keywords are those of `read_table`."""
    notation = Notation(missing, date_order, decimal)
    if isinstance(frame, Table):
        return frame
    if isinstance(frame, pl.LazyFrame):
        frame = frame.collect()
    if isinstance(frame, pl.DataFrame):
        return Table(frame, _SOURCE, notation, place=lambda row: f"row {row}")
    return _from_pandas(frame, notation)


def _from_pandas(frame: Any, notation: Notation) -> Table:
    import narwhals as nw

    if not nw.dependencies.is_pandas_dataframe(frame):
        raise InputError(f"expected a Polars or pandas DataFrame, not {type(frame).__name__}")
    index = frame.index
    labels = [str(label) for label in frame.columns]
    levels = {name: level for name, level in _index_levels(index).items() if name not in labels}
    names = name_columns([*levels, *labels], _SOURCE)
    columns = [*levels.values(), *(column for _, column in frame.items())]
    originals = dict(zip(names, columns, strict=True))
    cells = pl.DataFrame({name: _to_polars(column) for name, column in originals.items()})

    def place(row: int) -> str:
        label = str(index[row : row + 1].tolist()[0])
        return f"row {row}" if label == str(row) else f"row {row} (index {label})"

    datetimes = {
        name: column
        for name, column in originals.items()
        if len(column) and isinstance(column.iloc[0], datetime)
    }
    like_input = _AsPandas(type(frame), index, [*levels], datetimes)
    return Table(cells, _SOURCE, notation, place, index_columns=[*levels], like_input=like_input)


@dataclass(frozen=True)
class _AsPandas:
    kind: type
    index: Any
    levels: list[str]  # what came from the index goes back as the index, and not as a column too
    datetimes: dict[str, Any]  # Polars knows only named zones, so these go back as they were given

    def __call__(self, result: pl.DataFrame) -> Any:
        if result.height != len(self.index):
            return _to_pandas(result, self.kind)
        beside_index = pl.DataFrame([column for column in result if column.name not in self.levels])
        native = _to_pandas(beside_index, self.kind).set_axis(self.index)
        for name, dtype in beside_index.schema.items():
            if dtype == pl.Datetime and name in self.datetimes:
                native[name] = self.datetimes[name].set_axis(self.index)
        return native


def _index_levels(index: Any) -> dict[str, Any]:
    """The levels of an index that say something, with a name for each."""
    levels = {}
    for position, name in enumerate(index.names):
        level = index.get_level_values(position)
        if name is not None:
            levels[str(name)] = level.to_series()
        elif "index" not in levels and _may_be_times(level):
            levels["index"] = level.to_series()
        elif index.nlevels > 1:
            levels[f"level_{position}"] = level.to_series()
    return levels


def _may_be_times(level: Any) -> bool:
    if level.inferred_type in ("integer", "floating"):  # years or seconds, unlike row numbers
        return len(level) > 1 and level.is_monotonic_decreasing and level[-1] >= _FIRST_YEAR
    if level.inferred_type in ("string", "categorical"):
        return len(level) > 0 and bool(re.search(r"\d\d", str(level[0])))
    return level.inferred_type in ("datetime64", "datetime", "date", "period", "timedelta64")


def _to_polars(native: Any) -> pl.Series:
    import narwhals as nw

    column = nw.from_native(native, series_only=True)
    if column.dtype not in (nw.Object, nw.Unknown):
        with suppress(ImportError, TypeError, ValueError, pl.exceptions.ComputeError):
            return column.alias("").to_polars()
    # Mixed objects, periods, unnamed zones and whatever needs an absent PyArrow are read as text.
    text = pl.Series([str(value) for value in column.to_list()], dtype=pl.String)
    if str(native.dtype).startswith("period"):
        text = text.str.replace("/.*", "")  # a week is written as its first and last days
    return text.set(pl.Series(column.is_null().to_numpy()), None)


def _to_pandas(frame: pl.DataFrame, kind: type) -> Any:
    """By way of NumPy, since `DataFrame.to_pandas` needs PyArrow."""
    native = kind({column.name: column.to_numpy(writable=True) for column in frame})
    for name, dtype in frame.schema.items():
        if zone := getattr(dtype, "time_zone", None):
            native[name] = native[name].dt.tz_localize("UTC").dt.tz_convert(zone)
    return native
