"""Long tables, with a row for each model's forecast, made wide."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from hannan.arrays import Ints
from hannan.errors import InputError
from hannan.tables.experts import refuse_too_many
from hannan.tables.keys import number_keys, read_key, read_levels, refuse_respelled
from hannan.tables.look_ahead import telling_columns
from hannan.tables.patterns import choose_models
from hannan.tables.roles import Roles, settle_roles
from hannan.tables.table import Table, listed
from hannan.tables.timeline import read_moments

MOST_CELLS = 500_000_000
_NAME_THE_KEY = "name the column that tells them apart with --horizon, --by or --id"


@dataclass(frozen=True, eq=False, kw_only=True)
class _Widened(Table):
    """Its errors point at the long table's own cells."""

    long: Table
    roles: Roles
    wide_rows: Ints  # for each long row
    models: pl.Series  # for each long row

    def error(self, row: int, column: str | None, problem: str) -> InputError:
        own = (self.wide_rows == row) & self.models.eq_missing(column).to_numpy()
        if column is None or not own.any():
            return super().error(row, column, problem)
        return self.long.error(int(own.argmax()), self.roles.value, problem)


def widen(table: Table, asked: Roles) -> tuple[Table, Roles]:
    """A row for each forecast key and a column for each model, in order of first appearance."""
    if asked.model is None or asked.value is None:
        raise InputError("a long table needs both --model and --value")
    ignored_columns = [name for name in asked.ignore if table.find(name)]
    roles, free = settle_roles(table, replace(asked, experts=(), ignore=ignored_columns))
    assert roles.model is not None and roles.value is not None
    if roles.time is None:
        raise InputError("a long table needs --time, to tell which rows forecast the same outcome")

    values = table.numbers([roles.value])[:, 0]
    models = read_key(table, roles.model).cast(pl.String).replace("", None)
    table.refuse(models.is_null().to_numpy() & ~np.isnan(values), roles.model, "no model is named")
    names = models.drop_nulls().unique(maintain_order=True).to_list()
    refuse_too_many(table, names)
    wide_rows, first_rows, shared = _gather_keys(table, roles, models)
    telling = telling_columns(table, roles.time, free)  # the wide table must not contradict them
    shared = shared.hstack([table.as_written(name).gather(first_rows) for name in telling])
    _refuse_repeats(table, roles, wide_rows, models)
    refuse_respelled(table, models, wide_rows)
    refuse_unfit(table.source, names, shared)

    forecasts = np.full((len(names), len(first_rows)), np.nan)
    named = models.is_not_null().to_numpy()
    columns = models.drop_nulls().cast(pl.Enum(names)).to_physical().to_numpy()
    forecasts[columns, wide_rows[named]] = values[named]
    wide = _Widened(
        cells=shared.hstack(list(map(pl.Series, names, forecasts, strict=True))),
        source=table.source,
        notation=table.notation,
        place=lambda row: table.place(int(first_rows[row])),
        separator=table.separator,
        like_input=table.like_input,
        left_out={**table.left_out, **dict.fromkeys(free, "not the --value column")},
        notes=table.notes,
        long=table,
        roles=roles,
        wide_rows=wide_rows,
        models=models,
    )
    ignored_models = [name for name in asked.ignore if name not in ignored_columns]
    experts, ignore = choose_models(asked.experts, ignored_models, names, table.source)
    ignore = [*(name for name in roles.ignore if name in shared), *ignore]
    return wide, replace(roles, experts=experts, ignore=ignore, model=None, value=None)


def _gather_keys(table: Table, roles: Roles, models: pl.Series) -> tuple[Ints, Ints, pl.DataFrame]:
    """Each row's forecast key, each key's first row, and the columns that a key's rows share."""
    assert roles.time is not None
    keys = {n: read_key(table, n) for n in (*roles.by, *roles.id) if n != roles.known_at}
    levels = [] if roles.quantile is None else [read_levels(table, roles.quantile)]
    time, columns = read_moments(table, roles, [*keys.values(), *levels, models])
    times = {column.name: column for column in columns if column.name == roles.known_at}
    names = [(times | keys)[name] for name in (*roles.by, *roles.id)]
    codes, _ = number_keys([time, *names, *levels])
    first_rows, wide_rows = np.unique(
        np.unique(codes, return_index=True)[1][codes], return_inverse=True
    )

    def agreed(column: pl.Series, what: str) -> Ints:
        """For each key, a row that fills this column, if any does."""
        filled, rows = column.is_not_null().to_numpy(), first_rows.copy()
        backwards = np.flatnonzero(filled)[::-1]
        rows[wide_rows[backwards]] = backwards
        differs = filled & column.ne_missing(column.gather(rows[wide_rows])).to_numpy()
        if differs.any():
            row = int(differs.argmax())
            problem = (
                f"{what} differs from that of {table.place(int(rows[wide_rows[row]]))}, which has "
                f"the same time and keys; correct one, or {_NAME_THE_KEY}"
            )
            raise table.error(row, column.name, problem)
        return rows

    # Times and keys stay as they were written, so that they are read as a wide table's are.
    written = roles.time, *roles.time_parts, *roles.by, *roles.id
    shared = {name: table.as_written(name).gather(first_rows) for name in written}
    shared |= {column.name: column.gather(first_rows) for column in levels}
    for name, column in times.items():
        shared[name] = table.as_written(name).gather(agreed(column, "the time"))
    if roles.target is not None:
        outcomes = pl.Series(roles.target, table.numbers([roles.target])[:, 0], nan_to_null=True)
        shared[roles.target] = outcomes.gather(agreed(outcomes, "the outcome"))
    for name in roles.context:
        if name not in shared:
            shared[name] = table.cells[name].gather(agreed(table.text(name), "the context"))
    for name in roles.ignore:  # one of them may be the forecast to audit
        column = table.cells[name]
        if column.dtype != pl.Object and column.equals(column.gather(first_rows[wide_rows])):
            shared[name] = column.gather(first_rows)
    return wide_rows, first_rows, pl.DataFrame(shared)


def _refuse_repeats(table: Table, roles: Roles, wide_rows: Ints, models: pl.Series) -> None:
    codes, _ = number_keys([pl.Series("key", wide_rows), models.alias("model")])
    repeated = ~pl.Series(codes).is_first_distinct() & models.is_not_null()
    if repeated.any():
        row = repeated.arg_true()[0]
        earlier = table.place(int((codes == codes[row]).argmax()))
        problem = (
            f"{models[row]!r} has a forecast for the same time and keys in {earlier}; "
            f"remove one, or {_NAME_THE_KEY}"
        )
        raise table.error(row, roles.model, problem)


def refuse_unfit(source: str, models: Sequence[str], shared: pl.DataFrame) -> None:
    if clashes := [name for name in models if name in shared]:
        raise InputError(f"{source}: {listed(clashes)} names both a model and a column")
    if len(models) * shared.height > MOST_CELLS:
        raise InputError(
            f"{source} has {len(models):,} models and {shared.height:,} forecast keys; "
            f"the limit of their product is {MOST_CELLS:,}"
        )
