"""Every model's forecasts, each held as a number and the code of what it is a forecast of.

The teams of a round forecast the same things, so most files bring no key that needs reading.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from hannan.arrays import Flags, Floats, Ints
from hannan.errors import InputError
from hannan.tables.layouts.hub.cells import Reader, read_types, table_files
from hannan.tables.layouts.hub.config import LEVEL, OUTPUT_TYPE, VALUE, HubConfig
from hannan.tables.layouts.hub.forecasts import LABEL, read_keys
from hannan.tables.layouts.hub.tasks import QUANTILE, TYPES
from hannan.tables.notation import Notation
from hannan.tables.table import Table

KEY = "_key"


class _File(NamedTuple):
    path: Path
    rows: NDArray[np.int32]  # narrow, since a hub has tens of millions
    keys: NDArray[np.int32]
    values: Floats


@dataclass(frozen=True)
class Models:
    keys: pl.DataFrame  # as `read_keys` gives them, with their code, in order of first appearance
    files: dict[str, list[_File]]
    other_types: set[str]
    notes: list[str]
    read: Reader

    def columns(self, keys: Ints) -> dict[str, Floats]:
        """The forecasts of these keys, with NaN for none, by each model that has a row for any."""
        places = np.full(self.keys[KEY][-1] + 1, -1)
        places[keys] = np.arange(len(keys))
        columns = {}
        for model, files in self.files.items():
            own = places[np.concatenate([file.keys for file in files])]
            if (wanted := own >= 0).any():
                column = columns[model] = np.full(len(keys), np.nan)
                column[own[wanted]] = np.concatenate([file.values for file in files])[wanted]
        return columns

    def forecast_by(self, models: Sequence[str]) -> Flags:
        """For each code, whether one of these models has a row for it."""
        found = np.zeros(self.keys[KEY][-1] + 1, dtype=bool)
        for file in (file for model in models for file in self.files.get(model, ())):
            found[file.keys] = True
        return found

    def places(self, key: int, model: str | None = None) -> list[str]:
        """Where the first two forecasts of a key are: any, or this model's."""
        files = self.files[model] if model else [f for own in self.files.values() for f in own]
        found = [(file.path, int(row)) for file in files for row in file.rows[file.keys == key]]
        return [f"{path.name}, {self.read(path).place(row)}" for path, row in found[:2]]


def model_names(folder: Path) -> list[str]:
    return [path.name for path in sorted(folder.glob("[!.]*")) if path.is_dir()]


def read_models(folder: Path, config: HubConfig, read: Reader) -> Models:
    book = _KeyBook(config, read)
    files: dict[str, list[_File]] = {}
    for path in table_files(folder, "[!.]*/*"):
        if own := book.read_regular(path) or book.read(path):
            files.setdefault(path.parent.name, []).append(own)
    if not files:
        raise InputError(f"{folder} holds no model's folder with forecasts that can be combined")

    distinct, codes = book.close()
    for file in (file for own in files.values() for file in own):
        file.keys[:] = codes[file.keys]
    models = Models(distinct, files, book.other_types, book.notes, read)
    _refuse_repeats(models, folder)
    return models


def _refuse_repeats(models: Models, folder: Path) -> None:
    for model, files in models.files.items():
        repeated = np.bincount(np.concatenate([file.keys for file in files])) > 1
        if repeated.any():
            first, second = models.places(int(repeated.argmax()), model)
            raise InputError(
                f"{folder / model}, {second}: {model!r} has a forecast for the same task in "
                f"{first}; remove one"
            )


def _page(path: Path) -> str:
    return path.name[: len("2024-01-31")]


class _KeyBook:
    """Reads files, and numbers each key as it is written. A page holds one round's keys."""

    def __init__(self, config: HubConfig, read: Reader) -> None:
        self._config, self._read, self._count = config, read, 0
        self._types = {QUANTILE, *(k for task in config.tasks for k in task.types if k in TYPES)}
        self._pages: dict[str, pl.DataFrame] = {}
        self._keys: list[pl.DataFrame] = []
        self._notation = Notation()
        self.other_types, self.notes = set[str](), list[str]()

    def read(self, path: Path) -> _File | None:
        table = self._read(path)
        self._notation = table.notation
        self.notes += [f"{table.source}: {note}" for note in table.notes]
        types, rows = read_types(table), np.arange(len(table), dtype=np.int32)
        table.refuse(types.is_null().to_numpy(), OUTPUT_TYPE, "the output type is missing")
        if others := set(types.unique()) - self._types:
            self.other_types |= others
            rows = rows[types.is_in(self._types).to_numpy()]
            if not len(rows):
                return None
            table, types = table.take(rows), types.gather(rows)
        keys = self._look_up(table, types, _page(path))
        return _File(path, rows, keys, table.numbers([VALUE])[:, 0])

    def read_regular(self, path: Path) -> _File | None:
        """A CSV file in which every row has a known key and a number has nothing to tidy."""
        known = self._pages.get(_page(path))
        if known is None or path.suffix != ".csv" or self._notation.decimal == ",":
            return None
        with suppress(pl.exceptions.PolarsError, OSError, InputError):
            cells = pl.read_csv(path.read_bytes(), infer_schema=False)
            rows = np.arange(len(cells), dtype=np.int32)
            if self.other_types:
                is_kept = ~cells[OUTPUT_TYPE].is_in(self.other_types).fill_null(False)
                cells, rows = cells.filter(is_kept), rows[is_kept.to_numpy()]
            keys, values = self._numbers(cells.drop(VALUE), known), cells[VALUE].cast(pl.Float64)
            if cells.width == known.width and not (keys.has_nulls() or values.has_nulls()):
                numbers = Table(values.to_frame(), path.name, self._notation, str).numbers([VALUE])
                return _File(path, rows, keys.to_numpy(writable=True), numbers[:, 0])
        return None

    def _look_up(self, table: Table, types: pl.Series, page: str) -> NDArray[np.int32]:
        written = self._written(table, types)
        known = self._pages.get(page, written.clear().with_columns(pl.lit(0, pl.Int32).alias(KEY)))
        numbers = self._numbers(written, known)
        if numbers.has_nulls():
            first = written.select(pl.struct(pl.all()).is_first_distinct()).to_series()
            new = numbers.is_null() & first
            # All rows are read, since one date may show how the file spells the others.
            self._keys.append(read_keys(table, types, self._config).filter(new))
            start, self._count = self._count, self._count + int(new.sum())
            added = pl.int_range(start, self._count, dtype=pl.Int32).alias(KEY)
            known = pl.concat([known, written.filter(new).with_columns(added)], rechunk=True)
            self._pages[page], numbers = known, self._numbers(written, known)
        return numbers.to_numpy(writable=True)

    def close(self) -> tuple[pl.DataFrame, Ints]:
        """The distinct keys, and the code of each number: that of its key's first spelling."""
        keys = pl.concat(self._keys).with_row_index(KEY)
        same: Sequence[str] = *self._config.task_ids, OUTPUT_TYPE, LEVEL, LABEL
        codes = keys.select(pl.col(KEY).min().over(same)).to_series()
        return keys.filter(codes == keys[KEY]), codes.to_numpy()

    def _written(self, table: Table, types: pl.Series) -> pl.DataFrame:
        columns = {name: table.find(name) for name in (*self._config.task_ids, LEVEL)}
        # A column that is not there differs from an empty one: the round may need it.
        return table.cells.select(
            types,
            **{
                name: table.as_written(found).cast(pl.String) if found else pl.lit("\0")
                for name, found in columns.items()
            },
        )

    @staticmethod
    def _numbers(written: pl.DataFrame, known: pl.DataFrame) -> pl.Series:
        on = written.columns
        return written.join(known, on=on, how="left", nulls_equal=True, maintain_order="left")[KEY]
