"""A hub's files and task ids, read alike however each team has saved them."""

from collections.abc import Callable, Sequence
from pathlib import Path

import polars as pl

from hannan.errors import InputError
from hannan.tables.formats.compressed import COMPRESSIONS
from hannan.tables.formats.files import READERS
from hannan.tables.keys import plainly
from hannan.tables.layouts.hub.config import HORIZON, OUTPUT_TYPE, HubConfig
from hannan.tables.table import Table
from hannan.tables.times import read_times

Reader = Callable[[Path], Table]
_SUFFIXES = {*READERS, *COMPRESSIONS} - {".txt"}  # in a hub, that is a note


def table_files(folder: Path, pattern: str) -> list[Path]:
    paths = sorted(folder.glob(pattern))
    return [path for path in paths if path.suffix.lower() in _SUFFIXES and path.name[0] != "."]


def read_task_id(table: Table, name: str, config: HubConfig) -> pl.Series:
    if name in (config.round_id, config.target_date):
        return read_dates(table, name)
    return (
        _read_horizon(table) if name == HORIZON else read_label(table, name, config.task_ids[name])
    )


def read_types(table: Table) -> pl.Series:
    """Each row's output type. A file has few, so each spelling is tidied once."""
    written = table.cells[table.column(OUTPUT_TYPE)].cast(pl.String).alias(OUTPUT_TYPE)
    spellings = written.unique()
    meant = plainly(table.notation.tidy(spellings))
    return written if meant.equals(spellings) else written.replace_strict(spellings, meant)


def no_task_id(name: str, config: HubConfig) -> pl.Expr:
    """The empty column of a task id that only other rounds have."""
    kind = pl.Date if name == config.target_date else pl.Int64 if name == HORIZON else pl.String
    return pl.lit(None, kind).alias(name)


def _read_horizon(table: Table) -> pl.Series:
    steps = table.numbers([HORIZON])[:, 0]
    unfit = (steps % 1 > 0) | (abs(steps) > 1000)
    table.refuse(unfit, HORIZON, "a horizon must be a whole number of steps, up to 1,000")
    return pl.Series(HORIZON, steps, nan_to_null=True).cast(pl.Int64)


def read_label(table: Table, name: str, values: Sequence[str]) -> pl.Series:
    """As the hub spells it: a location 6 is its 06, us its US, and an age 1.0 its 1."""
    text = table.as_written(table.column(name)).cast(pl.String).str.strip_chars().alias(name)
    allowed = pl.Series(values, dtype=pl.String).unique()
    is_allowed = text.is_in(allowed.to_list()).fill_null(False)
    if is_allowed.all():
        return text
    numbers = zip(allowed.cast(pl.Float64, strict=False), allowed, strict=True)
    spellings = {number: value for number, value in numbers if number is not None}
    respelled = text.cast(pl.Float64, strict=False).replace_strict(
        spellings, default=None, return_dtype=pl.String
    )
    distinct = allowed.filter(plainly(allowed).is_unique())
    alike = plainly(table.notation.tidy(text)).replace_strict(
        plainly(distinct), distinct, default=None, return_dtype=pl.String
    )
    return text.zip_with(
        is_allowed, respelled.fill_null(alike).fill_null(table.notation.tidy(text))
    )


def read_dates(table: Table, name: str) -> pl.Series:
    dates = read_times(table, [table.column(name)])[0]
    if dates.count() and dates.dtype not in (pl.Date, pl.Datetime):
        raise InputError(f"{table.source}: column {name!r} must hold dates, such as 2024-01-31")
    return dates.cast(pl.Date).alias(name)
