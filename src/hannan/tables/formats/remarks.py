"""Rows below the header that are no data: empty ones, notes, comments and units.

A row is judged against the table's other rows. One that may be data is kept, so that what is wrong
with it becomes an error.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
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
_FOOTNOTE_MARK = r"[(\[]?(\d\d?|\*+)[.)\]]?"
_WORDS_AFTER_HASH = r"#+ +[^\d ]"
_NUMBER = re.compile(NUMBER_LIKE)
_BARE_NUMBER = r"^[-+(\u2212]?[.,]?[0-9][-+0-9.,eE%)'\s]*$"
_SCALE = r"\D*(?:100|1?(?:[ ,.']?000)+)\D*"  # of a unit: 1000 t, $'000
_SAMPLE_CELLS, _TYPICAL_ROWS, _TYPICAL_CELLS, _HEADING_ROWS = 20_000, 50, 9, 8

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
        self._cells = list(zip(*rows, strict=True))
        self.numeric = [k for k in range(len(self._cells)) if _mostly(_is_number, self._sample(k))]
        self.padded = any(next(self._sample(k))[0].isspace() for k in self.numeric)
        # A number after a space is as likely the end of a sentence: "Revised in May, 2024".
        self.number = NUMBER_LIKE if self.padded else _BARE_NUMBER
        self.holds_values = cache(self._holds_values)
        self._repeated, self._shapes = cache(self._find_repeated), cache(self._find_shapes)

    def fills(self, cell: str | None) -> bool:
        return (cell or "").strip().lower() not in self._missing

    def knows(self, k: int, cell: str) -> bool:
        """Whether the column has other cells like this one."""
        return _shape(cell) in self._shapes(k) or (
            not self.holds_values(k) and cell.strip() in self._repeated(k)
        )

    def fits(self, k: int, cell: str | None) -> bool:
        """Whether this is a number or a date where one belongs, and no part of a sentence."""
        if not cell or (cell[0] == " " and not self.padded):
            return False
        return self.holds_values(k) and is_value(cell)

    def is_sparse(self, k: int) -> bool:
        return 2 * len([*self._sample(k)]) <= len(self._cells[k])

    def _sample(self, k: int) -> Iterator[str]:
        return filter(self.fills, self._cells[k])

    def _holds_values(self, k: int) -> bool:
        return _mostly(is_value, self._sample(k))

    def _find_shapes(self, k: int) -> set[str]:
        return {
            shape for shape, count in Counter(map(_shape, self._sample(k))).items() if count > 1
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
    for k in columns.numeric[-1:]:
        # The quick way, which rules out nearly every row: in ASCII, numbers sort between these.
        cells = records.to_series(k)
        doubtful = ~((cells >= "-0") & (cells < ":")).fill_null(False).to_numpy()
        doubtful[:_HEADING_ROWS] = True  # units may start with a digit
    empty = _without(records, r"\S", doubtful)
    rows, found = np.flatnonzero(~empty), list[int]()
    if len(rows) and all(re.fullmatch(_DASHES, cell or "") for cell in records.row(rows[0])):
        found.append(int(rows[0]))  # a line under the header
    if records.width < 2 or not columns.numeric:
        return empty, np.array(found, dtype=np.int64)

    def is_remark(row: int, cells: Cells, apart: bool = False) -> bool:
        heading = len(found) < len(rows) and row == rows[len(found)]
        return (
            _is_comment(cells, columns)
            or (heading and _is_units(cells, columns))
            or _is_note(cells, columns, header.separator, heading, apart)
            or [(cell or "").strip() for cell in cells] == header.labels
        )

    doubtful = _without(map(records.to_series, columns.numeric), columns.number, doubtful)
    if has_hash:
        doubtful |= records.to_series().str.starts_with("#").fill_null(False).to_numpy()
    suspects = np.setdiff1d(np.flatnonzero(doubtful & ~empty), found, assume_unique=True)
    for row, suspect in zip(suspects.tolist(), records[suspects].iter_rows(), strict=True):
        if is_remark(row, suspect):
            found.append(row)
    # A footer may hold a date or a count too.
    last_block = rows[rows.searchsorted(np.flatnonzero(empty[: rows[-1]]).max(initial=0)) :]
    apart = all(is_remark(row, records.row(row), apart=True) for row in last_block[::-1])
    footer = takewhile(lambda row: is_remark(row, records.row(row), apart), rows[::-1])
    return empty, np.unique(np.array([*found, *footer], dtype=np.int64))


def _is_comment(cells: Cells, columns: _Columns) -> bool:
    """Text after a #, or a row that is commented out. A key such as #1 or # of beds is neither."""
    first = cells[0] or ""
    worded = re.match(_WORDS_AFTER_HASH, first) is not None
    if not re.match(COMMENT, first) or (columns.keys_have_hashes and not worded):
        return False
    if not any(columns.fits(k, cell) for k, cell in enumerate(cells)):
        return (worded and not any(cells[1:])) or not columns.knows(0, first)
    if columns.is_sparse(0):  # a column of remarks
        return False
    rest = first.lstrip("# ")
    if columns.holds_values(0):
        return worded or is_value(rest) or not columns.fills(rest)
    is_key = columns.knows(0, rest) and not is_value(rest)
    return is_key and (worded or not columns.knows(0, first))


def _is_units(cells: Cells, columns: _Columns) -> bool:
    """Units may hold numbers (2020=100), but their row has no date, or else names a scale."""
    units = [cell.strip() for k in columns.numeric if (cell := cells[k]) and columns.fills(cell)]
    if not units or any(re.match(_BARE_NUMBER, unit) for unit in units):
        return False
    others = [(k, cells[k] or "") for k in set(range(len(cells))) - set(columns.numeric)]
    if dates := [cell for k, cell in others if columns.holds_values(k)]:
        return not any(re.search(r"\d", cell) for cell in dates)
    scales = [re.fullmatch(_SCALE, unit) for unit in units if _is_number(unit)]
    return bool(scales) and all(scales) and not any(columns.knows(*each) for each in others)


def _is_note(cells: Cells, columns: _Columns, separator: str, heading: bool, apart: bool) -> bool:
    """`heading` is for a row above all data, and `apart` for one below the last empty row."""
    filled = [(k, cell) for k, cell in enumerate(cells) if cell and columns.fills(cell)]
    if not filled or columns.knows(*filled[0]):
        return False
    misfit = any(columns.holds_values(k) for k, _ in filled)
    if not misfit and any((cells[k] or "").isalpha() for k in columns.numeric):
        return False  # it says NA for its numbers
    if len(filled) == 1:
        return not _is_figures(filled[0][1])
    if _is_prose(filled, columns, apart):
        return True
    words = [(k, cell) for k, cell in filled if not _is_number(cell)]
    if not words or words[0] != filled[0] or len(filled) - len(words) > 1:
        return False
    (start, opening), *rest = filled
    full = len(filled) == len(cells)
    if full and all(_is_number(cells[k]) for k in columns.numeric):
        return False
    if is_value(opening):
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
    return misfit and (heading or sentence or apart)


def _is_prose(filled: list[tuple[int, str]], columns: _Columns, apart: bool) -> bool:
    """A sentence that is cut at its commas, or a footnote beside its number."""
    (_, opening), *rest = filled
    worded = [k for k, cell in rest if len(cell.split()) > 2 and not columns.knows(k, cell)]
    if apart and len(rest) == len(worded) == 1 and re.fullmatch(_FOOTNOTE_MARK, opening):
        return True
    cut = not columns.padded and all(cell[0] == " " for _, cell in rest)
    return cut and not is_value(opening) and any(k in columns.numeric for k in worded)


def _is_figures(text: str) -> bool:
    """As are a number or a date that is mistyped, and a row that has another separator."""
    digits, letters = (sum(map(test, text)) for test in (str.isdigit, str.isalpha))
    if is_value(text) or (text[0].isdigit() and digits > letters):
        return True
    parts = re.split(r"[,;|\s]+", text.strip())
    return 2 * sum(map(is_value, parts)) > max(len(parts), 2)


def _is_number(cell: str | None) -> bool:
    return cell is not None and _NUMBER.match(cell) is not None


def _mostly(test: Callable[[str], bool], cells: Iterable[str]) -> bool:
    results = list(map(test, islice(cells, _TYPICAL_CELLS)))
    return 2 * sum(results) > len(results)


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
