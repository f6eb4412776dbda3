"""How the rows of a slice or a part become a table."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import polars as pl

from hannan.api.opening import TableOptions
from hannan.api.request import Request
from hannan.arrays import Ints
from hannan.tables import Panel, Table, as_table
from hannan.tables.dates import find_date_order
from hannan.tables.experts import is_prose
from hannan.tables.formats.parquet import ParquetSlice
from hannan.tables.look_ahead import telling_columns
from hannan.tables.notation import Notation
from hannan.tables.row_order import hinting_columns
from hannan.tables.table import is_text


@dataclass(frozen=True)
class Reading:
    """How rows become a table. Once it is `settled`, no part can take a column another way."""

    source: str
    notation: Notation
    place: Callable[[int], str]
    target: Any
    request: Request
    index_columns: Sequence[str] = ()
    roles: Sequence[str] = ()  # the columns that an output repeats
    experts: Sequence[str] = ()
    hints: Sequence[str] = ()  # columns that could contradict the order or the delay
    notes: Sequence[str] = ()
    keys: Sequence[str] = ()  # those that tell one pool, or one series on its own, from another
    categories: Sequence[str] = ()  # roles that are dealt as text, and given back as categories
    undecided: Sequence[str] = ()  # text columns that were taken as experts while still empty
    skipped: Mapping[str, str] = field(default_factory=dict)

    @property
    def columns(self) -> list[str]:
        return [*self.roles, *self.experts, *self.hints]

    def table(self, cells: pl.DataFrame, rows: Ints) -> Table:
        def place(row: int) -> str:
            return self.place(int(rows[row]))

        return Table(
            cells,
            self.source,
            self.notation,
            place,
            index_columns=self.index_columns,
            notes=self.notes,
        )

    def settled(self, table: Table, panel: Panel) -> "Reading":
        roles, pool = panel.roles, [table.column(key) for key in self.request.pool]
        options = TableOptions(
            time=roles.time and [roles.time, *roles.time_parts],
            horizon=roles.horizon,
            ignore=[name for name in roles.ignore if name in panel.keys],
            known_at=roles.known_at,
            by=roles.by,
            id=roles.id,
            expert=panel.experts,
            round=roles.round,
        )
        quantile = roles.quantile or self.request.quantile
        unused = [name for name in panel.skipped if name in table.cells]
        dates = [table.text(name) for name in roles.times if is_text(table.cells[name])]
        order = self.notation.date_order or find_date_order(dates)
        guessed = [] if roles.experts else [table.cells[name] for name in panel.experts]
        return replace(
            self,
            notation=replace(self.notation, date_order=order),
            target=roles.target,
            request=replace(self.request, table=options, pool=pool, quantile=quantile),
            roles=panel.keys.columns,
            experts=panel.experts,
            hints=telling_columns(table, roles.time, unused)
            if roles.time
            else hinting_columns(table, unused),
            notes=table.notes,
            keys=[key for key in roles.by if key not in (*pool, roles.horizon)],
            categories=[key.name for key in panel.keys if key.dtype in (pl.Categorical, pl.Enum)],
            undecided=[c.name for c in guessed if is_text(c) and not table.text(c.name).count()],
            skipped=panel.skipped,
        )

    def without(self, texts: Collection[str]) -> "Reading":
        """These undecided columns have turned out to hold text."""
        experts = [name for name in self.experts if name not in texts]
        request = replace(self.request, table=self.request.table | {"expert": experts})
        skipped = {**self.skipped, **dict.fromkeys(texts, "text")}
        return replace(self, request=request, experts=experts, skipped=skipped)


def probe(reading: Reading, alone: bool, piece: Any, first: int = 0) -> Reading:
    """Settle the columns' roles on one slice, whose first row is `first`."""
    cells, index = cells_of(piece)
    reading = replace(reading, index_columns=[*reading.index_columns, *index])
    table = reading.table(cells, np.arange(len(cells)) + first)
    inputs, _ = reading.request.read(table, reading.target, alone)
    assert inputs.panel is not None
    return reading.settled(table, inputs.panel)


def which_are_prose(reading: Reading, piece: Any) -> dict[str, bool]:
    """For the undecided columns that this slice has anything in."""
    texts = map(reading.notation.tidy, cells_of(piece)[0][[*reading.undecided]].cast(pl.String))
    return {text.name: is_prose(text) for text in texts if text.count()}


def cells_of(piece: Any) -> tuple[pl.DataFrame, Sequence[str]]:
    """A slice's cells, and which columns were its index."""
    table = as_table(piece.read() if isinstance(piece, ParquetSlice) else piece)
    return table.cells, table.index_columns
