"""A table's columns as features: numbers as they are, and text as a feature for each value."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any

import numpy as np
import polars as pl

from hannan.arrays import Floats
from hannan.errors import InputError
from hannan.tables.experts import MOST_EXPERTS, is_prose
from hannan.tables.hints import INDEX_NAME
from hannan.tables.panel import Panel, read_panel, refuse_total_row
from hannan.tables.patterns import matching
from hannan.tables.roles import Roles, settle_roles, with_patterns_expanded
from hannan.tables.row_order import refuse_falling
from hannan.tables.table import ROW, Table, is_text
from hannan.tables.times import holds_dates, holds_numbered_dates
from hannan.tasks.features import WIDEST_DENSE


@dataclass(frozen=True)
class FeatureTable:
    panel: Panel  # whose experts are the features' names
    values: Any  # an array, or a sparse matrix


def read_features(
    table: Table,
    roles: Roles,
    categories: Sequence[str],
    saved: Sequence[str] | None,
    delay: int = 0,
) -> FeatureTable:
    """`roles.experts` names the features' columns. The target is left to `read_labels`.

    `saved` names the features of the state, if there is one.
    """
    for_state, are_named, known = saved is not None, bool(roles.experts), columns_of(saved or ())
    roles = with_patterns_expanded(table, roles, known)
    categories = [name for name in categories if table.find(name) or not matching(name, [*known])]
    numeric, numbers, texts, reasons = _sort_columns(
        table, roles, categories, set(saved or ()), are_named
    )
    if not (numeric or texts or for_state):
        raise InputError(f"{table.source} has no column of features")
    names, values = _encode(table, numeric, numbers, texts, for_state)

    settled, free = settle_roles(table, replace(roles, experts=[*numeric, *texts]), join_time=False)
    others = [name for name in (*settled.experts, *free, settled.target) if name is not None]
    if settled.time is not None:  # a second date may contradict the time
        others = [name for name in others if name not in free or not holds_dates(table, name)]
    timing = replace(settled, target=None, experts=(), ignore=[*settled.ignore, *others])
    if settled.time is not None and not (settled.id or for_state):  # any rows may share a time
        rows = pl.row_index(ROW)
        cells = table.cells.with_columns(rows.cast(pl.String) if table.separator else rows)
        table, timing = replace(table, cells=cells), replace(timing, id=[ROW])
    panel = read_panel(table, timing, outcomes_alone=True, delay=delay)
    if panel.time is None and not are_named and not for_state and numeric:
        refuse_falling(table, dict(zip(numeric, numbers.T, strict=True)), panel.series, numbers)
    skipped = {name: reasons.get(name, "not named by --feature") for name in free}
    keys = panel.keys.drop(ROW, strict=False)
    panel = replace(
        panel, experts=names, skipped=skipped, keys=keys, roles=settled, target=settled.target
    )
    return FeatureTable(panel, values)


def columns_of(features: Iterable[str]) -> set[str]:
    """The columns that these features may have come from: `colour` for `colour=red`."""
    return {column for name in features for column in (name, name.partition("=")[0])}


def holds_classes(table: Table, name: str) -> bool:
    cells = table.cells.get_column(name)
    return cells.dtype in (pl.Boolean, pl.Categorical, pl.Enum) or (
        is_text(cells) and bool(table.try_numbers([name])[1].any()) and is_prose(table.text(name))
    )


def read_labels(table: Table, name: str) -> pl.Series:
    """Classes as they are written, but whole numbers as integers."""
    cells = table.cells.get_column(name)
    if holds_classes(table, name):
        return cells if cells.dtype == pl.Boolean else spelled_alike(table, name)
    numbers = pl.Series(name, table.numbers([name])[:, 0], nan_to_null=True)
    whole = numbers.cast(pl.Int64, strict=False)
    return whole if whole.eq_missing(numbers).all() else numbers


def spelled_alike(table: Table, name: str) -> pl.Series:
    """In a text file, values that look the same are the same."""
    text = table.text(name)
    return text.str.normalize("NFC").str.replace_all(r"\s+", " ") if table.separator else text


def _sort_columns(
    table: Table, roles: Roles, categories: Sequence[str], saved: set[str], are_named: bool
) -> tuple[list[str], Floats, list[str], dict[str, str]]:
    """The numeric columns and their values, the categories, and why each other one is skipped."""
    with_role = [roles.target, *roles.times, *roles.by, *roles.id, *roles.ignore]
    taken = {table.column(name) for name in with_role if name is not None}
    chosen = dict.fromkeys(map(table.column, [*roles.experts, *categories]))
    for name in (name for name in chosen if name in taken):
        raise InputError(f"column {name!r} cannot be a feature as well; a column has one role")
    offered = [name for name in (chosen if are_named else table.columns) if name not in taken]

    # A column stays what it is in the state, since a day's few rows can mislead.
    categorical = {name.partition("=")[0] for name in saved - {*table.columns} if "=" in name}
    categorical |= {*map(table.column, categories)}
    sure = {*chosen, *saved, *categorical}
    reasons = {name: why for name in offered if name not in sure and (why := _unfit(table, name))}
    fit = [name for name in offered if name not in reasons]
    numeric, numbers = _read_numbers(table, [n for n in fit if n not in categorical], saved)
    texts = [name for name in fit if name not in numeric]
    refuse_total_row(table, [name for name in texts if name not in chosen])
    for name in texts:
        if name not in sure and table.cells[name].n_unique() > max(0.9 * len(table), 50):
            reasons[name] = "text that hardly repeats"
    return list(numeric), numbers, [name for name in texts if name not in reasons], reasons


def _unfit(table: Table, name: str) -> str | None:
    """Why the column is no feature unless it is asked for."""
    kind = table.cells.get_column(name).dtype
    if name in table.index_columns or INDEX_NAME.fullmatch(name):
        return "an index column"
    numbered = "year" not in name.lower() and holds_numbered_dates(table, name)
    if kind.is_temporal() or holds_dates(table, name) or numbered:
        return "dates or times"
    if kind.is_nested() or kind in (pl.Object, pl.Binary):
        return "neither numbers nor text"
    return None


def _read_numbers(table: Table, names: list[str], sure: set[str]) -> tuple[dict[str, None], Floats]:
    """The columns that hold numbers, or are `sure` to be meant to, and their values."""
    names = [name for name in names if table.cells[name].dtype not in (pl.Categorical, pl.Enum)]
    values, unreadable = table.try_numbers(names)
    if unreadable.any():
        odd = zip(names, unreadable.any(axis=0).flat, strict=True)
        kept = [
            not (is_odd and name not in sure and is_prose(table.text(name))) for name, is_odd in odd
        ]
        names = list(compress(names, kept))
        values, unreadable = values.compress(kept, axis=1), unreadable.compress(kept, axis=1)
    table.refuse_bad_numbers(names, values, unreadable)
    return dict.fromkeys(names), values


def _encode(
    table: Table, numeric: list[str], numbers: Floats, texts: list[str], dense: bool
) -> tuple[list[str], Any]:
    names, ones = list(numeric), []
    for name in texts:
        text = spelled_alike(table, name)
        levels = text.drop_nulls().unique(maintain_order=True)
        rows = text.is_not_null().arg_true().to_numpy()
        codes = text.drop_nulls().cast(pl.Enum(levels)).to_physical().to_numpy()
        ones.append((rows, len(names) + codes.astype(np.int64)))
        names += [f"{name}={level}" for level in levels]
    if not ones:
        return names, numbers
    rows, columns = (np.concatenate(part) for part in zip(*ones, strict=True))
    if dense or len(names) <= WIDEST_DENSE:
        if len(names) > MOST_EXPERTS:
            raise InputError(f"with --state the limit is {MOST_EXPERTS:,} features and categories")
        values: Floats = np.pad(numbers, [(0, 0), (0, len(names) - numbers.shape[1])])
        values[rows, columns] = 1.0
        if dense:  # a row with no features at all only brings a label
            values[np.setdiff1d(np.flatnonzero(np.isnan(numbers).all(axis=1)), rows)] = np.nan
        return names, values

    from scipy import sparse

    shape = len(table), len(names) - numbers.shape[1]
    flags = sparse.csr_array((np.ones(len(rows)), (rows, columns - numbers.shape[1])), shape)
    return names, sparse.hstack([sparse.csr_array(numbers), flags], format="csr")
