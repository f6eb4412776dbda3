"""What each executor leaves behind, from which a run can go on to the future."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from hannan.engine.future import Past, PastArrays, PastRows, PastState, PastTable, as_read
from hannan.engine.inputs import Inputs
from hannan.engine.partitions.on_disk import OnDisk
from hannan.engine.partitions.plan import Plan, moved_to
from hannan.engine.request import ExpertRequest
from hannan.engine.results import Results
from hannan.engine.visiting import Left
from hannan.tables import Roles, Table
from hannan.tables.formats.parquet import Places
from hannan.tables.shuffle import read_shuffled
from hannan.tables.table import ROW, as_it_is


@dataclass(frozen=True)
class Origin:
    """It costs a run nothing, and becomes a `Past` only when that is asked for."""

    request: Any
    inputs: Inputs | None  # if the run was in memory
    left: Left | None  # if it had a state

    def past(self, results: Results) -> Past:
        past = self._past(results)
        skipped = [*results.overview.skipped_columns]
        return replace(past, skipped=skipped) if isinstance(past, PastTable) else past

    def _past(self, results: Results) -> Past:
        if isinstance(results, OnDisk):
            return self._on_disk(results.plan)
        assert self.inputs
        if self.inputs.panel is None:
            return PastArrays(self.inputs)
        request, roles, cells = as_read(self.request, self.inputs)
        assert self.inputs.table
        if self.left:
            return _of_state(request, roles, self.left)
        table = replace(self.inputs.table, cells=cells)
        return PastRows(request=request, roles=roles, names=roles.experts, rows=[lambda: table])

    def _on_disk(self, plan: Plan) -> Past:
        request, roles = plan.reading.request, plan.reading.roles
        assert isinstance(request, ExpertRequest)
        if self.left:
            states = moved_to(plan.folder, self.left.partitions)
            return _of_state(request, roles, self.left._replace(partitions=states))
        rows = [partial(_partition, plan, number) for number in range(plan.partitions)]
        return PastRows(request=request, roles=roles, names=roles.experts, rows=rows)


def slim(inputs: Inputs) -> Inputs:
    """Without the cells that the panel holds as numbers, and fit to be pickled."""
    table, panel = inputs.table, inputs.panel
    if table is None or panel is None:
        return inputs
    used = {*panel.experts, *panel.keys.columns}
    others = [column for column in table.cells if column.name not in used]
    others += panel.written_times(table)
    cells = pl.DataFrame([*others, pl.repeat(None, len(table), eager=True).alias(ROW)])
    place = Places(np.zeros(1, int), [""], 0)
    kept = Table(cells, table.source, table.notation, place, table.separator, (), as_it_is)
    return replace(inputs, table=kept)


def _of_state(request: ExpertRequest, roles: Roles, left: Left) -> PastState:
    job, states, path = left
    return PastState(
        request=request, roles=roles, names=job.names, job=job, states=states, path=path
    )


def _partition(plan: Plan, number: int) -> Table | None:
    cells = read_shuffled(plan.files("slice", plan.filled), number)
    return None if cells is None else plan.reading.table(cells.drop(ROW), cells[ROW].to_numpy())
