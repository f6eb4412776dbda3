"""A Parquet file, or a folder of them, read a slice of rows at a time."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import polars as pl

from hannan.arrays import Ints
from hannan.errors import InputError
from hannan.tables.formats.columnar import reading_as, scan_parquet
from hannan.tables.notation import Notation
from hannan.tables.table import Table, refuse_too_wide

_NO_VALUE = "__HIVE_DEFAULT_PARTITION__"  # how a folder's name spells a missing value


@dataclass(frozen=True)
class _Range:
    file: Path
    label: str
    keys: dict[str, str | None]  # from the names of its folders, such as store=06
    first: int
    rows: int

    def read(self) -> pl.DataFrame:
        with reading_as("Parquet", self.label):
            cells = scan_parquet(self.file).slice(self.first, self.rows).collect()
        return cells.with_columns(
            pl.lit(value, pl.String).alias(name)
            for name, value in self.keys.items()
            if name not in cells
        )


@dataclass(frozen=True)
class Places:
    """Where each row of a table lies among its files or partitions."""

    starts: Ints
    labels: Sequence[str]
    counts_from: int

    def __call__(self, row: int) -> str:
        k = int(self.starts.searchsorted(row, side="right")) - 1
        return f"{self.labels[k]}row {row - self.starts[k] + self.counts_from}"


@dataclass(frozen=True)
class ParquetSlice:
    ranges: Sequence[_Range]
    empty: pl.DataFrame  # every column that any file has

    def read(self) -> pl.DataFrame:
        frames = [self.empty, *(each.read() for each in self.ranges)]
        return pl.concat(frames, how="diagonal_relaxed", rechunk=True)


@dataclass(frozen=True)
class Parquet:
    source: str
    whole: ParquetSlice
    place: Places
    folder_keys: list[str]  # the columns that are only in the folders' names

    @property
    def rows(self) -> int:
        return int(self.place.starts[-1])

    def slices(self, bounds: Ints) -> list[ParquetSlice]:
        return [self._between(int(start), int(stop)) for start, stop in pairwise(bounds)]

    def table(self, notation: Notation) -> Table:
        cells = self.whole.read()
        return Table(cells, self.source, notation, self.place, index_columns=self.folder_keys)

    def _between(self, start: int, stop: int) -> ParquetSlice:
        starts, ranges = self.place.starts, []
        for k in range(starts.searchsorted(start, side="right") - 1, starts.searchsorted(stop)):
            first, last = (
                int(row - starts[k]) for row in np.clip([start, stop], *starts[k : k + 2])
            )
            ranges.append(replace(self.whole.ranges[k], first=first, rows=last - first))
        return ParquetSlice(ranges, self.whole.empty)


def open_parquet(path: Path) -> Parquet:
    """Read only the files' footers. A folder's files are in order of name, with 2 before 10."""
    folder, ranges, schemas = path.is_dir(), [], dict[str, tuple[str, pl.Schema]]()
    for name in _files_in(path) if folder else [Path()]:
        file, label = (path / name).resolve(), str(path.name / name)
        with reading_as("Parquet", label):
            schema = scan_parquet(file).collect_schema()
            refuse_too_wide(len(schema), label)
            rows = scan_parquet(file).select(pl.len()).collect().item()
        ranges.append(_Range(file, label, hive_keys(name), 0, rows))
        schemas.setdefault(str(schema), (label, schema))
    source = path.resolve().name if folder else path.name
    empty = _common_columns(schemas.values())
    keys = list({key: None for each in ranges for key in each.keys if key not in empty})
    empty = empty.hstack([pl.Series(key, dtype=pl.String) for key in keys])
    labels = [f"{Path(each.label).relative_to(path.name)}, " if folder else "" for each in ranges]
    starts = np.cumsum([0, *(each.rows for each in ranges)])
    return Parquet(source, ParquetSlice(ranges, empty), Places(starts, labels, 1), keys)


def hive_keys(file: Path) -> dict[str, str | None]:
    """A folder named `key=value` gives that column to the files in it."""
    pairs = (map(unquote, part.split("=", 1)) for part in file.parent.parts if "=" in part)
    return {key: None if value == _NO_VALUE else value for key, value in pairs}


def _common_columns(schemas: Iterable[tuple[str, pl.Schema]]) -> pl.DataFrame:
    """An empty frame with a type for each column that suits every file."""
    columns: dict[str, pl.Series] = {}
    for label, schema in schemas:
        for name, kind in schema.items():
            new = pl.Series(name, dtype=kind)
            old = columns.setdefault(name, new)
            if old.dtype != kind:
                try:
                    both = pl.concat([old.to_frame(), new.to_frame()], how="vertical_relaxed")
                except pl.exceptions.PolarsError:
                    problem = f"holds {kind}, but {old.dtype} in an earlier file"
                    raise InputError(f"{label}: column {name!r} {problem}") from None
                columns[name] = both.to_series()
    return pl.DataFrame(columns)


def _files_in(folder: Path) -> list[Path]:
    """Names that start with . or _ are, by custom, not part of the table."""
    names = (file.relative_to(folder) for file in folder.rglob("*") if file.is_file())
    shown = [name for name in names if not any(part[0] in "._" for part in name.parts)]
    files = [name for name in shown if name.suffix.lower() in (".parquet", ".parq", ".pq")]
    if not files:
        raise InputError(f"cannot read {folder}: it is a folder with no .parquet file, and no hub")
    return sorted(files, key=lambda name: re.sub(r"\d+", lambda n: n[0].zfill(20), str(name)))
