"""The sides of a spreadsheet's table: merged labels on the left, jottings on the right."""

import re
from collections.abc import Sequence

import polars as pl

from hannan.tables.dates import looks_like_date
from hannan.tables.numbers import NUMBER_LIKE
from hannan.tables.table import UNNAMED

_FIRST_ROWS, _MOST_KEYS = 10_000, 8


def is_blank(cells: pl.Series) -> bool:
    return not any(part.str.contains(r"\S").any() for part in (cells.head(1), cells))


def table_width(records: pl.DataFrame, labels: Sequence[str]) -> int:
    """The table ends at the first empty column after its last name."""
    named = max(k for k, label in enumerate(labels, 1) if label)
    return next((k for k in range(named, records.width) if is_blank(records[:, k])), records.width)


def fill_labels_down(cells: pl.DataFrame) -> list[pl.Series]:
    """The leading columns that give each label once, above a run of empty cells, filled in.

    That is how merged cells and pivot tables are saved as text.
    """
    filled: list[pl.Series] = []
    for k, column in enumerate(cells):
        if not column.head(_FIRST_ROWS).fill_null("").eq("").any():
            if column.name.startswith(UNNAMED) and not filled:
                continue  # an index
            break
        labels = column.str.strip_chars().replace("", None)
        if labels[0] is None or _repeat(
            [each.filter(labels.is_not_null()) for each in (*filled, labels)]
        ):
            break
        if not _were_merged(labels, filled, cells[:, k + 1 : k + 1 + _MOST_KEYS]):
            break
        filled.append(labels.forward_fill())
    return filled


def _were_merged(labels: pl.Series, outer: list[pl.Series], beside: pl.DataFrame) -> bool:
    """Or else the cells are simply empty, as those of holidays or of an absent forecast are."""
    is_text = not re.match(NUMBER_LIKE, labels[0])
    is_sparse = 2 * labels.count() <= len(labels)
    dates = next((column for column in beside if looks_like_date(column[0] or "")), None)
    if dates is None:
        return is_text and is_sparse
    clash, clash_if_filled = (
        _repeat([*outer, key, dates]) for key in (labels, labels.forward_fill())
    )
    if clash and not clash_if_filled:
        return is_text or (dates.name == beside.columns[0] and labels.str.contains(r"^\d+$").all())
    is_even = labels.is_not_null().arg_true().diff().drop_nulls().n_unique() <= 1
    return is_text and is_sparse and (clash or (is_even and not clash_if_filled))


def _repeat(columns: list[pl.Series]) -> bool:
    return pl.DataFrame(columns).is_duplicated().any()
