"""The outcomes in a hub's target-data, in every version."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import unquote

import polars as pl

from hannan.errors import InputError
from hannan.tables.keys import plainly
from hannan.tables.layouts.hub.cells import Reader, read_dates, read_task_id, table_files
from hannan.tables.layouts.hub.config import OUTPUT_TYPE, QUANTILE, TARGET_DATA, HubConfig
from hannan.tables.table import Table, listed

OUTCOME, OUTCOME_DATE, AS_OF = "observation", "observation_date", "as_of"
_STANDARD_NAMES = "time-series", "oracle-output"
_NO_KEY = "__HIVE_DEFAULT_PARTITION__"  # how a folder's name spells a missing value
_FILE, _ROW, _COLUMN = "_file", "_row", "_column"


@dataclass(frozen=True)
class TargetData:
    name: str
    tables: Sequence[Table]
    rows: pl.DataFrame

    @property
    def keys(self) -> list[str]:
        """The task ids that the data has, and the date."""
        return self.rows.drop(OUTCOME, AS_OF, _FILE, _ROW, _COLUMN).columns

    @property
    def is_versioned(self) -> bool:
        return self.rows[AS_OF].count() > 0

    def versions_of(self, forecasts: pl.DataFrame) -> pl.DataFrame:
        """One row for each version of an outcome that is forecast, oldest first."""
        rows = self.rows.join(forecasts, on=self.keys, how="semi", nulls_equal=True)
        if self.is_versioned:
            for row in rows.filter(pl.col(AS_OF).is_null()).sort(_FILE, _ROW).iter_rows(named=True):
                problem = "the date of this version is missing, though other rows have one"
                raise self.tables[row[_FILE]].error(row[_ROW], AS_OF, problem)
        version = [*self.keys, AS_OF]
        rows = rows.sort(*version, pl.col(OUTCOME).is_null(), _FILE, _ROW)
        rows = rows.with_columns(_first=pl.struct(version).is_first_distinct())
        differs = ~pl.col("_first") & (pl.col(OUTCOME) != pl.col(OUTCOME).shift())
        for at in rows.select(differs).to_series().arg_true():
            earlier, row = rows[at - 1 : at + 1].iter_rows(named=True)
            other = self.tables[earlier[_FILE]]
            where = f"{other.source}, {other.place(earlier[_ROW])}"
            problem = f"the outcome differs from that of {where}, for the same task"
            raise self.tables[row[_FILE]].error(row[_ROW], row[_COLUMN], problem)
        return rows.filter("_first").select(*version, OUTCOME)


def read_target_data(hub: Path, config: HubConfig, read: Reader) -> TargetData:
    path = _find(hub / TARGET_DATA)
    tables = _read_parts(path, read) if path.is_dir() else [read(path)]
    tables = [kept for table in tables if (kept := _for_quantiles(table))]
    if not tables:
        raise InputError(f"{path} holds no outcomes for quantile forecasts")
    parts = (
        _read_rows(table, config).with_columns(pl.lit(number).alias(_FILE))
        for number, table in enumerate(tables)
    )
    return TargetData(f"{TARGET_DATA}/{path.name}", tables, pl.concat(parts, how="diagonal"))


def _find(folder: Path) -> Path:
    """The file, or the folder of files."""
    for name in _STANDARD_NAMES:
        found = [*filter(Path.is_dir, [folder / name]), *table_files(folder, f"{name}.*")]
        if len(found) > 1:
            raise InputError(f"{folder} holds {listed([path.name for path in found])}; keep one")
        if found:
            return found[0]
    if len(files := table_files(folder, "*")) == 1:
        return files[0]
    raise InputError(
        f"{folder} must hold time-series or oracle-output, as a table or a folder, or one table "
        f"of another name, but holds {listed([file.name for file in files]) or 'no table'}"
    )


def _read_parts(folder: Path, read: Reader) -> list[Table]:
    """A folder named `key=value` gives that column to the files in it, as in Hive."""
    tables = []
    for file in table_files(folder, "**/*"):
        name = file.relative_to(folder.parent)
        if file.is_dir() or any(part[0] in "._" and "=" not in part for part in name.parts):
            continue
        table = read(file)
        pairs = (map(unquote, part.split("=", 1)) for part in name.parent.parts if "=" in part)
        keys = [
            pl.lit(None if value == _NO_KEY else value, pl.String).alias(key)
            for key, value in pairs
            if not table.find(key)
        ]
        tables.append(replace(table, cells=table.cells.with_columns(keys), source=name.as_posix()))
    return tables


def _for_quantiles(table: Table) -> Table | None:
    """Oracle output has rows for other types of output too."""
    if not table.find(OUTPUT_TYPE):
        return table
    rows = (plainly(table.text(table.column(OUTPUT_TYPE))) == QUANTILE).arg_true()
    return table.take(rows.to_numpy()) if len(rows) else None


def _read_rows(table: Table, config: HubConfig) -> pl.DataFrame:
    usual = [*filter(None, [config.target_date]), "target_end_date", "date"]
    date = _first_of(table, [config.date_column] if config.date_column else usual)
    value = _first_of(table, [OUTCOME, "oracle_value", "value"])
    keys = [read_task_id(table, name, config) for name in config.series_ids if table.find(name)]
    outcomes = pl.Series(OUTCOME, table.numbers([value])[:, 0], nan_to_null=True)
    rows = pl.DataFrame([*keys, read_dates(table, date).alias(OUTCOME_DATE), outcomes])
    as_of = read_dates(table, AS_OF) if table.find(AS_OF) else pl.lit(None, pl.Date).alias(AS_OF)
    return rows.with_row_index(_ROW).with_columns(as_of, pl.lit(value).alias(_COLUMN))


def _first_of(table: Table, names: Sequence[str]) -> str:
    for column in filter(None, map(table.find, names)):
        return column
    raise InputError(f"{table.source} needs one of the columns {listed([*dict.fromkeys(names)])}")
