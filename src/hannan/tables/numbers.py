"""Numbers written as text: decimal marks and thousands marks."""

import re

import polars as pl

from hannan.tables.dates import MONTH_DOT_YEAR

# Meant as a number, though perhaps not readable as one: $5, <3, 1.2.3, 40 MW.
NUMBER_LIKE = (
    r"""^[-+\u2212($€£¥<>~='"\s]*[.,]?\d[\d.,'\u2019\s]*([eE][-+]?\d+)?"""
    r"""([-)%$€£¥*"\s]*|\s°?[A-Za-z]{1,3})$"""
)

_SPACERS = "'\u2019 \u00a0\u202f\u2009"  # thousands marks that are never a decimal mark
_OTHER_MARK = {".": ",", ",": "."}
SAMPLE_CELLS = 5_000


def stack(cells: pl.DataFrame) -> pl.Series:
    """Columns end to end, so that a wide table costs one pass and not one per column."""
    return pl.concat(cells.get_columns()).alias("cell")


def parse_numbers(text: pl.Series, decimal: str) -> pl.Series:
    """Floats, with null for whatever is not a number under this decimal mark.

    (3.3) and 3.3- are -3.3, as accountants write it, and 5.2% is 0.052.
    """
    if not (text.str.contains_any(["(", "%"]) | text.str.ends_with("-")).any():
        return _parse_digits(text, decimal, pl.lit(""))
    signed = text.str.replace(r"^\(\s*([\d.,][^()]*?)\s*\)(\s*%)?$", "-${1}${2}")
    signed = signed.str.replace(r"^(\d(?:.*\d)?)-$", "-${1}")
    # An exponent gives the very float of 0.052, which 5.2 / 100 is not.
    exponent = pl.when(signed.str.ends_with("%")).then(pl.lit("e-2")).otherwise(pl.lit(""))
    return _parse_digits(signed.str.replace(r"\s*%$", ""), decimal, exponent)


def _parse_digits(text: pl.Series, decimal: str, exponent: pl.Expr) -> pl.Series:
    other = _OTHER_MARK[decimal]
    thousands = f"[{other}{_SPACERS}]"
    grouped = rf"^[-+]?[1-9][0-9]{{0,2}}({thousands}[0-9]{{3}})+([{decimal}][0-9]*)?$"
    cell = pl.first().str.replace("\N{MINUS SIGN}", "-", literal=True)
    digits = (
        pl.when(cell.str.contains(grouped))
        .then(cell.str.replace_all(thousands, ""))
        .when(~cell.str.contains(other, literal=True))
        .then(cell)
    )
    number = (digits.str.replace(",", ".", literal=True) + exponent).cast(pl.Float64, strict=False)
    return text.to_frame().select(number).to_series()


def find_decimal_mark(cells: pl.DataFrame, expect_comma: bool) -> str | None:
    """The mark that most telling cells use, or None if no cell tells.

    1,234 never tells. 1.234 does, except in the kind of file that tends to have decimal commas.
    """
    for sample in (cells.head(SAMPLE_CELLS // cells.width + 1), cells):
        text = stack(sample)
        text = text.filter(text.str.contains_any(list(_OTHER_MARK))).str.strip_chars()
        only_points = not expect_comma and not text.str.contains(",", literal=True).any()
        if only_points and text.cast(pl.Float64, strict=False).count():
            return "."
        by_point, by_comma = (parse_numbers(text, mark).is_not_null() for mark in ".,")
        points = by_point & ~by_comma
        if not expect_comma:
            points |= by_point & text.str.contains(".", literal=True)
        else:
            points &= ~text.str.contains(MONTH_DOT_YEAR)
        commas = by_comma & ~by_point
        if points.any() or commas.any():
            return "." if points.sum() >= commas.sum() else ","
    return None


def why_unreadable(cell: str, decimal: str | None) -> str:
    by_point, by_comma = (parse_numbers(pl.Series([cell]), mark).item() for mark in ".,")
    if by_point is None and by_comma is None:
        if re.match(rf"\d|{NUMBER_LIKE}", cell):
            return f"{cell[:60]!r} is not a number; write it plainly, without a unit or symbol"
        return f"{cell[:60]!r} is not a number; if it stands for a missing value, use --missing"
    readings = {".": by_point, ",": by_comma, None: by_point if by_point == by_comma else None}
    if "%" in cell and readings[decimal] is not None:
        return f"{cell!r} is a percentage, but the column has numbers above 1 without a %; add it"
    if decimal is None:
        return f"{cell!r} may be {by_point:g} or {by_comma:g}; say --decimal . or --decimal ,"
    return (
        f"{cell!r} does not fit the table's decimal mark {decimal!r}; "
        "correct the cell, or set the mark with --decimal"
    )
