"""The columns that a running job's table may leave out, though its options name them."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import NamedTuple

import polars as pl

from hannan.names import loose_name
from hannan.state.job import Job
from hannan.state.keys import unite_names
from hannan.tables import Roles, Table
from hannan.tables.features import columns_of
from hannan.tables.keys import read_key
from hannan.tables.patterns import matching


class Excused(NamedTuple):
    """A table and roles that can be read together."""

    table: Table
    roles: Roles
    given: Table
    missing: Sequence[str] = ()  # columns that must not be taken for experts or features
    known: Sequence[str] = ()  # the job's experts or features

    def refuse_newcomers(self, names: Sequence[Hashable]) -> None:
        """A new column may be one of the missing ones under another name."""
        if not self.missing:
            return
        new = unite_names([*self.known], names)[0][len(self.known) :]
        familiar = set(map(loose_name, columns_of(self.known)))
        if any(self.given.find(c) and loose_name(c) not in familiar for c in columns_of(new)):
            self.given.column(self.missing[0])  # which raises the usual error


def excuse(table: Table, roles: Roles, job: Job | None) -> Excused:
    """Forecasts may come without outcomes, outcomes without context, and both without the ignored.

    Experts that the job knows may be missing too. In a wide table, `settle_roles` allows for that.
    """
    if job is None:
        return Excused(table, roles, table)

    def lacks(*names: str | None) -> bool:
        return not any(table.find(name) for name in names if name)

    missing, empty = list[str](), list[pl.Expr]()
    if lacks(roles.model, roles.value):  # outcomes alone, even where the forecasts' tables are long
        roles = replace(roles, model=None, value=None)
    target = roles.target
    if target and lacks(target) and job.settings.get("target") == loose_name(target):
        missing.append(target)
        empty.append(pl.lit(None, pl.String if table.separator else pl.Float64).alias(target))
    if lacks(*job.names, roles.value):
        empty += [pl.lit(None, pl.String).alias(name) for name in roles.context if lacks(name)]
    if roles.model:
        roles = replace(roles, experts=_without_absent_models(table, roles, job.names))
    elif job.runs:
        unmet = [n for n in roles.ignore if lacks(n) and not matching(n, table.columns)]
        roles = replace(roles, ignore=[name for name in roles.ignore if name not in unmet])
        missing += unmet
    completed = replace(table, cells=table.cells.with_columns(empty)) if empty else table
    return Excused(completed, roles, table, missing, job.names)


def _without_absent_models(table: Table, roles: Roles, known: Sequence[str]) -> Sequence[str]:
    """A long table must have one of them, since to name none is to take all."""
    if not (roles.experts and known):
        return roles.experts
    models = read_key(table, table.column(roles.model)).cast(pl.String).drop_nulls().unique()
    kept = [n for n in roles.experts if matching(n, [*models]) or not matching(n, known)]
    return kept or roles.experts
