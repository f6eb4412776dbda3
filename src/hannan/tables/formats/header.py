"""Where the table is in a text file: its separator, and its header below any title rows."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from io import BytesIO
from itertools import islice, takewhile
from typing import NamedTuple

from hannan.errors import InputError
from hannan.tables.dates import ACROSS, looks_like_date, run_across
from hannan.tables.formats.quotes import without_open_quotes
from hannan.tables.notation import MISSING_WORDS
from hannan.tables.numbers import NUMBER_LIKE

# Ties go to the earlier: a comma turns up inside the cells of the others, and a space in all.
_SEPARATORS = "\t;|,"
SAMPLE_LINES = 200
QUOTATION_LENGTH = 60
_MOST_LEVELS = 4
_TELLING_LENGTH = 1_000  # of a line, for its separator
# Not a column named #, a cell too narrow for its number (####), or an error: #N/A, #REF!, #NV.
COMMENT = re.compile(r"#(?!#*$|(?i:N/?A)\s*$|[¡¿A-Z][A-Z/0_]+[!?]?\s*$)")


class Record(NamedTuple):
    cells: list[str]
    last_line: int
    spaced: bool  # whether a space follows a separator, as in a sentence


@dataclass(frozen=True)
class Header:
    separator: str
    labels: list[str]
    lines_above: int  # the lines before the first row of data, the header's among them
    titles: list[Record]  # what is skipped above it
    notes: list[str]


def find_header(data: bytes, source: str) -> Header:
    start = without_open_quotes(b"".join(islice(BytesIO(data), SAMPLE_LINES)), _SEPARATORS + " ")
    sample = [line.decode() for line in BytesIO(start)]
    separator = _find_separator(
        [line[:_TELLING_LENGTH] if '"' not in line else line for line in sample]
    )
    records = list(_records(sample, separator))
    if not records:
        raise InputError(f"{source} holds no table")
    header = _header_record(_below_metadata(records))
    if "\0" in "".join(header.cells):
        raise InputError(f"{source} is not plain text; save it as CSV in UTF-8")
    if _is_data(header.cells):
        problem = (
            f"found {len(header.cells)} values, but no row above that names as many columns; "
            "add a header row, or check the separator and the decimal mark"
        )
        problem = ACROSS if run_across(header.cells) else problem
        raise InputError(f"{source}, line {header.last_line}: {problem}")

    position = records.index(header)
    levels = _levels(records, position)
    labels, notes = _join_levels(header, levels), []
    if labels == header.cells:
        levels = [header]
    else:
        others = (", ".join(filter(None, level.cells)) for level in levels if level is not header)
        quoted = " and ".join(f"({text[:QUOTATION_LENGTH]!r})" for text in others)
        notes.append(f"Completed the columns' names from a second header row {quoted}.")
    if len(levels) > 1 and len(set(filter(None, labels))) < sum(map(bool, labels)):
        raise InputError(
            f"{source}, line {header.last_line}: the header has two rows or more, which do not "
            "tell the columns apart; give it one row, with a name for each column"
        )
    if (
        separator == " "
        and labels[0] == "#"
        and len(labels) > _usual_width(records[position + 1 :])
    ):
        labels = labels[1:]  # as NumPy writes it
    if _has_row_names(labels, records[position + 1 :], sample):
        labels = ["", *labels]
        notes.append("Took the first cell of each row for its name, as R writes it.")
    titles = records[: records.index(levels[0])]
    return Header(separator, labels, levels[-1].last_line, titles, notes)


def _find_separator(sample: list[str]) -> str:
    lines = [line for line in sample if not line.startswith("# ")] or sample
    split = {
        mark: _split(list(_records(lines, mark)))
        for mark in _SEPARATORS + " "
        if any(mark in line for line in lines)
    }
    spaced = split.pop(" ", [])
    separator = max(_SEPARATORS, key=lambda mark: len(split.get(mark, [])))
    rows = len(split.get(separator, []))
    if rows < 2 <= len(spaced):
        return " "
    # Only a few notes may have commas.
    numbered = len(spaced) > 2 * rows and sum(is_value(row.cells[0]) for row in spaced) > 2 * rows
    return " " if numbered else separator


def _records(lines: list[str], separator: str) -> Iterator[Record]:
    """The records that hold anything, for as long as the lines make sense with this separator."""
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=separator != " ")
    try:
        for record in reader:
            cells = list(map(str.strip, record))
            if any(cells):
                yield Record(cells, reader.line_num, f"{separator} " in lines[reader.line_num - 1])
    except csv.Error:
        return


def _split(records: list[Record]) -> list[Record]:
    return [record for record in records if len(record.cells) > 1]


def _usual_width(records: list[Record]) -> int:
    counts = Counter(len(record.cells) for record in _split(records))
    return max(counts, key=lambda width: (counts[width], width), default=1)


def _below_metadata(records: list[Record]) -> list[Record]:
    """Those after a table of one row, if an empty line and a header of other names follow it."""
    if len(records) < 5:
        return records
    names, values, header, first = records[:4]
    words = {cell.lower() for cell in header.cells} - set(MISSING_WORDS)
    is_header = _is_text(header) and not header.spaced and not _is_comment(header)
    is_header &= len(words) == len(first.cells) > 1 and header.cells != names.cells
    apart = header.last_line > values.last_line + 1 and _is_text(names) and not _is_text(values)
    return records[2:] if is_header and apart else records


def _header_record(records: list[Record]) -> Record:
    """The record above the numbers that names most columns, and is a comment only if it must be.

    Title rows fill half of the columns at most.
    """
    plain = [record for record in records if not _is_comment(record)]
    if plain and len(plain) < len(records):
        header = _header_record(plain)
        if _is_text(header) and len(header.cells) > 1 and not all(map(_is_text, plain)):
            return header
        # Such as NumPy writes: the last comment above the numbers.
        records = records[max(records.index(plain[0]) - 1, 0) :]
    width = _usual_width(records)

    def filled(record: Record) -> int:
        return 1 + sum(map(bool, record.cells[1:width]))  # an index column needs no name

    fullest = max(map(filled, records))
    first, *others = (record for record in records if 2 * filled(record) > fullest)
    candidates = [first, *takewhile(_is_text, others)]
    if not 1 < len(candidates) <= _MOST_LEVELS:  # more are rows of text, or lines of prose
        return max(candidates, key=filled)
    lines = {record.last_line for record in records}

    def merit(record: Record) -> tuple[int, bool, bool, bool]:
        names = 1 + len(set(record.cells[1:width]) - {""})
        prose = record.spaced and 2 * sum(each.spaced for each in records) < len(records)
        return names, len(record.cells) <= width, record.last_line + 1 in lines, not prose

    return max(candidates, key=merit)


def _levels(records: list[Record], position: int) -> list[Record]:
    """The header's record, and those of text that adjoin it, if numbers follow them."""
    header = records[position]
    below = list(takewhile(_is_text, records[position + 1 :]))
    if len(below) >= _MOST_LEVELS or position + len(below) + 1 == len(records):
        return [header]
    below = [
        *takewhile(lambda row: not _may_be_data(row, records[position + 1 + len(below) :]), below)
    ]
    above = [
        record
        for record in records[max(position - 1, 0) : position]
        if _is_text(record) and any(record.cells[1:]) and record.last_line + 1 == header.last_line
    ]
    levels = [*above, header, *below]
    return [
        level
        for level in levels
        if level is header or (len(level.cells) == len(header.cells) and not _is_comment(level))
    ]


def _may_be_data(record: Record, later: list[Record]) -> bool:
    """A row whose numbers are all missing says so, or has a key that other rows have."""
    keys = {other.cells[0] for other in later} - {""}
    spelt_missing = any(cell.isalpha() and cell.lower() in MISSING_WORDS for cell in record.cells)
    return spelt_missing or record.cells[0] in keys


def _join_levels(header: Record, levels: list[Record]) -> list[str]:
    """A column that the header leaves without a name of its own takes one from the other levels."""
    counts, labels = Counter(header.cells), []
    for k, label in enumerate(header.cells):
        words = [level.cells[k] for level in levels if level.cells[k]]
        if (
            header.cells[k + 1 : k + 2] == [""]
            and any(all(x.cells[k : k + 2]) for x in levels)
            and label
        ):
            labels.append(words[-1])  # the label heads a group of columns
        elif label:
            labels.append(" ".join(dict.fromkeys(words)) if counts[label] > 1 else label)
        elif k == 0 and len(levels) < 3 and any(levels[-1].cells[1:]):
            labels.append(label)  # an index, above a row that has no numbers yet
        else:
            labels.append(words[-1] if words else "")
    return labels


def _has_row_names(labels: list[str], rows: list[Record], lines: list[str]) -> bool:
    """R gives row names no place in the header. They are quoted, or count from 1."""
    wider = [row for row in rows if len(row.cells) == len(labels) + 1 and not _is_comment(row)]
    names = [row.cells[0] for row in wider]
    if len(set(names)) < max(len(wider), 2) or not any(row.cells[-1] for row in wider):
        return False
    if not all(row in wider or _is_comment(row) or _is_text(row) for row in rows):
        return False
    quoted = all(re.match(r'"[^"]*".*[^"\s]\s*$', lines[row.last_line - 1]) for row in wider)
    return quoted or names == [str(k) for k in range(1, len(wider) + 1)]


def is_value(cell: str) -> bool:
    return re.match(NUMBER_LIKE, cell) is not None or looks_like_date(cell.strip())


def _is_text(record: Record) -> bool:
    return not any(map(is_value, record.cells))


def _is_comment(record: Record) -> bool:
    return COMMENT.match(record.cells[0]) is not None


def _is_data(labels: list[str]) -> bool:
    names = [label for label in labels if label]
    numbered = names == [str(position) for position in range(len(names))]  # as pandas writes
    return not numbered and all(map(is_value, names))
