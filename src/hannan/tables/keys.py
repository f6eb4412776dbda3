"""The columns that name a series or a quantile level, or tell the rows of a round apart."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from hannan.arrays import Floats, Ints
from hannan.errors import InputError
from hannan.tables.table import Table

MOST_LEVELS = 1_000
_FEW_ROWS = 100_000


def read_key(table: Table, name: str) -> pl.Series:
    """A key as it was written: 06 keeps its zero, and NA is Namibia."""
    cells = table.as_written(name)
    if cells.dtype.is_nested() or cells.dtype in (pl.Object, pl.Binary):
        raise InputError(f"{table.source}: column {name!r} holds {cells.dtype}, which is no key")
    if table.separator is None:
        return cells
    spellings = cells.unique()
    meant = spellings.str.strip_chars().str.normalize("NFC").replace("", None)
    text = cells if meant.equals(spellings) else cells.replace_strict(spellings, meant)
    # Plain integers become integers, so that 2 sorts before 10 as it would from a typed file.
    are_whole = meant.cast(pl.Int64, strict=False).cast(pl.String).equals(meant)
    return text.cast(pl.Int64) if are_whole else text


def plainly[Text: (pl.Series, pl.Expr)](text: Text) -> Text:
    """The same for spellings that differ in case, in width or by a last full stop."""
    return text.str.normalize("NFKC").str.to_lowercase().str.strip_chars_end(".")


def refuse_respelled(table: Table, key: pl.Series, *when: Ints) -> None:
    """`North` and `north.` are one name typed in two ways, unless they share a `when`."""
    if table.separator is None or key.dtype != pl.String:
        return
    names = key.unique().drop_nulls().to_frame("key").with_columns(plain=plainly(pl.col("key")))
    alike = names.filter(pl.col("plain").is_duplicated())
    if alike.is_empty():
        return
    moments, _ = number_keys([pl.Series(str(k), part) for k, part in enumerate(when)])
    rows = pl.DataFrame({"key": key, "when": moments}).with_row_index().join(alike, on="key")
    rows = rows.sort("index").with_columns(together=pl.col("key").n_unique().over("plain", "when"))
    rows = rows.with_columns(first=pl.col("index").first().over("plain"))
    slips = rows.filter(
        pl.col("together").max().over("plain") == 1,
        pl.col("key") != pl.col("key").first().over("plain"),
    )
    for row, first in slips.select("index", "first").iter_rows():
        problem = (
            f"{key[row]!r} looks like another spelling of {key[first]!r} in {table.place(first)}; "
            "spell them alike, or make them differ by more"
        )
        raise table.error(row, key.name, problem)


def read_levels(table: Table, name: str) -> pl.Series:
    levels = table.numbers([name])[:, 0]
    ends = table.notation.end_levels
    inside = (levels >= 0) & (levels <= 1) if ends else (levels > 0) & (levels < 1)
    between = "between" if ends else "strictly between"
    table.refuse(~inside, name, f"a quantile level must be {between} 0 and 1")
    written = np.unique(levels)
    meant = without_rounding_errors(written)
    if (count := len(np.unique(meant))) > MOST_LEVELS:
        raise InputError(
            f"{table.source}: column {name!r} has {count:,} quantile levels; "
            f"the limit is {MOST_LEVELS:,}"
        )
    same = (meant == written).all()
    return pl.Series(name, levels if same else meant[written.searchsorted(levels)])


def without_rounding_errors(levels: Floats) -> Floats:
    """0.15 for 0.15000000000000002, and for the nearest 32-bit float. The levels are sorted."""
    short = levels.round(6)
    near = (np.abs(levels - short) < 2e-7 * short) & (short < 1)
    levels = np.where(near, short, levels)
    new = np.diff(levels, prepend=-1) > 1e-14 * levels  # a third has no short spelling
    return levels[new][new.cumsum() - 1]


def time_as_key(moments: pl.Series) -> pl.Series:
    """The same for one time, whether it came as text, a date or a datetime."""
    return moments.dt.epoch("us") if moments.dtype in (pl.Date, pl.Datetime) else moments


def number_keys(columns: Sequence[pl.Series]) -> tuple[Ints, pl.DataFrame]:
    """Each row's place among the sorted distinct keys, and those keys."""
    keys = pl.DataFrame({str(k): column for k, column in enumerate(columns)})
    # Tables come sorted by key or by time, so the keys change seldom or the first rows show most.
    changes = keys.select(pl.any_horizontal(pl.all().ne_missing(pl.all().shift()))).to_series()
    if 2 * changes.sum() < len(changes):
        starts = np.union1d(changes.arg_true().to_numpy(), [0])
        codes, distinct = _number(keys[starts], keys[starts])
        codes = codes.repeat(np.diff(starts, append=len(keys)))
    else:
        codes, distinct = _number(keys, keys.head(max(len(keys) // 16, _FEW_ROWS)))
    distinct.columns = [column.name for column in columns]
    return codes, distinct


def _number(keys: pl.DataFrame, likely: pl.DataFrame) -> tuple[Ints, pl.DataFrame]:
    """Finding a key among known ones is far quicker than collecting the distinct ones."""
    distinct = likely.unique().sort(keys.columns, nulls_last=True)
    numbered = distinct.with_columns(code=pl.int_range(pl.len(), dtype=pl.Int64))
    rows = keys.join(numbered, on=keys.columns, how="left", nulls_equal=True, maintain_order="left")
    if rows["code"].has_nulls():
        return _number(keys, pl.concat([distinct, keys.filter(rows["code"].is_null())]))
    return rows["code"].to_numpy(), distinct
