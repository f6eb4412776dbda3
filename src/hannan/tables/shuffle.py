"""Shuffling a table's rows into partitions by their keys, through files on disk."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from io import BytesIO
from itertools import pairwise
from pathlib import Path
from secrets import token_hex
from typing import Any, BinaryIO

import numpy as np
import polars as pl

from hannan.arrays import Ints
from hannan.tables.keys import number_keys


def partition_of(keys: Sequence[pl.Series], rows: int, partitions: int) -> Ints:
    """Each row's partition, of a number of them that is a power of 2.

    Saved states rely on this, so it is written out here and may never change. It reads a key as
    text, because a key's type can differ from one day's file to the next.
    """
    total = np.zeros(rows, dtype=np.uint64)
    for key in keys:
        codes, distinct = number_keys([key])
        total += _hashes(_spelt(distinct.to_series()))[codes]
    return (_scrambled(total) % np.uint64(partitions)).astype(np.int64)


def write_shuffled(path: Path, rows: pl.DataFrame, places: Ints, count: int) -> None:
    """The file holds `count` + 1 offsets, and then the rows for each place as an Arrow stream."""
    bounds = np.append(0, np.bincount(places, minlength=count).cumsum())
    if (places[1:] < places[:-1]).any():
        rows = rows[np.argsort(places.astype(np.min_scalar_type(count)), kind="stable")]
    with replacing(path) as file:
        offsets = [file.seek(8 * (count + 1))]
        for start, stop in pairwise(bounds):
            piece = BytesIO()
            if stop > start:
                rows[start:stop].write_ipc_stream(piece, compat_level=pl.CompatLevel.oldest())
            offsets.append(offsets[-1] + file.write(piece.getbuffer()))
        file.seek(0)
        file.write(np.array(offsets, dtype="<i8").tobytes())


def read_shuffled(paths: Iterable[Path], place: int) -> pl.DataFrame | None:
    """The rows that these files hold for one place, in the files' order."""
    pieces = []
    for path in paths:
        with path.open("rb") as file:
            if size := _seek(file, place):
                pieces.append(pl.read_ipc_stream(file.read(size)))
    return pl.concat(pieces, how="diagonal_relaxed", rechunk=True) if pieces else None


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Write a file in one step, so that a task that is run twice, or killed, does no harm."""
    draft = path.with_name(f".{token_hex(8)}")
    with draft.open("xb") as file:
        yield file
    draft.replace(path)


def _seek(file: BinaryIO, place: int) -> int:
    """Go to a place's rows, and return their size."""
    file.seek(8 * place)
    start, stop = np.frombuffer(file.read(16), dtype="<i8").tolist()
    return int(stop - file.seek(start))


def _spelt(key: pl.Series) -> pl.Series:
    if key.dtype == pl.Datetime:
        key = key.dt.epoch("us")
    return key.cast(pl.String).str.strip_suffix(".0").fill_null("")


def _hashes(text: pl.Series) -> Any:
    lengths = text.str.len_bytes().to_numpy().astype(np.int64)
    bounds = np.append(0, lengths.cumsum())
    letters = np.frombuffer("".join(text.str.join()).encode(), dtype=np.uint8)
    positions = np.arange(len(letters)) - bounds[:-1].repeat(lengths)
    terms = _scrambled((256 * positions + letters + 1).astype(np.uint64))
    return np.diff(np.append(np.uint64(0), terms.cumsum())[bounds])


def _scrambled(bits: Any) -> Any:
    for shift, factor in (32, 0x2545F4914F6CDD1D), (29, 0x5851F42D4C957F2D):
        bits = (bits ^ (bits >> np.uint64(shift))) * np.uint64(factor)
    return bits ^ (bits >> np.uint64(32))
