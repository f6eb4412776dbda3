"""The outcomes in a hub's target-data, in every version."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl

from hannan.errors import InputError
from hannan.tables.formats.parquet import hive_keys
from hannan.tables.layouts.hub.cells import (
    Reader,
    read_dates,
    read_label,
    read_task_id,
    read_types,
    table_files,
)
from hannan.tables.layouts.hub.config import LEVEL, OUTPUT_TYPE, TARGET_DATA, HubConfig
from hannan.tables.layouts.hub.tasks import CDF, MEAN, MEDIAN, PMF, QUANTILE
from hannan.tables.table import Table, listed

OUTCOME, OUTCOME_DATE, AS_OF = "observation", "observation_date", "as_of"
_STANDARD_NAMES = "time-series", "oracle-output"
_OBSERVED = QUANTILE, MEAN, MEDIAN, "sample"  # whose oracle value is the observation itself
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

    @staticmethod
    def none() -> TargetData:
        dates = dict.fromkeys([OUTCOME_DATE, AS_OF], pl.Date)
        schema = {OUTCOME: pl.Float64, **dates, **dict.fromkeys([_FILE, _ROW, _COLUMN], pl.Int64)}
        return TargetData(TARGET_DATA, [], pl.DataFrame(schema=schema))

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


class Sources:
    """The tables in target-data, each read when it is first needed."""

    def __init__(self, hub: Path, config: HubConfig, read: Reader) -> None:
        self.paths, self._config, self._read = _find(hub / TARGET_DATA), config, read
        self._tables: dict[Path, list[Table]] = {}
        self._found: dict[tuple[Path, Sequence[str]], TargetData | None] = {}

    def offers(self, output_type: str) -> Iterator[TargetData]:
        """The data that could hold the outcomes of this type of output, best first.

        That of a pmf or a cdf has output_type_id among its keys. Observations will do for a cdf.
        """
        kinds: list[Sequence[str]] = [] if output_type == PMF else [_OBSERVED]
        kinds += [(output_type,)] * (output_type in (CDF, PMF))
        for path in self.paths:
            for types in kinds:
                if (path, types) not in self._found:
                    self._found[path, types] = self._gather(path, types)
                if data := self._found[path, types]:
                    yield data

    def _gather(self, path: Path, types: Sequence[str]) -> TargetData | None:
        if path not in self._tables:
            whole = _read_folder(path, self._read) if path.is_dir() else [self._read(path)]
            self._tables[path] = whole
        tables = [kept for table in self._tables[path] if (kept := _of_types(table, types))]
        levels = None if types is _OBSERVED else self._config.levels(types[0])
        parts = [
            _read_rows(table, self._config, levels).with_columns(pl.lit(number).alias(_FILE))
            for number, table in enumerate(tables)
        ]
        name = f"{TARGET_DATA}/{path.name}"
        return TargetData(name, tables, pl.concat(parts, how="diagonal")) if parts else None


def _find(folder: Path) -> list[Path]:
    """Each is a file, or a folder of files."""
    paths = []
    for name in _STANDARD_NAMES:
        found = [*filter(Path.is_dir, [folder / name]), *table_files(folder, f"{name}.*")]
        if len(found) > 1:
            raise InputError(f"{folder} holds {listed([path.name for path in found])}; keep one")
        paths += found
    if paths or len(files := table_files(folder, "*")) == 1:
        return paths or files
    raise InputError(
        f"{folder} must hold time-series or oracle-output, as a table or a folder, or one table "
        f"of another name, but holds {listed([file.name for file in files]) or 'no table'}"
    )


def _read_folder(folder: Path, read: Reader) -> list[Table]:
    tables = []
    for file in table_files(folder, "**/*"):
        name = file.relative_to(folder.parent)
        if file.is_dir() or any(part[0] in "._" and "=" not in part for part in name.parts):
            continue
        table = read(file)
        keys = [
            pl.lit(value, pl.String).alias(key)
            for key, value in hive_keys(name).items()
            if not table.find(key)
        ]
        tables.append(replace(table, cells=table.cells.with_columns(keys), source=name.as_posix()))
    return tables


def _of_types(table: Table, types: Sequence[str]) -> Table | None:
    if not table.find(OUTPUT_TYPE):
        return table if types is _OBSERVED else None
    rows = read_types(table).is_in(types).arg_true()
    return table.take(rows.to_numpy()) if len(rows) else None


def _read_rows(table: Table, config: HubConfig, levels: Sequence[str] | None) -> pl.DataFrame:
    usual = [*filter(None, [config.target_date]), "target_end_date", "date"]
    dates = [config.date_column] if config.date_column else usual
    day: pl.Series | pl.Expr = pl.lit(None, pl.Date)
    if config.has_dates or any(map(table.find, dates)):
        day = read_dates(table, _first_of(table, dates))
    value = _first_of(table, [OUTCOME, "oracle_value", "value"])
    keys = [read_task_id(table, name, config) for name in config.series_ids if table.find(name)]
    keys += [] if levels is None else [read_label(table, LEVEL, levels)]
    outcomes = pl.Series(OUTCOME, table.numbers([value])[:, 0], nan_to_null=True)
    as_of = read_dates(table, AS_OF) if table.find(AS_OF) else pl.lit(None, pl.Date).alias(AS_OF)
    rows = pl.DataFrame([*keys, outcomes]).with_columns(day.alias(OUTCOME_DATE), as_of)
    return rows.with_row_index(_ROW).with_columns(pl.lit(value).alias(_COLUMN))


def _first_of(table: Table, names: Sequence[str]) -> str:
    for column in filter(None, map(table.find, names)):
        return column
    raise InputError(f"{table.source} needs one of the columns {listed([*dict.fromkeys(names)])}")
