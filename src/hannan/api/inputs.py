"""A task's input, whatever form it came in, and the way back to that form."""

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from hannan.arrays import Floats, Ints
from hannan.errors import CellError, InputError
from hannan.losses.forecast import ITSELF, NAMES, PINBALL
from hannan.protocol.schedule import Timing
from hannan.report.overview import Overview
from hannan.report.timing import timing_sentences
from hannan.tables import Panel, Table
from hannan.tables.groups import group_series
from hannan.tasks.problem import Problem


@dataclass(frozen=True)
class Inputs:
    names: Sequence[Hashable]
    values: Floats  # rows by experts
    outcomes: Floats | None
    timing: Timing
    table: Table | None = None
    panel: Panel | None = None

    def column(self, name: str, values: Any) -> Any:
        """A Series of the caller's kind of frame, or an array for arrays."""
        if self.table is None:
            return values
        return self.table.like_input(_frame({name: values}))[name]

    def per_expert(self, values: Floats) -> Any:
        """A frame of the caller's kind with a column per expert, or an array for arrays."""
        if self.table is None:
            return values
        return self.table.like_input(_frame(dict(zip(self.names, values.T, strict=True))))

    def beside_keys(self, columns: Sequence[tuple[Any, Any]], target: bool) -> Any:
        """A frame of the key columns, perhaps the target, and these columns."""
        panel = self.panel
        keys = [key for key in panel.keys if target or key.name != panel.target] if panel else []
        names = Counter([*(key.name for key in keys), *(name for name, _ in columns)])
        for name in (name for name, count in names.items() if count > 1):
            raise InputError(f"the output has its own column {name!r}; rename the table's")
        frame = pl.DataFrame([*keys, *_frame(dict(columns))])
        return self.table.like_input(frame) if self.table else frame

    def overview(self, rule: str | None, problem: Problem, forecasts: Floats) -> Overview:
        loss = problem.loss
        timing = timing_sentences(self.panel, self.timing.delay) if rule else []
        return Overview(
            rule=rule,
            loss_name=None if loss.kind == ITSELF else NAMES[loss.kind],
            quantiles=np.unique(problem.series_levels).tolist() if loss.kind == PINBALL else [],
            rows=len(forecasts),
            series=len(problem.series_levels),
            rows_without_forecast=int(np.isnan(forecasts).sum()),
            rows_without_outcome=int(np.isnan(problem.outcomes).sum()),
            time_column=self.panel.time_column if self.panel else None,
            skipped_columns=self.panel.skipped if self.panel else {},
            notes=[*(self.table.notes if self.table else []), *timing],
        )

    def pools(self, keys: Sequence[str]) -> Ints | None:
        """Each series' pool: series that differ only in these keys share one."""
        if not keys or self.table is None or self.panel is None:
            return None
        return group_series(self.panel, [self.table.column(key) for key in keys])

    @contextmanager
    def naming_cells(self) -> Iterator[None]:
        """Restate errors about array cells with the table's file, row and column."""
        try:
            yield
        except CellError as bad:
            if self.table is None or self.panel is None:
                raise
            column = self.panel.target if bad.column is None else self.panel.experts[bad.column]
            raise self.table.error(bad.row, column, bad.problem) from None


def _frame(columns: dict[Any, Any]) -> pl.DataFrame:
    return pl.DataFrame([pl.Series(str(k), v, nan_to_null=True) for k, v in columns.items()])
