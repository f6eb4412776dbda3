"""A series or pool that is too large to hold, cut into chunks of time."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain

import polars as pl

from hannan.engine.partitions.reading import Reading
from hannan.tables import read_panel
from hannan.tables.table import ROW

_CELLS_TO_A_CHUNK = 1 << 21  # a run from a state needs several times the memory of a plain one


def whole_rounds(reading: Reading, pieces: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    """The same rows, with each piece's last round held back, since the next may go on with it."""
    held, most = pl.DataFrame(), max(_CELLS_TO_A_CHUNK // len(reading.columns), 1)
    ignored = [name for name in reading.roles.ignore if name in reading.key_columns]
    roles = replace(reading.roles, experts=(), ignore=ignored)
    columns = [*reading.key_columns, *(() if roles.time else reading.hints)]
    for piece in chain.from_iterable(piece.iter_slices(most) for piece in pieces):
        cells = pl.concat([held, piece], how="diagonal_relaxed")
        time = cells[ROW].to_numpy()
        if columns:
            table = reading.table(cells[columns], time)
            read = read_panel(table, roles, outcomes_alone=True, delay=reading.request.delay).time
            time = time if read is None else read
            problem = "a series or pool that is too large for memory must run forwards in time"
            table.refuse(
                (time < time[0]) & bool(len(held)), roles.time, f"{problem}; sort the table by time"
            )
        last = time == time.max()
        held = cells.filter(last)
        if not last.all():
            yield cells.filter(~last)
    yield held
