"""Parquet and Arrow files, whose columns have their types already."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import polars as pl

from hannan.errors import InputError
from hannan.tables.notation import Notation
from hannan.tables.table import Table, refuse_too_wide


def read_columnar(
    kind: str, scan: Callable[[bytes], pl.LazyFrame], data: bytes, source: str, notation: Notation
) -> Table:
    with reading_as(kind, source):
        unread = scan(data)
        refuse_too_wide(len(unread.collect_schema()), source)
        cells = unread.collect()
    return Table(cells, source, notation, place=lambda row: f"row {row + 1}")


def scan_parquet(*files: Path) -> pl.LazyFrame:
    """Just these files: Polars would take `[` in a path for a pattern, and `=` for a column."""
    return pl.scan_parquet(list(files), glob=False, hive_partitioning=False)


@contextmanager
def reading_as(kind: str, source: str) -> Iterator[None]:
    try:
        yield
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as problem:
        cause = str(problem).partition("\n")[0]
        if zone := re.search(r"unable to parse time zone: '(.*?)'", cause):
            cause = f"its time zone {zone[1]} has no name; save it in UTC, or in a named zone"
        raise InputError(f"cannot read {source} as {kind}: {cause}") from None
