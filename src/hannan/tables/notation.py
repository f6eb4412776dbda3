"""How a table spells its values, where the cells alone may not tell."""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from hannan.errors import InputError

DATE_ORDERS = ("day-first", "month-first")
DECIMAL_MARKS = (".", ",")
MISSING_WORDS = (
    *("", "na", "n/a", "n.a.", "#n/a", "#na", "<na>", "nan", "nat", "null", "none", "nil"),
    *("missing", "\\n", "?", ".", "..", "-", "--", "\N{EN DASH}", "\N{EM DASH}"),
)


@dataclass(frozen=True)
class Notation:
    missing: Sequence[str] = ()
    date_order: str | None = None
    decimal: str | None = None
    end_levels: bool = False  # whether 0 and 1 are quantile levels, as in a hub

    def __post_init__(self) -> None:
        if isinstance(self.missing, str | int | float):
            raise InputError(f"missing takes a list of codes, such as [{self.missing!r}]")
        for option, value, choices in (
            ("--date-order", self.date_order, DATE_ORDERS),
            ("--decimal", self.decimal, DECIMAL_MARKS),
        ):
            if value is not None and value not in choices:
                raise InputError(f"{option} is {choices[0]!r} or {choices[1]!r}, not {value!r}")

    @property
    def missing_words(self) -> list[str]:
        return [*MISSING_WORDS, *(str(code).strip().lower() for code in self.missing)]

    @property
    def missing_numbers(self) -> list[float]:
        """The codes that are numbers, so that -999 also stands for -999.0."""
        codes = pl.Series([str(code).replace(",", ".") for code in self.missing], dtype=pl.String)
        return codes.cast(pl.Float64, strict=False).drop_nulls().to_list()

    def tidy(self, cells: pl.Series) -> pl.Series:
        """Text without its padding, and null for every spelling of missing."""
        text = pl.first().str.strip_chars()
        present = ~text.str.to_lowercase().is_in(self.missing_words)
        return cells.to_frame().select(pl.when(present).then(text)).to_series()
