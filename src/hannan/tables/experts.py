"""Which columns are forecasts, when the user has not said."""

import re
from collections.abc import Collection, Sequence

import numpy as np
import polars as pl

from hannan.arrays import Floats
from hannan.errors import InputError
from hannan.tables.hints import INDEX_NAME, hints_at_time
from hannan.tables.numbers import NUMBER_LIKE
from hannan.tables.table import Table, is_text, listed
from hannan.tables.times import holds_dates

MOST_EXPERTS = 10_000
_INTERVAL_END = re.compile(r".+[-_ ](lo|hi)[-_ ]\d+(\.\d+)?", re.IGNORECASE)  # as Nixtla names them
# What pandas' reset_index, and R's read.csv and read_csv, call an index that had no name.
_SAVED_INDEX = re.compile(r"index|level_\d|Unnamed: \d+|X(\.\d+)?|\.\.\.\d+")
# In fewer rows than this, a forecast may well go up by one at every step.
_ROWS_TO_TELL_A_COUNTER = 12


def read_experts(
    table: Table,
    named: Sequence[str] | None,
    free: Sequence[str],
    may_be_none: bool,
    known: Collection[str] = (),
) -> tuple[list[str], Floats, dict[str, str]]:
    """The experts, their forecasts, and why each other free column is not one.

    They are picked from the `free` columns only if `named` is None.
    """
    if named is not None:
        refuse_too_many(table, named)
        return list(named), table.numbers(named), dict.fromkeys(free, "not named by --expert")

    reasons = {name: None if name in known else _reason_by_kind(table, name) for name in free}
    candidates = [name for name in free if reasons[name] is None]
    refuse_too_many(table, candidates)
    values, unreadable = table.try_numbers(candidates)
    for k, name in enumerate(candidates):
        if name in known:
            continue
        if unreadable[:, k].any() and is_prose(table.text(name)):
            reasons[name] = "text"
        elif _is_saved_index(table, name, values[:, k]):
            reasons[name] = "an index column"
        elif _counts_rows(table, name, values[:, k]):
            reasons[name] = "a row counter"
        elif hints_at_time(name, values[:, k]):
            reasons[name] = "dates or times"

    skipped = {name: reason for name, reason in reasons.items() if reason is not None}
    experts = [name for name in candidates if name not in skipped]
    if not (experts or may_be_none):
        others = (
            f" (not numbers, or times or row counters: {listed([*skipped])})" if skipped else ""
        )
        raise InputError(
            f"{table.source} has no column of forecasts{others}; name one with --expert"
        )
    if len(experts) < len(candidates):
        kept = [name not in skipped for name in candidates]
        values, unreadable = values.compress(kept, axis=1), unreadable.compress(kept, axis=1)
    table.refuse_bad_numbers(experts, values, unreadable)
    return experts, values, skipped


def refuse_too_many(table: Table, names: Sequence[str]) -> None:
    if len(names) > MOST_EXPERTS:
        raise InputError(
            f"{table.source} has {len(names):,} experts; the limit is {MOST_EXPERTS:,}"
        )


def _reason_by_kind(table: Table, name: str) -> str | None:
    cells = table.cells.get_column(name)
    if name in table.index_columns or INDEX_NAME.fullmatch(name):
        return "an index column"
    if _INTERVAL_END.fullmatch(name):
        return "an interval's end"
    if cells.dtype.is_temporal() or holds_dates(table, name):
        return "dates or times"
    if cells.dtype == pl.Boolean:
        return "true or false"
    if not (cells.dtype.is_numeric() or cells.dtype == pl.Null or is_text(cells)):
        return "not numbers"
    return None


def _is_saved_index(table: Table, name: str, values: Floats) -> bool:
    """Row labels that were read back as a column. Rows may since have been dropped or sorted."""
    if not _SAVED_INDEX.fullmatch(name):
        return False
    before = table.columns[: table.columns.index(name)]
    in_front = all(
        _SAVED_INDEX.fullmatch(other) or other in table.index_columns for other in before
    )
    return bool(
        (in_front or name == "index") and _are_integers(table, name, values) and values.min() >= 0
    )


def _counts_rows(table: Table, name: str, values: Floats) -> bool:
    """Consecutive integers. If they are few, or out of order, the name must say so too."""
    if name.casefold() in ("id", "row"):
        values = np.sort(values)
    elif len(values) < _ROWS_TO_TELL_A_COUNTER:
        return False
    with np.errstate(invalid="ignore", over="ignore"):  # infinities are refused later, by name
        if len(values) < 2 or abs(step := values[1] - values[0]) != 1:
            return False
        return bool((np.diff(values) == step).all()) and _are_integers(table, name, values)


def _are_integers(table: Table, name: str, values: Floats) -> bool:
    whole = np.isfinite(values).all() and (values == np.floor(values)).all()
    # Nobody counts rows as 1.0, 2.0.
    return bool(whole) and not table.text(name).str.contains("[.,]").any()


def is_prose(text: pl.Series) -> bool:
    """Whether this is a column of text, and not a forecast with some text in it.

    Distinct values count too, or a forecast that mostly says "no data" would pass for text.
    """
    text = text.drop_nulls()
    return all(
        2 * cells.str.contains(NUMBER_LIKE).sum() < len(cells) for cells in (text, text.unique())
    )
