"""A table of cells that remembers where it came from, so that errors can point at a cell."""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from functools import cached_property, partial
from itertools import chain, count
from typing import Any

import numpy as np
import polars as pl

from hannan.arrays import Flags, Floats, Ints, refuse_huge
from hannan.errors import CellError, InputError
from hannan.names import loose_name
from hannan.tables.dates import ACROSS, run_across
from hannan.tables.notation import Notation
from hannan.tables.numbers import find_decimal_mark, parse_numbers, stack, why_unreadable

MOST_COLUMNS = 20_000
UNNAMED = "Unnamed: "  # as pandas spells it, so that files it has saved again read alike
ROW = "\0row"  # for a column of row numbers, since no user's column has this name
_COLUMNS_LISTED = 20


def as_it_is(frame: pl.DataFrame) -> pl.DataFrame:
    return frame


@dataclass(frozen=True, eq=False)
class Table:
    cells: pl.DataFrame
    source: str
    notation: Notation
    place: Callable[[int], str]  # a row as the user sees it, such as "line 7"
    separator: str | None = None  # of a text file, whose cells were all strings
    index_columns: Sequence[str] = ()  # those that were a pandas index
    like_input: Callable[[pl.DataFrame], Any] = as_it_is
    left_out: Mapping[str, str] = field(default_factory=dict)  # what a layout dropped, and why
    notes: Sequence[str] = ()  # sentences for the summary: what was skipped, and what assumed
    # For each column of a text file that was parsed as it was read, what reads it again as text.
    spellings: Mapping[str, Callable[[], pl.Series]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        refuse_too_wide(self.cells.width, self.source)
        if self.cells.is_empty():
            raise InputError(f"{self.source} has no rows")
        for name in self.columns:
            if name.startswith("^") and name.endswith("$"):
                raise InputError(
                    f"{self.source}: rename {name!r}, which Polars takes for a pattern"
                )

    def __len__(self) -> int:
        return self.cells.height

    @cached_property
    def columns(self) -> list[str]:
        return self.cells.columns

    def find(self, name: str) -> str | None:
        """The column that the user means by `name`, if there is one."""
        if name in self.cells:
            return name
        wanted = loose_name(name)
        matches = [column for column in self.columns if loose_name(column) == wanted]
        if not matches:  # NumPy writes its header as a comment
            matches = [c for c in self.columns[:1] if loose_name(c.lstrip("# ")) == wanted]
        return matches[0] if len(matches) == 1 else None

    def column(self, name: object) -> str:
        """As `find`, for a column that must be there."""
        wanted = str(name)
        if (found := self.find(wanted)) is not None:
            return found
        if run_across(self.columns):
            raise InputError(f"{self.source} has no column {wanted!r}, and {ACROSS}")
        loose = {column: loose_name(column) for column in self.columns}
        close = get_close_matches(loose_name(wanted), loose.values(), n=1)
        guesses = [repr(column) for column in loose if loose[column] in close]
        hint = f" Did you mean {' or '.join(guesses)}?" if guesses else ""
        quoted = rf"(\('|, ){re.escape(wanted)}('\)|, )"  # as a cell of a row that was skipped
        skipped = "".join(f". {note[:-1]}" for note in self.notes if re.search(quoted, note))
        raise InputError(
            f"{self.source} has no column {wanted!r}.{hint} "
            f"Its columns are {listed(self.columns)}{skipped}"
        )

    def error(self, row: int, column: str | None, problem: str) -> InputError:
        where = f"{self.source}, {self.place(int(row))}"
        if column is not None:
            where += f", column {column!r}"
        return InputError(f"{where}: {problem}")

    def refuse(self, bad: Flags, column: str | None, problem: str) -> None:
        if bad.any():
            raise self.error(int(bad.argmax()), column, problem)

    def take(self, rows: Ints) -> Table:
        def spelled(name: str) -> pl.Series:
            return self.as_written(name).gather(rows)

        return replace(
            self,
            cells=self.cells[rows],
            place=lambda row: self.place(int(rows[row])),
            spellings={name: partial(spelled, name) for name in self.spellings},
        )

    def as_written(self, name: str) -> pl.Series:
        """A column that may be a key or a time, in which 06 is not 6, nor 1.10 the same as 1.1."""
        cells = self.cells.get_column(name)
        return self.spellings[name]() if name in self.spellings and not is_text(cells) else cells

    def text(self, name: str) -> pl.Series:
        """A column as unpadded text, with null for missing."""
        return self.notation.tidy(self.as_written(name).cast(pl.String))

    def numbers(self, names: Sequence[str]) -> Floats:
        """Rows by `names`, in C order, with NaN for missing."""
        columns = [self.column(name) for name in names]
        values, unreadable = self.try_numbers(columns)
        self.refuse_bad_numbers(columns, values, unreadable)
        return values

    def try_numbers(self, names: Sequence[str]) -> tuple[Floats, Flags]:
        """The numbers, and which of their NaNs stand for unreadable text and not for missing."""
        unreadable = np.zeros((len(self), len(names)), dtype=bool)
        if not names:
            return np.empty(unreadable.shape), unreadable
        cells = pl.DataFrame({str(k): self._number_cells(name) for k, name in enumerate(names)})
        plain = self._plain_numbers(cells)
        values = plain.to_numpy(order="c", writable=True)
        untidy = [
            k
            for k, (written, read) in enumerate(zip(cells, plain, strict=True))
            if read.null_count() > written.null_count()
        ]
        if untidy:
            text = stack(cells[:, untidy])
            odd = (text.is_not_null() & stack(plain[:, untidy]).is_null()).arg_true()
            text = self.notation.tidy(text.gather(odd))
            parsed = self._parse(text)
            which, row = np.divmod(odd.to_numpy(), len(self))
            column = np.array(untidy)[which]
            values[row, column] = parsed.to_numpy()
            unreadable[row, column] = (text.is_not_null() & parsed.is_null()).to_numpy()
            percent = text.str.contains("%", literal=True).fill_null(False).to_numpy()
            for k in np.unique(column[percent]):
                # Beside 5.2%, a bare 0.051 is in step, but a bare 5.1 has probably lost its sign.
                marked = row[percent & (column == k)]
                bare = np.delete(values[:, k], marked)
                if (np.abs(bare[~np.isin(bare, self.notation.missing_numbers)]) > 1).any():
                    values[marked, k], unreadable[marked, k] = np.nan, True
        for code in self.notation.missing_numbers:
            with np.errstate(over="ignore"):
                values[(values == code) | (values == np.float32(code))] = np.nan
        return values, unreadable

    def refuse_bad_numbers(self, names: Sequence[str], values: Floats, unreadable: Flags) -> None:
        if unreadable.any():
            row, k = divmod(int(unreadable.argmax()), len(names))
            raise self.error(
                row, names[k], why_unreadable(self.text(names[k])[row], self.decimal_mark)
            )
        try:
            refuse_huge(values)
        except CellError as bad:
            raise self.error(bad.row, names[bad.column or 0], bad.problem) from None

    def _number_cells(self, name: str) -> pl.Series:
        cells = self.cells.get_column(name)
        if is_text(cells):
            return cells.cast(pl.String)
        if cells.dtype.is_numeric() or cells.dtype in (pl.Boolean, pl.Null):
            return cells
        raise InputError(f"{self.source}: column {name!r} holds {cells.dtype}, not numbers")

    def _plain_numbers(self, cells: pl.DataFrame) -> pl.DataFrame:
        """The quick way, which leaves null whatever needs a closer look."""
        text = pl.col(pl.String)
        if pl.String in cells.dtypes and not self.point_is_decimal:
            no_points = pl.when(~text.str.contains(".", literal=True)).then(text).name.keep()
            cells = cells.with_columns(no_points)
            if self.decimal_mark == ",":
                cells = cells.with_columns(text.str.replace(",", ".", literal=True))
        return cells.cast(pl.Float64, strict=False)

    def _parse(self, text: pl.Series) -> pl.Series:
        if self.decimal_mark is not None:
            return parse_numbers(text, self.decimal_mark)
        by_point, by_comma = (parse_numbers(text, mark) for mark in ".,")
        return by_point.set(by_point.ne_missing(by_comma), None)

    @cached_property
    def point_is_decimal(self) -> bool:
        return self.decimal_mark == "." or (self.decimal_mark is None and self.separator != ";")

    @cached_property
    def decimal_mark(self) -> str | None:
        text = pl.DataFrame([column.cast(pl.String) for column in self.cells if is_text(column)])
        if self.notation.decimal or text.is_empty():
            return self.notation.decimal
        return find_decimal_mark(text, self.separator == ";")


def is_text(cells: pl.Series) -> bool:
    return cells.dtype in (pl.String, pl.Categorical, pl.Enum)


def listed(names: Sequence[str]) -> str:
    shown = ", ".join(repr(name[:60]) for name in names[:_COLUMNS_LISTED])
    rest = len(names) - _COLUMNS_LISTED
    return f"{shown} and {rest:,} more" if rest > 0 else shown


def name_columns(labels: Sequence[str], source: str) -> list[str]:
    """One distinct name for each column."""
    refuse_too_wide(len(labels), source)
    taken = set(labels)

    def unnamed(position: int) -> str:
        """An index that is saved again stands beside the `Unnamed: 0` of the last time."""
        name = f"{UNNAMED}{position}"
        spellings = chain([name], (f"{name}.{k}" for k in count(1)))
        return next(each for each in spellings if each not in taken)

    names = [label or unnamed(position) for position, label in enumerate(labels)]
    if repeated := [name for name, uses in Counter(names).items() if uses > 1]:
        raise InputError(f"{source} has more than one column named {listed(repeated)}; rename one")
    return names


def refuse_too_wide(width: int, source: str) -> None:
    if width > MOST_COLUMNS:
        raise InputError(f"{source} has {width:,} columns; the limit is {MOST_COLUMNS:,}")
