"""CSV and its relatives, in which every cell can be had as written, whatever role it is given."""

import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from io import BytesIO
from itertools import islice

import numpy as np
import polars as pl

from hannan.arrays import Ints
from hannan.errors import InputError
from hannan.tables.formats.clean import both_ends, read_typed
from hannan.tables.formats.header import QUOTATION_LENGTH, Header, find_header
from hannan.tables.formats.margins import fill_labels_down, is_blank, table_width
from hannan.tables.formats.quotes import stray_quotes, with_quotes_escaped
from hannan.tables.formats.remarks import find_remarks
from hannan.tables.formats.text import as_utf8
from hannan.tables.notation import Notation
from hannan.tables.table import Table, listed, name_columns

_QUOTED = rb'"[^"]*"'
_QUOTATIONS = 3


def read_delimited(
    raw: bytes, source: str, notation: Notation, line_name: Callable[[int], str] = "line {}".format
) -> Table:
    data = as_utf8(raw, source)
    if b"\n" not in data:
        data = data.replace(b"\r", b"\n")  # Excel's "CSV (Macintosh)"
    header = find_header(data, source)
    given = header, source, notation, line_name
    return _read_clean(data, *given) or _read_as_text(data, *given)


def _read_clean(
    data: bytes, header: Header, source: str, notation: Notation, line_name: Callable[[int], str]
) -> Table | None:
    if (sample := both_ends(data, header)) is None:
        return None
    try:
        ends = _read_as_text(sample[0], header, source, notation, line_name)
    except InputError:  # which the whole file will raise, at the right line
        return None
    is_untouched = ends.cells.shape == (sample[1], len(header.labels))
    if not is_untouched or ends.notes != _header_notes(header, line_name):
        return None
    if (typed := read_typed(data, header, ends)) is None:
        return None
    return replace(
        ends,
        cells=typed.cells,
        spellings=typed.spellings,
        notation=replace(notation, decimal=ends.decimal_mark),
        place=lambda row: line_name(_line(data, header, row)),
    )


def _read_as_text(
    data: bytes, header: Header, source: str, notation: Notation, line_name: Callable[[int], str]
) -> Table:
    names = name_columns(header.labels, source)
    whole = _read_regular(data, header)
    may_be_ragged = whole is None or whole.to_series(-1).has_nulls()  # as Polars pads a short row
    if may_be_ragged and b'"' in data:
        body = _body(data, header)
        if (escaped := with_quotes_escaped(body, header.separator)) != body:
            data, whole = data[: len(data) - len(body)] + escaped, None
    if whole is None:
        whole = _read_truncated(data, header, source)
    records = whole[:, : table_width(whole, header.labels)]
    skipped, remarks = find_remarks(records, header, notation, has_hash=b"#" in data)
    skipped[remarks] = True
    if may_be_ragged:
        _refuse_ragged(data, header, source, remarks)
    kept = np.flatnonzero(~skipped)
    cells = records[kept] if skipped.any() else records
    columns = zip(cells, names, header.labels, strict=False)
    cells = pl.DataFrame([c.alias(name) for c, name, label in columns if label or not is_blank(c)])

    def place(record: int) -> str:
        return line_name(_line(data, header, record))

    notes = _header_notes(header, line_name)
    if len(remarks):
        rows = ((place(row), records.row(row)) for row in remarks)
        notes.append(_skipped(len(remarks), "of notes, units or a second header row", rows))
    if beside := sum(column.str.contains(r"\S").sum() for column in whole[:, records.width :]):
        notes.append(f"Skipped {beside:,} cell{'s' * (beside > 1)} to the right of the table.")
    if labels := fill_labels_down(cells):
        cells = cells.with_columns(labels)
        merged = listed([column.name for column in labels])
        notes.append(f"Took the empty cells of {merged} to repeat the label above them.")
    return Table(
        cells, source, notation, lambda row: place(kept[row]), header.separator, notes=notes
    )


def _header_notes(header: Header, line_name: Callable[[int], str]) -> list[str]:
    if not header.titles:
        return [*header.notes]
    examples = ((line_name(title.last_line), title.cells) for title in header.titles)
    return [*header.notes, _skipped(len(header.titles), "above the header", examples)]


def _skipped(count: int, what: str, rows: Iterable[tuple[str, Sequence[str | None]]]) -> str:
    quotations = [
        f"{place} ({', '.join(cell.strip() for cell in cells if cell)[:QUOTATION_LENGTH]!r})"
        for place, cells in islice(rows, _QUOTATIONS)
    ]
    more = f" and {count - _QUOTATIONS:,} more" if count > _QUOTATIONS else ""
    return f"Skipped {count:,} row{'s' * (count > 1)} {what}: {', '.join(quotations)}{more}."


def _read_regular(data: bytes, header: Header) -> pl.DataFrame | None:
    """Every record below the header, empty ones too, unless one is too long or badly quoted."""
    with suppress(pl.exceptions.PolarsError):
        return _split(data, header, truncate=False)
    return None


def _read_truncated(data: bytes, header: Header, source: str) -> pl.DataFrame:
    try:
        return _split(data, header, truncate=True)
    except pl.exceptions.PolarsError:
        raise _quote_error(data, header, source) from None


def _split(data: bytes, header: Header, truncate: bool) -> pl.DataFrame:
    return pl.read_csv(
        data,
        has_header=False,
        skip_lines=header.lines_above,
        separator=header.separator,
        schema={f"column_{k}": pl.String for k in range(len(header.labels))},
        missing_columns="insert",
        extra_columns="ignore" if truncate else "raise",
        truncate_ragged_lines=truncate,
        raise_if_empty=False,
    )


def _refuse_ragged(data: bytes, header: Header, source: str, remarks: Ints) -> None:
    """Rows may differ from the header only by empty cells beyond its last name."""
    # With quoted cells out of the way, a line is a record and every separator counts.
    unquoted = re.sub(_QUOTED, b"x", _body(data, header))
    if b'"' in unquoted:
        raise _quote_error(data, header, source)
    records = pl.read_lines(unquoted).to_series()
    content = records.str.strip_chars_end(header.separator + " \r")
    width, used = (
        text.str.count_matches(header.separator, literal=True) + 1 for text in (records, content)
    )
    named = max(k for k, label in enumerate(header.labels, 1) if label)
    ragged = (content != "") & ((width < named) | (used > len(header.labels)))
    for record in np.setdiff1d(ragged.arg_true().to_numpy(), remarks)[:1].tolist():
        mark = repr(header.separator)
        cause = (
            f"it is short, so look for a lost {mark}, or add one for each empty cell at its end"
            if width[record] < named
            else f"look for an unquoted {mark}, or a column without a name, such as row names"
        )
        raise InputError(
            f"{source}, line {_line(data, header, record)}: the header has {named} columns, "
            f"but this row has {width[record]}; {cause}"
        )


def _quote_error(data: bytes, header: Header, source: str) -> InputError:
    body = _body(data, header)
    stray = next(stray_quotes(body, header.separator), 0)
    line = header.lines_above + 1 + body.count(b"\n", 0, stray)
    return InputError(f'{source}, line {line}: a quotation mark (") is unclosed or out of place')


def _body(data: bytes, header: Header) -> bytes:
    return data[sum(map(len, islice(BytesIO(data), header.lines_above))) :]


def _line(data: bytes, header: Header, record: int) -> int:
    """The line on which a record starts; a line break between quotes ends no record."""
    text = np.frombuffer(_body(data, header), dtype=np.uint8)
    breaks, quotes = (np.flatnonzero(text == ord(mark)) for mark in '\n"')
    ends = np.flatnonzero(np.searchsorted(quotes, breaks) % 2 == 0)
    return header.lines_above + 1 + (int(ends[record - 1]) + 1 if record else 0)
