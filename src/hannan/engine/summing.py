"""A request's sums: opening them, and putting them on its task."""

from dataclasses import fields, replace
from typing import Any

from hannan.engine.inputs import Inputs
from hannan.engine.opening import is_table, open_table
from hannan.errors import InputError
from hannan.losses.forecast import LOG, PINBALL
from hannan.state.job import Job
from hannan.tables.sums import check_sums, of_summing_matrix, read_sums, with_key
from hannan.tasks.combine import Combine
from hannan.tasks.reconcile import Reconcile
from hannan.tasks.sums import Sums


def open_sums(sums: Any) -> Sums | None:
    """A file, a frame, or the `SMatrix` that hierarchicalforecast gives for `sparse_s=True`."""
    if sums is None:
        return None
    if hasattr(sums, "row_labels"):
        ones = sums.to_sparse().nonzero()
        return of_summing_matrix(sums.row_labels, sums.col_labels, ones, "the sums")
    if not is_table(sums):
        raise InputError("the sums are a file or a frame, with the columns 'total' and 'part'")
    if hasattr(sums, "iloc") and sums.index.inferred_type == "string":  # older releases' S_df
        sums = sums.rename_axis("unique_id")
    table = open_table(sums, {})
    return read_sums(replace(table, source="the sums") if hasattr(sums, "columns") else table)


def with_sums(inputs: Inputs, sums: Sums, job: Job | None) -> Inputs:
    task, table, panel = inputs.task, inputs.table, inputs.panel
    if table is None or panel is None:
        raise InputError("sums need a table with a column that names the series")
    if type(task) is not Combine or task.loss.kind in (PINBALL, LOG):
        raise InputError(
            "--sums is for point forecasts of quantities. A total's quantile or probability is not "
            "the sum of its parts'; for a range round forecasts that add up, use --interval"
        )
    sums = with_key(sums, table, panel, sums.key or (job.settings.get("sums") if job else None))
    batch = replace(inputs.batch, series_keys=panel.series_keys)
    check_sums(sums, table, panel, batch)
    settings = {field.name: getattr(task, field.name) for field in fields(task)}
    return replace(inputs, task=Reconcile(sums=sums, **settings), batch=batch)
