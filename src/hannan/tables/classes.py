"""Tables with a row for each class of an outcome."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import polars as pl

from hannan.arrays import Ints
from hannan.errors import InputError
from hannan.names import loose_name
from hannan.tables.codes import codes_of
from hannan.tables.keys import number_keys, read_key
from hannan.tables.table import Table
from hannan.tasks.batch import Classes

_TRUTHS = ["true", "false"]


def classes_among(ids: pl.DataFrame | None, name: str | None, rank: Ints | None) -> Classes | None:
    """Each row's class, which is one of its ids, and what the other ids make of it."""
    if ids is None or name is None or rank is None:
        return None
    (key,) = (key for key in ids if loose_name(key.name) == loose_name(name))
    if ids.is_empty():
        return Classes(rank, rank, [])
    cases = codes_of(ids.drop(key.name).get_columns(), len(ids))
    codes, names = number_keys([key.cast(pl.String)])
    return Classes(cases[rank], codes[rank], [*map(class_name, names.to_series())])


def class_name(label: object) -> str:
    """The same for 1, 1.0 and "1", and for True and "true"."""
    text = str(label)
    return text.lower() if text in ("True", "False") else text.removesuffix(".0")


def class_order(labels: Iterable[object] | None) -> list[str]:
    names = [*map(class_name, [labels] if isinstance(labels, str) else labels or ())]
    if len(names) == 1 or len(set(names)) < len(names):
        raise InputError("give --order once for each class, from the lowest to the highest")
    return names


def with_indicator(table: Table, target: str, pmf: str) -> Table:
    """A target that names the class which happened, as 1 in that class's row and 0 in the others.

    One that holds nothing but 0 and 1 stays as it is, since its rows alone cannot tell.
    """
    classes = read_key(table, pmf).cast(pl.String)
    table.refuse(classes.is_null().to_numpy(), pmf, "no class is named")
    numbers, unreadable = table.try_numbers([target, pmf])
    said, numbered = numbers.T
    if unreadable[:, 0].any():
        names = read_key(table, target).cast(pl.String)
        is_told = table.text(target).is_not_null() | names.is_in(classes.unique().implode())
        truths = table.text(target).str.to_lowercase()
        is_ticked = (
            truths.is_in(_TRUTHS).all() and not classes.str.to_lowercase().is_in(_TRUTHS).any()
        )
        found = truths == "true" if is_ticked else names == classes
        hits = pl.select(pl.when(is_told).then(found)).to_series().cast(pl.Float64)
    elif np.isnan(numbered).any() or np.isin(said[~np.isnan(said)], (0, 1)).all():
        return table
    else:
        hits = pl.Series(np.where(np.isnan(said), np.nan, said == numbered), nan_to_null=True)
    return replace(table, cells=table.cells.with_columns(hits.alias(target)))
