"""The rows that a run is watched on."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

import polars as pl

from hannan.arrays import Flags, Floats, Ints
from hannan.tasks.batch import Batch
from hannan.tasks.task import Task


class Arrivals(NamedTuple):
    """Which run of a job brought what, by row."""

    row: Ints
    outcome: Ints  # 0 unless a later run than the row's brought it
    late_inputs: Flags  # (rows, columns): a later run than the row's brought it


class Watched(NamedTuple):
    """With a state, the remembered rows and the table's. Without one, the table's alone."""

    task: Task
    batch: Batch
    issued: Floats
    series_keys: pl.DataFrame | None = None
    clock: str = "whole numbers"  # the scale of the times
    target: str | None = None
    new_inputs: Flags | None = None  # the rows that this run forecast; None if it is the first
    new_outcomes: Flags | None = None  # those whose outcomes it brought or revised
    retired: Sequence[Hashable] = ()
    arrivals: Arrivals | None = None
