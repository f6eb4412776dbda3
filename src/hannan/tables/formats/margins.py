"""The sides of a spreadsheet's table: merged labels on the left, jottings on the right."""

import re
from collections.abc import Sequence

import polars as pl

from hannan.tables.numbers import NUMBER_LIKE

_FIRST_ROWS = 10_000


def is_blank(cells: pl.Series) -> bool:
    return not any(part.str.contains(r"\S").any() for part in (cells.head(1), cells))


def table_width(records: pl.DataFrame, labels: Sequence[str]) -> int:
    """The table ends at the first empty column after its last name."""
    named = max(k for k, label in enumerate(labels, 1) if label)
    return next((k for k in range(named, records.width) if is_blank(records[:, k])), records.width)


def fill_labels_down(cells: pl.DataFrame) -> list[pl.Series]:
    """The leading columns that give each label once, above a run of empty cells, filled in.

    That is how merged cells and pivot tables are saved as text. A column of numbers is left alone,
    since it may be a forecast that is mostly absent.
    """
    filled: list[pl.Series] = []
    for column in cells:
        if not column.head(_FIRST_ROWS).fill_null("").eq("").any():
            break
        labels = column.str.strip_chars().replace("", None)
        if labels[0] is None or re.match(NUMBER_LIKE, labels[0]):
            break
        given = pl.DataFrame([*filled, labels]).filter(labels.is_not_null())
        if 2 * len(given) > len(labels) or given.is_duplicated().any():
            break
        filled.append(labels.forward_fill())
    return filled
