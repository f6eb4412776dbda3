"""A request to combine probabilities over classes."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from hannan.arrays import Floats
from hannan.engine.inputs import Inputs
from hannan.engine.opening import is_table
from hannan.engine.request import ExpertRequest
from hannan.errors import InputError
from hannan.losses.forecast import ForecastLoss
from hannan.state.job import Job
from hannan.tables import Roles, Table
from hannan.tables.classes import classes_among, with_indicator
from hannan.tasks.batch import Batch
from hannan.tasks.pmf import CombinePmf
from hannan.tasks.pmf_rows import Outcomes


@dataclass(frozen=True, kw_only=True)
class PmfRequest(ExpertRequest):
    pmf: str  # the column of classes
    combining: CombinePmf

    def task(self, loss: ForecastLoss, batch: Batch) -> CombinePmf:
        return self.combining

    def read(self, data: Any, job: Job | None) -> Inputs:
        if self.has_own_outcomes or not is_table(data):
            raise InputError("--pmf needs a table that holds its outcomes: name their column")
        return super().read(data, job)

    def prepared(self, table: Table, roles: Roles) -> tuple[Table, Roles]:
        if roles.quantile:
            raise InputError(f"{table.source} holds quantiles; leave out --pmf")
        target, pmf = table.column(roles.target), table.column(self.pmf)
        return with_indicator(table, target, pmf), replace(roles, pmf=pmf)

    def read_rows(self, table: Table, roles: Roles, job: Job | None) -> Inputs:
        inputs = super().read_rows(*self.prepared(table, roles), job)
        panel = inputs.panel
        assert panel and panel.target
        batch = replace(inputs.batch, classes=classes_among(panel.id_keys, self.pmf, panel.rank))
        outcomes = self.combining.outcomes(batch)
        numbered = table.try_numbers([table.column(self.pmf)])[0][:, 0]

        def completed(said: Floats | None) -> Floats | None:
            return None if said is None else _indicator(outcomes, said, numbered)

        # What is left out beside a number is 0. A state would take it for no news.
        is_given = outcomes.any(~np.isnan(batch.inputs))
        batch = replace(
            batch,
            inputs=np.where(is_given, np.nan_to_num(batch.inputs), np.nan),
            outcomes=completed(batch.outcomes),
            revised=completed(batch.revised),
        )
        target = pl.Series(panel.target, batch.scored_outcomes, nan_to_null=True)
        panel = replace(panel, keys=panel.keys.with_columns(target))
        return replace(inputs, batch=batch, panel=panel)


def _indicator(outcomes: Outcomes, said: Floats, classes: Floats) -> Floats:
    """0 or 1 in every row of an outcome is the name of a class, if classes are numbers."""
    is_name = ~outcomes.any(said != said[outcomes.firsts][outcomes.of_row]) & ~np.isnan(classes)
    said = np.where(is_name, said == classes, said)
    return np.where(outcomes.any(said == 1), np.nan_to_num(said), said)
