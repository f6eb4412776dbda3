"""A task and its batch, whatever form the data came in, and the way back to that form."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from hannan.arrays import Floats
from hannan.errors import CellError, InputError
from hannan.state.jumps import JumpError
from hannan.state.settings import table_settings
from hannan.tables import Panel, Table
from hannan.tasks.batch import Batch
from hannan.tasks.pmf_rows import ClassError
from hannan.tasks.task import Resumable, Task


@dataclass(frozen=True)
class Inputs:
    task: Task
    batch: Batch
    table: Table | None = None  # these two are None for arrays
    panel: Panel | None = None
    pool: Sequence[str] = ()  # the keys in which a pool's series differ

    @property
    def like_input(self) -> Callable[[pl.DataFrame], Any] | None:
        return self.table.like_input if self.table else None

    def settings(self) -> dict[str, Any]:
        """The options that a state must be run with again."""
        assert self.panel and isinstance(self.task, Resumable)
        return self.task.settings() | table_settings(
            self.panel.roles, self.pool, self.batch.timing.delay
        )

    @contextmanager
    def naming_cells(self) -> Iterator[None]:
        """Restate errors about array cells with the table's file, row and column."""
        try:
            yield
        except CellError as bad:
            if self.table is None or self.panel is None:
                raise
            column = self.panel.target if bad.column is None else self.panel.experts[bad.column]
            column = self.panel.time_column if isinstance(bad, JumpError) else column
            column = self.panel.roles.pmf if isinstance(bad, ClassError) else column
            raise self.table.error(bad.row, column, bad.problem) from None


def require_unchanged(again: Floats | float, before: Floats | float) -> None:
    """Arrays are not copied, so a second pass must check that it predicts what the first did."""
    if not np.allclose(again, before, rtol=1e-7, atol=0, equal_nan=True):
        raise InputError("the data has been changed since this run; run it again")
