"""A series or pool that is too large to hold, cut into chunks of time."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from hannan.arrays import Ints
from hannan.engine.partitions.reading import Reading
from hannan.engine.partitions.scratch import Scratch
from hannan.tables import read_panel
from hannan.tables.shuffle import read_shuffled, write_shuffled
from hannan.tables.table import ROW

_CELLS_TO_A_CHUNK = 1 << 20  # a run from a state needs several times the memory of a plain one
_SAMPLES_TO_A_CHUNK = 64
_TIME = "\0time"


def chunks_of(reading: Reading, files: Sequence[Path], partition: int) -> Iterator[pl.DataFrame]:
    """A partition's rows, which may be in any order, as whole rounds in order of time."""
    most = max(_CELLS_TO_A_CHUNK // len(reading.columns), 1)

    def pieces() -> Iterator[pl.DataFrame]:
        for file in files:
            if (cells := read_shuffled([file], partition)) is not None:
                # Reading times takes many times their memory, so it too goes a chunk at a time.
                times = [_times(reading, some) for some in cells.iter_slices(most)]
                yield cells.with_columns(pl.Series(_TIME, np.concatenate(times)))

    starts, is_sorted = _survey((piece[_TIME].to_numpy() for piece in pieces()), most)
    chunks = _cut(pieces(), most) if is_sorted else _shuffled(pieces(), starts, files[0].parent)
    return (chunk.drop(_TIME) for chunk in chunks)


def _times(reading: Reading, cells: pl.DataFrame) -> Ints:
    """Without a time, it is the order of the rows, which other columns may not contradict."""
    ignored = [name for name in reading.roles.ignore if name in reading.key_columns]
    roles, rows = replace(reading.roles, experts=(), ignore=ignored), cells[ROW].to_numpy()
    if not (columns := [*reading.key_columns, *(() if roles.time else reading.hints)]):
        return rows
    table = reading.table(cells[columns], rows)
    time = read_panel(table, roles, outcomes_alone=True, delay=reading.request.delay).time
    return rows if time is None else time


def _survey(times: Iterable[Ints], most: int) -> tuple[Ints, bool]:
    """Times that part about `most` rows from the next, and whether the rows are in order."""
    rng, samples = np.random.default_rng(0), []
    is_sorted, latest = True, np.iinfo(np.int64).min
    for time in times:
        samples.append(time[rng.random(len(time)) < _SAMPLES_TO_A_CHUNK / most])
        is_sorted &= bool(latest <= time[0] and (time[:-1] <= time[1:]).all())
        latest = time[-1]
    step = min(_SAMPLES_TO_A_CHUNK, most)
    return np.unique(np.sort(np.concatenate(samples))[step::step]), is_sorted


def _cut(pieces: Iterable[pl.DataFrame], most: int) -> Iterator[pl.DataFrame]:
    """Each piece's last round is held back, since the next may go on with it."""
    held = pl.DataFrame()
    for piece in pieces:
        for more in piece.iter_slices(most):
            cells = pl.concat([held, more], how="diagonal_relaxed")
            last = cells[_TIME] == cells[_TIME].max()
            held = cells.filter(last)
            if not last.all():
                yield cells.filter(~last)
    yield held


def _shuffled(pieces: Iterable[pl.DataFrame], starts: Ints, folder: Path) -> Iterator[pl.DataFrame]:
    """By way of another copy on disk."""
    scratch, files = Scratch(folder.parent), list[Path]()
    for piece in pieces:
        files.append(scratch.path / str(len(files)))
        places = starts.searchsorted(piece[_TIME].to_numpy(), side="right")
        write_shuffled(files[-1], piece, places, len(starts) + 1)
    chunks = (read_shuffled(files, chunk) for chunk in range(len(starts) + 1))
    yield from (cells for cells in chunks if cells is not None)
    scratch.remove()
