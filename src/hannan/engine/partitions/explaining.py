"""Explaining a row of a run in partitions, from the one partition that holds it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from hannan.arrays import Ints
from hannan.engine.explaining import RowChoice, position
from hannan.engine.partitions import work
from hannan.engine.partitions.plan import Plan
from hannan.engine.partitions.scratch import using
from hannan.errors import InputError
from hannan.report.explanation import Explanation
from hannan.tables.picking import rows_with
from hannan.tables.shuffle import read_shuffled
from hannan.tables.table import ROW


def explain_row(plan: Plan, names: Sequence[str], rounds: int, choice: RowChoice) -> Explanation:
    """`names` are those of the files of results: one for each partition, or for each chunk."""
    results = plan.files("results", names)
    with using(plan.folder):
        matches = _matches(plan, results, choice) if isinstance(choice, Mapping) else None
        row = position(choice, int(plan.bounds[-1]), matches)
        partition = _partition_with(plan, row)
        if str((partition,)) not in names:
            raise InputError(
                f"row {row} was run in chunks of time, to fit in memory; "
                "to explain it, run fewer rows at a time, with a state"
            )
        cells = read_shuffled(plan.files("slice", plan.filled), partition)
        assert cells is not None
        start, visit = work.starting_state_of(plan, partition), plan.saved and plan.saved.visit
        again, _ = work.step_on(plan, False, (partition,), cells, visit, start)
    return replace(again.explain(int((cells[ROW] == row).arg_true()[0]), rounds), row=row)


def _matches(plan: Plan, results: Sequence[Path], wanted: Mapping[str, object]) -> Ints:
    """The results hold the keys as they were read. One slice of them is in memory at a time."""
    keys, found = [key for key in plan.reading.key_columns if key != plan.reading.roles.target], []
    for number in plan.filled:
        rows = read_shuffled(results, number)
        assert rows is not None
        found.append(rows[ROW].to_numpy()[rows_with(rows[keys], wanted)])
    return np.concatenate(found)


def _partition_with(plan: Plan, row: int) -> int:
    piece = plan.file("slice", int(plan.bounds.searchsorted(row, side="right")) - 1)
    shuffled = (read_shuffled([piece], partition) for partition in range(plan.partitions))
    return next(p for p, cells in enumerate(shuffled) if cells is not None and row in cells[ROW])
