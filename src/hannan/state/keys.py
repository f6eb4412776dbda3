"""Matching a table's series, ids and experts with a state's."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from hannan.arrays import Ints
from hannan.names import loose_name
from hannan.tables.keys import number_keys, without_rounding_errors


def unite_keys(
    saved: pl.DataFrame | None, given: pl.DataFrame | None
) -> tuple[pl.DataFrame | None, Ints, Ints]:
    """All the keys, sorted, and where the saved and the given ones now are."""
    if given is None:
        return None, np.zeros(1, dtype=np.int64), np.zeros(1, dtype=np.int64)
    saved = given.clear() if saved is None else saved
    by_name = {loose_name(column.name): column for column in given}
    codes, keys = number_keys([_one_column(old, by_name[loose_name(old.name)]) for old in saved])
    return keys, codes[: saved.height], codes[saved.height :]


def unite_names(saved: list[str], given: Sequence[Any]) -> tuple[list[str], list[int]]:
    """All the names, newcomers last, and where the given ones are."""
    spelt = {loose_name(name): name for name in saved if name not in given}
    given = [name if name in saved else spelt.pop(loose_name(name), name) for name in given]
    places = {name: place for place, name in enumerate(dict.fromkeys([*saved, *given]))}
    return list(places), [places[name] for name in given]


def _as_saved(levels: pl.Series, saved: pl.Series) -> pl.Series:
    """A state may hold the level 0.15 as 0.15000000000000002."""
    held = saved.filter(saved.is_between(0, 1)).unique().sort().to_numpy()
    spellings = dict(zip(without_rounding_errors(held), held, strict=True))
    return levels.replace({meant: kept for meant, kept in spellings.items() if meant not in held})


def _one_column(saved: pl.Series, given: pl.Series) -> pl.Series:
    """A key's type can change with the file: 1 and 2 are integers until 06 joins them."""
    if saved.dtype == given.dtype == pl.Float64:
        given = _as_saved(given, saved)
    if saved.dtype.is_numeric() and given.dtype.is_numeric():
        kind: Any = pl.Float64 if saved.dtype.is_float() or given.dtype.is_float() else pl.Int64
    elif saved.dtype == pl.Datetime and given.dtype == pl.Datetime:
        kind = saved.dtype
    else:
        kind = (
            saved.dtype if saved.dtype == given.dtype and saved.dtype.is_temporal() else pl.String
        )
    return pl.concat([saved.cast(kind), given.cast(kind)])
