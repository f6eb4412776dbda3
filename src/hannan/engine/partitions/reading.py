"""How the rows of a slice or a partition become inputs."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from hannan.arrays import Ints
from hannan.engine.inputs import Inputs
from hannan.engine.request import Request
from hannan.state.job import Job
from hannan.tables import Roles, Table, as_table
from hannan.tables.dates import find_date_order
from hannan.tables.experts import is_prose
from hannan.tables.formats.parquet import ParquetSlice
from hannan.tables.look_ahead import telling_columns
from hannan.tables.notation import Notation
from hannan.tables.row_order import hinting_columns
from hannan.tables.table import is_text


class SliceSurvey(NamedTuple):
    """What one slice shows that the first could not."""

    prose: dict[str, bool]  # for the undecided columns that it has anything in
    labels: list[Any]
    series: Any  # a hash of each one's keys


@dataclass(frozen=True)
class Reading:
    """Once it is `settled`, no partition can take a column another way."""

    source: str
    notation: Notation
    place: Callable[[int], str]
    request: Request
    index_columns: Sequence[str] = ()
    roles: Roles = field(default_factory=Roles)
    key_columns: Sequence[str] = ()  # those that an output repeats
    input_columns: Sequence[str] = ()
    hints: Sequence[str] = ()  # columns that could contradict the order or the delay
    notes: Sequence[str] = ()
    categories: Sequence[str] = ()  # keys that are shuffled as text, and given back as categories
    undecided: Sequence[str] = ()  # text columns that were taken as experts while still empty
    skipped: Mapping[str, str] = field(default_factory=dict)

    @property
    def columns(self) -> list[str]:
        return [*dict.fromkeys([*self.key_columns, *self.input_columns, *self.hints])]

    @property
    def partition_keys(self) -> list[str]:
        return self.request.partition_keys(self.roles)

    def table(self, cells: pl.DataFrame, rows: Ints) -> Table:
        def place(row: int) -> str:
            return self.place(int(rows[row]))

        known: Any = {"index_columns": self.index_columns, "notes": self.notes}
        return Table(cells, self.source, self.notation, place, **known)

    def settled(self, inputs: Inputs) -> tuple[Reading, list[pl.Series]]:
        """Also gives the columns of these inputs, as they were read."""
        table, panel = inputs.table, inputs.panel
        assert table and panel
        request, roles, columns = self.request.settled(inputs)
        unused = [name for name in panel.skipped if name in table.cells]
        dates = [table.text(name) for name in roles.times if is_text(table.cells[name])]
        order = self.notation.date_order or find_date_order(dates)
        guessed = [] if panel.roles.experts else [table.cells[name] for name in panel.experts]
        reading = replace(
            self,
            notation=replace(self.notation, date_order=order),
            request=replace(request, target=roles.target, pool=[*map(table.column, request.pool)]),
            roles=roles,
            key_columns=panel.keys.columns,
            input_columns=[column.name for column in columns],
            hints=telling_columns(table, roles.time, unused)
            if roles.time
            else hinting_columns(table, unused),
            notes=table.notes,
            categories=[key.name for key in panel.keys if key.dtype in (pl.Categorical, pl.Enum)],
            undecided=[c.name for c in guessed if is_text(c) and not table.text(c.name).count()],
            skipped=panel.skipped,
        )
        return reading, [*panel.keys, *columns]

    def survey(self, piece: Any) -> SliceSurvey:
        cells = cells_of(piece)[0]
        texts = map(self.notation.tidy, cells[[*self.undecided]].cast(pl.String))
        keys = cells[[name for name in (*self.roles.by, self.roles.quantile) if name]]
        return SliceSurvey(
            {text.name: is_prose(text) for text in texts if text.count()},
            self.request.labels_in(self.table(cells, np.zeros(len(cells), int))),
            keys.cast(pl.String).hash_rows().unique().to_numpy()
            if keys.width
            else np.zeros(1, np.uint64),
        )

    def surveyed(self, surveys: Sequence[SliceSurvey]) -> Reading:
        """A text column that is empty at first is judged where it first has something."""
        prose = {name: found for each in reversed(surveys) for name, found in each.prose.items()}
        texts = [name for name in prose if prose[name]]
        return replace(
            self,
            request=self.request.with_labels([label for each in surveys for label in each.labels]),
            roles=replace(self.roles, experts=[n for n in self.roles.experts if n not in texts]),
            input_columns=[name for name in self.input_columns if name not in texts],
            skipped={**self.skipped, **dict.fromkeys(texts, "text")},
        )


def probe(reading: Reading, job: Job | None, piece: Any, first: int = 0) -> tuple[Reading, Inputs]:
    """Settle the columns' roles on one slice, whose first row is `first`."""
    cells, index = cells_of(piece)
    reading = replace(reading, index_columns=[*reading.index_columns, *index])
    inputs = reading.request.read(reading.table(cells, np.arange(len(cells)) + first), job)
    return reading.settled(inputs)[0], inputs


def cells_of(piece: Any) -> tuple[pl.DataFrame, Sequence[str]]:
    """A slice's cells, and which columns were its index."""
    table = as_table(piece.read() if isinstance(piece, ParquetSlice) else piece)
    return table.cells, table.index_columns
