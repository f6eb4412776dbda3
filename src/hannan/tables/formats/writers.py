"""A frame as a file of each format. Text never becomes a spreadsheet's formula."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

import polars as pl

from hannan.errors import InputError
from hannan.tables.formats.columnar import scan_parquet
from hannan.tables.table import is_text

_FORMULA = r"^\s*[-+=@]|^[\t\r]"
_SIGNED_NUMBER = r"^[-+]([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?$"
_EXCEL_ROWS, _EXCEL_COLUMNS, _EXCEL_CHARACTERS = 1_048_576, 16_384, 32_767
_EXCEL_REFUSES = r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]"
_EXCEL_FIRST_YEAR, _EXCEL_DIGITS = 1900, 15
_DATE_WIDTH = 20
_NOT_EXCEL = "write .csv or .parquet"


def write_joined(files: Sequence[Path], suffix: str, file: BinaryIO) -> None:
    """Parquet files as one table of another format, with few rows in memory at a time."""
    rows = scan_parquet(*files)
    if suffix == ".parquet":
        rows.sink_parquet(file)
    elif suffix == ".arrow":
        rows.sink_ipc(file, compat_level=pl.CompatLevel.oldest())
    elif suffix == ".xlsx":
        _refuse_too_large(rows.select(pl.len()).collect().item(), len(rows.collect_schema()))
        _write_workbook(rows.collect(), file)
    else:
        for number, path in enumerate(files):
            write: Any = WRITERS[suffix]
            later = {"header": False} if number and suffix != ".jsonl" else {}
            write(scan_parquet(path).collect(), file, **later)


def _write_delimited(
    frame: pl.DataFrame, file: BinaryIO, separator: str, header: bool = True
) -> None:
    # The header goes out as a row of its own, since defusing may make two names alike.
    names = _defuse(pl.Series(frame.columns, dtype=pl.String)).to_frame().transpose()
    body = pl.DataFrame([_defuse(c) if is_text(c) else _spell_times(c) for c in frame])
    for part in [names, body] if header else [body]:
        part.write_csv(file, separator=separator, include_header=False)


def _spell_times(column: pl.Series) -> pl.Series:
    if isinstance(column.dtype, pl.Datetime):
        return column.dt.to_string(
            "%Y-%m-%d %H:%M:%S%.f" + ("%:z" if column.dtype.time_zone else "")
        )
    return column.dt.to_string("iso") if column.dtype in (pl.Date, pl.Duration) else column


def _defuse(column: pl.Series) -> pl.Series:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    text = column.cast(pl.String)
    formula = text.str.contains(_FORMULA) & ~text.str.contains(_SIGNED_NUMBER)
    return ("'" + text).zip_with(formula, text).alias(text.name) if formula.any() else text


def _write_arrow(frame: pl.DataFrame, file: BinaryIO) -> None:
    frame.write_ipc(file, compat_level=pl.CompatLevel.oldest())  # which every reader knows


def _write_workbook(frame: pl.DataFrame, file: BinaryIO) -> None:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.utils import get_column_letter

    _refuse_past_excel(frame)
    book = Workbook(write_only=True)
    sheet = book.create_sheet("hannan")
    for position, column in enumerate(frame, 1):
        if column.dtype.is_temporal():  # a date that does not fit shows as ####
            sheet.column_dimensions[get_column_letter(position)].width = _DATE_WIDTH

    def as_cell(value: Any) -> Any:
        if not isinstance(value, str):
            return value
        cell = WriteOnlyCell(sheet, value)
        cell.data_type = "s"
        return cell

    sheet.append(list(map(as_cell, frame.columns)))
    for row in pl.DataFrame([_for_excel(column) for column in frame]).iter_rows():
        sheet.append(list(map(as_cell, row)))
    book.save(file)


def _refuse_too_large(rows: int, columns: int) -> None:
    if rows >= _EXCEL_ROWS or columns > _EXCEL_COLUMNS:
        raise InputError(
            f"Excel holds {_EXCEL_ROWS:,} rows and {_EXCEL_COLUMNS:,} columns, and this table has "
            f"{rows + 1:,} and {columns:,}; {_NOT_EXCEL}"
        )


def _refuse_past_excel(frame: pl.DataFrame) -> None:
    _refuse_too_large(*frame.shape)
    for text in pl.Series(frame.columns), *(c.cast(pl.String) for c in frame if is_text(c)):
        unfit = text.str.contains(_EXCEL_REFUSES) | (text.str.len_chars() > _EXCEL_CHARACTERS)
        if unfit.any():
            raise InputError(
                f"Excel holds no control characters and at most {_EXCEL_CHARACTERS:,} characters "
                f"in a cell, so not {text.filter(unfit)[0][:60]!r}; {_NOT_EXCEL}"
            )


def _for_excel(column: pl.Series) -> pl.Series:
    """Text for what Excel would change: zones, early dates and long integers."""
    if column.dtype in (pl.Date, pl.Datetime):
        zoned = getattr(column.dtype, "time_zone", None)
        if zoned or (column.dt.year() < _EXCEL_FIRST_YEAR).any():
            return _spell_times(column)
    if column.dtype.is_integer() and (column.cast(pl.Float64).abs() >= 10**_EXCEL_DIGITS).any():
        return column.cast(pl.String)
    return column


WRITERS: dict[str, Callable[[pl.DataFrame, BinaryIO], None]] = {
    ".csv": partial(_write_delimited, separator=","),
    ".tsv": partial(_write_delimited, separator="\t"),
    ".parquet": pl.DataFrame.write_parquet,
    ".arrow": _write_arrow,
    ".xlsx": _write_workbook,
    ".jsonl": pl.DataFrame.write_ndjson,
}
