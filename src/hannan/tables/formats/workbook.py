"""Excel workbooks. A sheet is read as the text file it would be saved as, to the last digit."""

import csv
import warnings
from bisect import bisect
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from datetime import datetime, time
from io import BytesIO, StringIO
from itertools import islice
from typing import Any

from hannan.errors import InputError
from hannan.names import loose_name
from hannan.tables.formats.compressed import refuse_expansion, unpacking
from hannan.tables.formats.delimited import read_delimited
from hannan.tables.formats.header import SAMPLE_LINES
from hannan.tables.formats.merged import merged_ranges
from hannan.tables.formats.text import as_utf8
from hannan.tables.notation import Notation
from hannan.tables.table import Table, listed

_ZIP, _OLE = b"PK", b"\xd0\xcf\x11\xe0"
_MOST_ROWS = 1_048_576

Rows = dict[int, dict[int, Any]]  # the filled cells, by the sheet's numbers of row and column


def read_workbook(data: bytes, source: str, notation: Notation, sheet: str | None = None) -> Table:
    """Many programs export text under a workbook's name, so the content decides."""
    if data.startswith(_ZIP):
        return _read_sheet(data, source, notation, sheet)
    if data.startswith(_OLE):
        kind = "a workbook in Excel's old format, or has a password"
    elif (data := as_utf8(data, source)).lstrip().startswith(b"<"):
        kind = "HTML or XML under a workbook's name"
    elif sheet is not None:
        raise InputError(f"--sheet is for workbooks, and {source} holds plain text")
    else:
        return read_delimited(data, source, notation)
    raise InputError(f"{source} is {kind}; open it, and save it as a plain .xlsx or .csv")


def _read_sheet(data: bytes, source: str, notation: Notation, sheet: str | None) -> Table:
    from zipfile import ZipFile

    from openpyxl import load_workbook

    # The warnings are of styles and extensions that would be lost on saving.
    with unpacking(source), warnings.catch_warnings(action="ignore"):
        archive = ZipFile(BytesIO(data))
        size = sum(part.file_size for part in archive.infolist())
        refuse_expansion(size, len(data), source)
        with closing(load_workbook(BytesIO(data), read_only=True, data_only=True)) as book:
            chosen = _choose({each.title: each for each in book.worksheets}, sheet, source)
            rows = dict(_filled_rows(chosen))
        merged = _fill_merged(rows, merged_ranges(archive, chosen.title))
    if any(isinstance(cell, float) for row in rows.values() for cell in row.values()):
        # Numbers stored as text must not change how the true ones are read.
        notation = replace(notation, decimal=notation.decimal or ".")
    source = f"{source}, sheet {chosen.title!r}"
    lines, columns = _closed_up(rows), _closed_up({k for row in rows.values() for k in row})
    refuse_expansion(len(lines) * len(columns), len(data), source)
    text = StringIO()
    csv.writer(text, delimiter="\t", lineterminator="\n").writerows(
        [_as_text(rows[line].get(k), notation) for k in columns] if line in rows else []
        for line in lines
    )
    table = read_delimited(
        text.getvalue().encode(), source, notation, lambda line: f"row {lines[line - 1]}"
    )
    note = "Gave the value of each merged cell to all the rows that it spans."
    return replace(table, notes=[*table.notes, note]) if merged else table


def _closed_up(used: Iterable[int]) -> list[int]:
    """The rows or columns with one empty one for each gap, so that a far cell costs nothing."""
    return sorted({max(number - step, 1) for number in used for step in (0, 1)})


def _fill_merged(rows: Rows, ranges: Iterable[Any]) -> bool:
    """Repeat a merged cell down its first column, in the rows that hold anything else."""
    numbers, filled = sorted(rows), False
    for span in ranges:
        if (value := rows.get(span.min_row, {}).get(span.min_col)) is not None:
            for number in numbers[bisect(numbers, span.min_row) : bisect(numbers, span.max_row)]:
                rows[number][span.min_col], filled = value, True
    return filled


def _choose(sheets: dict[str, Any], wanted: str | None, source: str) -> Any:
    if wanted is None:
        names = [name for name, sheet in sheets.items() if _holds_data(sheet)] or [*sheets][:1]
        problem = f"has several sheets with data ({listed(names)}); choose one with --sheet"
    else:
        names = [name for name in sheets if loose_name(name) == loose_name(wanted)]
        names = [wanted] if wanted in names else names
        problem = f"has no sheet {wanted!r}. Its sheets are {listed([*sheets])}"
    if len(names) != 1:
        raise InputError(f"{source} {problem}")
    return sheets[names[0]]


def _holds_data(sheet: Any) -> bool:
    """A cover or a page of notes has no two rows of several cells."""
    return sum(len(row) > 1 for _, row in islice(_filled_rows(sheet), SAMPLE_LINES)) > 1


def _filled_rows(sheet: Any) -> Iterator[tuple[int, dict[int, Any]]]:
    sheet.reset_dimensions()  # or every row is padded out to the farthest cell
    for number, cells in enumerate(islice(sheet.iter_rows(values_only=True), _MOST_ROWS), 1):
        if cells and (row := {k: cell for k, cell in enumerate(cells, 1) if cell is not None}):
            yield number, row


def _as_text(cell: Any, notation: Notation) -> str:
    if cell is None:
        return ""
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0").replace(".", notation.decimal or ".")
    if isinstance(cell, datetime) and cell.time() == time.min:
        return str(cell.date())
    return " ".join(str(cell).splitlines())  # so that a line's number is its row's
