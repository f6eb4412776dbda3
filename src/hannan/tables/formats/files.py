"""Reading a table from a file, in the format that its extension names."""

import sys
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import polars as pl

from hannan.errors import InputError
from hannan.tables.formats.columnar import read_columnar
from hannan.tables.formats.compressed import COMPRESSIONS, expand
from hannan.tables.formats.delimited import read_delimited
from hannan.tables.formats.json_lines import read_json_lines
from hannan.tables.formats.parquet import open_parquet
from hannan.tables.formats.workbook import read_workbook
from hannan.tables.notation import Notation
from hannan.tables.table import Table

STANDARD_INPUT = Path("-")
READERS: dict[str, Callable[[bytes, str, Notation], Table]] = {
    **dict.fromkeys([".csv", ".tsv", ".txt"], read_delimited),
    ".parquet": partial(read_columnar, "Parquet", pl.scan_parquet),
    **dict.fromkeys([".arrow", ".feather", ".ipc"], partial(read_columnar, "Arrow", pl.scan_ipc)),
    **dict.fromkeys([".xlsx", ".xls"], read_workbook),
    **dict.fromkeys([".jsonl", ".ndjson"], read_json_lines),
}


def read_table(
    path: str | Path,
    *,
    missing: Sequence[str] = (),
    date_order: str | None = None,
    decimal: str | None = None,
    sheet: str | None = None,
) -> Table:
    """Read a file, a folder of Parquet files, or CSV from standard input for `-`.

    The keywords settle what the table leaves open.
    """
    notation = Notation(missing, date_order, decimal)
    if Path(path).is_dir():
        return open_parquet(Path(path)).table(notation)
    data, source, suffix = _contents(Path(path))
    reader = READERS[suffix]
    if sheet is None:
        return reader(data, source, notation)
    if reader is not read_workbook:
        raise InputError(f"--sheet is for .xlsx files, and {source} is not one")
    return read_workbook(data, source, notation, sheet)


def _contents(path: Path) -> tuple[bytes, str, str]:
    """The table's bytes, what errors call it, and the extension of its format."""
    if path == STANDARD_INPUT:
        if sys.stdin is None or sys.stdin.isatty():
            raise InputError("- stands for standard input, but no table is piped in")
        return sys.stdin.buffer.read(), "standard input", ".csv"
    try:
        data = path.read_bytes()
    except OSError as problem:
        raise InputError(f"cannot read {path}: {problem.strerror}") from None
    name = path.name
    if path.suffix.lower() in COMPRESSIONS:
        data, name = expand(data, path)
    suffix = Path(name).suffix.lower()
    if suffix not in READERS:
        raise InputError(
            f"cannot read {path}: a table's name ends in {', '.join(READERS)}, "
            f"and then perhaps in {', '.join(COMPRESSIONS)}"
        )
    return data, path.name, suffix
