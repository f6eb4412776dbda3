"""The quick way through a large, clean text file: its numbers are parsed as they are read.

Both ends of the file are first read as text, which shows what each column holds. Whatever is in
doubt, there or in the rows between, leaves the whole file to be read as text.
"""

from collections.abc import Callable
from functools import cache, partial
from io import BytesIO
from itertools import islice
from typing import NamedTuple

import numpy as np
import polars as pl

from hannan.tables.dates import dotted_months
from hannan.tables.formats.header import SAMPLE_LINES, Header
from hannan.tables.hints import names_a_time
from hannan.tables.numbers import SAMPLE_CELLS, stack
from hannan.tables.table import UNNAMED, Table
from hannan.tables.times import holds_dates

LEAST_BYTES = 1 << 20  # a smaller file would not repay the reading of its ends
_LAST_BYTES = 1 << 14
_PLAIN_NUMBER = r"^-?(0|[1-9][0-9]{0,14})(\.[0-9]+)?([eE][-+]?[0-9]+)?$"
_FEW_KEYS = 3
_AT_ONCE = 1 << 18  # bytes


class Typed(NamedTuple):
    cells: pl.DataFrame
    spellings: dict[str, Callable[[], pl.Series]]


def both_ends(data: bytes, header: Header) -> tuple[bytes, int] | None:
    """A large file without its middle, and how many rows that should hold."""
    if len(data) < LEAST_BYTES:
        return None
    rows = SAMPLE_LINES + SAMPLE_CELLS // len(header.labels)
    start = b"".join(islice(BytesIO(data), header.lines_above + rows))
    last_line = data.rfind(b"\n", 0, -1)
    cut = data.rfind(b"\n", 0, min(last_line, len(data) - _LAST_BYTES)) + 1
    if cut <= len(start):
        return None
    return start + data[cut:], rows + 1 + data.count(b"\n", cut, -1)


def read_typed(data: bytes, header: Header, ends: Table) -> Typed | None:
    """The cells, unless some row needs a closer look. `ends` has every column of the file."""
    numeric, absent = _number_columns(ends)
    if not (numeric and ends.point_is_decimal):
        return None
    read = partial(
        pl.read_csv,
        data,
        has_header=False,
        skip_lines=header.lines_above,
        separator=header.separator,
    )
    as_text = dict.fromkeys(ends.columns, pl.String())
    try:
        cells = read(
            schema=as_text | dict.fromkeys(numeric, pl.Float64()),
            null_values=absent and dict.fromkeys(numeric, absent),
        )
    except pl.exceptions.PolarsError:
        return None
    if _may_have_remarks(cells, numeric, data) or _may_be_ragged(cells, data, header):
        return None
    if ends.decimal_mark is None and any(map(_has_decimal_commas, cells)):
        return None

    def spelled(name: str) -> pl.Series:
        return read(schema=as_text, columns=[ends.columns.index(name)]).to_series()

    return Typed(cells, {name: cache(partial(spelled, name)) for name in numeric})


def _number_columns(ends: Table) -> tuple[list[str], str | None]:
    """Those that hold plain numbers and no time, and the word that they have for missing."""
    text = stack(ends.cells)
    is_absent = text.is_in(["NA", "N/A", "#N/A", "NULL", "null", "None"])
    absent = next(iter(text.filter(is_absent)), None)

    def by_column(flags: pl.Series) -> np.ndarray:
        return flags.fill_null(False).to_numpy().reshape(len(ends.columns), -1)

    is_number = by_column(text.str.contains(_PLAIN_NUMBER))
    is_missing = by_column(text.is_null() | text.is_in([absent, "nan", "NaN"]))
    has_point = by_column(text.str.contains(".", literal=True)).any(axis=1)
    fit = (is_number | is_missing).all(axis=1) & is_number.any(axis=1)
    if (fit & ~has_point).sum() <= _FEW_KEYS:  # a key would have to be read again
        fit &= has_point
    names = [name for name, is_fit in zip(ends.columns, fit, strict=True) if is_fit]
    return [name for name in names if not _may_order_rows(ends, name)], absent


def _may_order_rows(ends: Table, name: str) -> bool:
    if name.startswith(UNNAMED) or names_a_time(name) or holds_dates(ends, name):
        return True
    return dotted_months(ends.cells[name].cast(pl.Float64, strict=False)) is not None


def _may_have_remarks(cells: pl.DataFrame, numeric: list[str], data: bytes) -> bool:
    """A row without a number, a comment, or a label that is given once for several rows."""
    unnumbered = np.ones(len(cells), dtype=bool)
    for name in numeric:
        if unnumbered.any():
            unnumbered &= ~np.isfinite(cells[name].to_numpy())
    labels = [column for column in cells[:, :2] if column.dtype == pl.String]
    return (
        bool(unnumbered.any())
        or any(column.has_nulls() or column.eq("").any() for column in labels)
        or (b"#" in data and any(column.str.starts_with("#").any() for column in labels))
    )


def _has_decimal_commas(column: pl.Series) -> bool:
    """Where the ends show no decimal mark, the numbers that were parsed would have a say in it."""
    return column.dtype == pl.String and column.str.contains(r",\d").any()


def _may_be_ragged(cells: pl.DataFrame, data: bytes, header: Header) -> bool:
    """Polars pads a short row, so the separators are counted."""
    if not cells.to_series(-1).has_nulls():
        return False
    start = sum(map(len, islice(BytesIO(data), header.lines_above)))
    expected = len(cells) * (cells.width - 1)
    if data.find(b'"', start) >= 0:
        for text in cells.select(pl.col(pl.String)):
            if text.str.contains_any(['"', "\n"]).any():
                return True
            expected += int(text.str.count_matches(header.separator, literal=True).sum())
    body, mark = np.frombuffer(data, np.uint8, offset=start), ord(header.separator)
    starts = range(0, len(body), _AT_ONCE)
    return expected != sum(np.count_nonzero(body[k : k + _AT_ONCE] == mark) for k in starts)
