"""Rows below the header that are no data: empty ones, notes, comments and units.

A row is judged against the table's other rows. One that may be data is kept, so that what is wrong
with it becomes an error.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from itertools import islice, takewhile

import numpy as np
import polars as pl

from hannan.arrays import Flags, Ints
from hannan.tables.formats.header import COMMENT, SAMPLE_LINES, Header, is_value
from hannan.tables.notation import Notation
from hannan.tables.numbers import NUMBER_LIKE

_DASHES = r"[-=\s\u2013\u2014]*"
_LABEL = r"\D:(\s|$)"  # Source: ...
_WORDS_AFTER_HASH = r"#+ +[^\d ]"
_NUMBER = re.compile(NUMBER_LIKE)
_BARE_NUMBER = r"^[-+(\u2212]?[.,]?[0-9][-+0-9.,eE%)'\s]*$"
_SAMPLE_CELLS, _TYPICAL_ROWS = 20_000, 50

Cells = Sequence[str | None]


class _Columns:
    """What each column usually holds."""

    def __init__(self, records: pl.DataFrame, notation: Notation) -> None:
        self._records, self._missing = records, set(notation.missing_words)
        rows = records.head(max(min(SAMPLE_LINES, _SAMPLE_CELLS // records.width), 20)).rows()
        rows = [row for row in rows if not re.match(_WORDS_AFTER_HASH, row[0] or "")]
        rows = [*islice((row for row in rows if any(map(_is_number, row))), _TYPICAL_ROWS)]
        fullest = max((sum(map(bool, row)) for row in rows), default=0)
        rows = [row for row in rows if sum(map(bool, row)) > min(2, fullest / 2)]
        plain = [row for row in rows if not re.match(COMMENT, row[0] or "")]
        self.keys_have_hashes = 2 * len(plain) <= len(rows)
        rows = rows if self.keys_have_hashes else plain
        self._sample = [[c for c in cells if self.fills(c)] for cells in zip(*rows, strict=True)]
        self.numeric = [k for k, cells in enumerate(self._sample) if _mostly(_is_number, cells)]
        self.padded = any(self._sample[k][0][0].isspace() for k in self.numeric)
        self.holds_values = cache(self._holds_values)
        self._repeated, self._shapes = cache(self._find_repeated), cache(self._find_shapes)

    def fills(self, cell: str | None) -> bool:
        return (cell or "").strip().lower() not in self._missing

    def knows(self, k: int, cell: str) -> bool:
        """Whether the column has other cells like this one."""
        return _shape(cell) in self._shapes(k) or (
            not self.holds_values(k) and cell.strip() in self._repeated(k)
        )

    def _holds_values(self, k: int) -> bool:
        return _mostly(is_value, self._sample[k])

    def _find_shapes(self, k: int) -> set[str]:
        return {
            shape for shape, count in Counter(map(_shape, self._sample[k])).items() if count > 1
        }

    def _find_repeated(self, k: int) -> set[str]:
        numbered = pl.any_horizontal(pl.nth(self.numeric[:20]).str.contains(NUMBER_LIKE))
        rows = self._records.select(text=pl.nth(k).str.strip_chars(), numbered=numbered)
        usual = pl.col("text").is_duplicated() & pl.col("numbered").any().over("text")
        return set(rows.filter(usual)["text"].unique())


def find_remarks(
    records: pl.DataFrame, header: Header, notation: Notation, has_hash: bool
) -> tuple[Flags, Ints]:
    """Which records are empty, and which others are no data."""
    columns = _Columns(records, notation)
    doubtful = np.ones(records.height, dtype=bool)
    for k in columns.numeric[:1]:  # the quick way, which rules out nearly every row
        doubtful = records.to_series(k).cast(pl.Float64, strict=False).is_null().to_numpy()
    empty = _without(records, r"\S", doubtful)
    rows, found = np.flatnonzero(~empty), list[int]()
    if len(rows) and all(re.fullmatch(_DASHES, cell or "") for cell in records.row(rows[0])):
        empty[rows[0]], rows = True, rows[1:]  # a line under the header
    if records.width < 2 or not columns.numeric:
        return empty, np.array([], dtype=np.int64)

    def is_remark(row: int, cells: Cells, apart: bool = False) -> bool:
        heading = len(found) < len(rows) and row == rows[len(found)]
        return (
            _is_comment(cells, columns)
            or (heading and _is_units(cells, columns))
            or _is_note(cells, columns, header.separator, heading, apart)
            or [(cell or "").strip() for cell in cells] == header.labels
        )

    # A number after a space is as likely the end of a sentence: "Revised in May, 2024".
    number = NUMBER_LIKE if columns.padded else _BARE_NUMBER
    doubtful = _without(map(records.to_series, columns.numeric), number, doubtful)
    if has_hash:
        doubtful |= records.to_series().str.starts_with("#").fill_null(False).to_numpy()
    suspects = np.flatnonzero(doubtful & ~empty)
    for row, cells in zip(suspects.tolist(), records[suspects].iter_rows(), strict=True):
        if is_remark(row, cells):
            found.append(row)
    # A footer may hold a date or a count too.
    last_block = rows[rows.searchsorted(np.flatnonzero(empty[: rows[-1]]).max(initial=0)) :]
    apart = all(is_remark(row, records.row(row), apart=True) for row in last_block[::-1])
    footer = takewhile(lambda row: is_remark(row, records.row(row), apart), rows[::-1])
    return empty, np.unique(np.array([*found, *footer], dtype=np.int64))


def _is_comment(cells: Cells, columns: _Columns) -> bool:
    """Text after a #, or a row that is commented out. A key such as #1 is neither."""
    first = cells[0] or ""
    if re.match(_WORDS_AFTER_HASH, first):
        return True
    if columns.keys_have_hashes or not re.match(COMMENT, first):
        return False
    if not any(_is_number(cells[k]) for k in columns.numeric):
        return not columns.knows(0, first)
    return columns.holds_values(0) or (
        not columns.knows(0, first) and columns.knows(0, first.lstrip("# "))
    )


def _is_units(cells: Cells, columns: _Columns) -> bool:
    """Units may hold numbers (1000 t, 2020=100), but their row has no date."""
    units = [cell.strip() for k in columns.numeric if (cell := cells[k]) and columns.fills(cell)]
    if not units or any(re.match(_BARE_NUMBER, unit) for unit in units):
        return False
    others = set(range(len(cells))) - set(columns.numeric)
    dates = [cells[k] or "" for k in others if columns.holds_values(k)]
    return bool(dates) and not any(re.search(r"\d", cell) for cell in dates)


def _is_note(cells: Cells, columns: _Columns, separator: str, heading: bool, apart: bool) -> bool:
    """`heading` is for a row above all data, and `apart` for one below the last empty row."""
    filled = [(k, cell) for k, cell in enumerate(cells) if cell and columns.fills(cell)]
    words = [(k, cell) for k, cell in filled if not _is_number(cell)]
    if not words or words[0] != filled[0] or len(filled) - len(words) > 1:
        return False
    (start, opening), *rest = filled
    full = len(filled) == len(cells)
    if full and all(_is_number(cells[k]) for k in columns.numeric):
        return False
    if columns.knows(start, opening) or is_value(opening):
        return False
    values = [cell for _, cell in rest if is_value(cell)]
    sentence = separator == " " or all(cell[0] == " " for _, cell in rest)  # cut at its commas
    if values:
        wordy = columns.holds_values(start) and not re.search(r"\d", opening)
        prose = sentence and not columns.padded
        aside = re.search(_LABEL, opening) or (
            wordy and (prose or (apart and start not in columns.numeric))
        )
        return len(values) == 1 and bool(aside) and (sentence or len(rest) == 1)
    if any(columns.knows(k, cell) for k, cell in rest):
        return False
    misfit = any(columns.holds_values(k) for k, _ in filled)
    return not rest or (misfit and (heading or sentence or apart))


def _is_number(cell: str | None) -> bool:
    return cell is not None and _NUMBER.match(cell) is not None


def _mostly(test: Callable[[str], bool], cells: Sequence[str]) -> bool:
    return 2 * sum(map(test, cells[:9])) > len(cells[:9])


def _shape(cell: str) -> str:
    """`Week 9` and `Week 10` alike."""
    return re.sub(r"\d+", "0", cell.strip())


def _without(columns: Iterable[pl.Series], pattern: str, among: Flags) -> Flags:
    """Those of the rows in which no cell matches."""
    flags = among.copy()
    for column in columns:
        if not flags.any():
            break
        cells = column if flags.all() else column.filter(flags)
        flags[flags] = ~cells.str.contains(pattern).fill_null(False).to_numpy()
    return flags
