"""A request to learn labels from features, whatever form they came in."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import polars as pl

from hannan.arrays import Floats, as_floats
from hannan.engine.inputs import Inputs
from hannan.engine.missing_columns import excuse
from hannan.engine.opening import as_names, is_table, open_table, roles_of
from hannan.engine.request import Request
from hannan.errors import CellError, InputError
from hannan.losses.label import label_loss
from hannan.names import loose_name
from hannan.protocol.schedule import Timing
from hannan.state.job import Job
from hannan.tables import Panel, Roles, Table
from hannan.tables.dicts import from_dicts
from hannan.tables.features import (
    columns_of,
    holds_classes,
    read_features,
    read_labels,
    spelled_alike,
)
from hannan.tables.keys import refuse_respelled
from hannan.tasks.batch import Batch
from hannan.tasks.features import as_features, number_classes, row_weights
from hannan.tasks.learn import Learn, LinearMethod
from hannan.tasks.learn_quantiles import learn_task
from hannan.tasks.named import by_name, is_dicts

_ROLES = "time", "known_at", "by", "id", "ignore"
_OPTIONS = {*_ROLES, "round", "sheet", "missing", "date_order", "decimal"}


@dataclass(frozen=True, kw_only=True)
class LabelRequest(Request):
    rule: str
    loss: str | None
    quantile: float | None
    other_quantiles: Sequence[float]
    intervals: Sequence[float]
    weight: Any  # a column's name, or a number for each row
    rate: float | None
    classes: Sequence[Any] | None
    features: Sequence[str]
    categories: Sequence[str]
    are_declared: bool = True  # False while the classes are only those of the first rows

    @property
    def has_loose_columns(self) -> bool:
        return super().has_loose_columns or self._has_own_weights

    @property
    def _weight_column(self) -> list[str]:
        return [self.weight] if isinstance(self.weight, str) else []

    @property
    def _has_own_weights(self) -> bool:
        return self.weight is not None and not self._weight_column

    def read(self, data: Any, job: Job | None) -> Inputs:
        given: dict[str, Any] = {
            name: value for name, value in self.options.items() if value is not None
        }
        for name in given.keys() - _OPTIONS:
            raise TypeError(f"unexpected keyword argument {name!r}")
        roles = replace(roles_of(self.target, self.options), experts=self.features)
        if job and self._has_own_weights:
            raise InputError("with a state, the weights must be in the table: name their column")
        named = roles.target or self._weight_column or self.features or self.categories
        needs_table, names = bool(given or named), None
        if is_dicts(data) and needs_table:
            with_roles = [roles.target, self.categories, *map(given.get, _ROLES)]
            data = from_dicts(data, {name for names in with_roles for name in as_names(names)})
        elif is_dicts(data):
            data, columns = by_name(data, {})
            names = list(columns)
        if is_table(data):
            self._require_aligned(data)
            excused = excuse(open_table(data, self.options), roles, job)
            ignore = [*excused.roles.ignore, *self._weight_column]
            inputs = self.read_rows(excused.table, replace(excused.roles, ignore=ignore), job)
            excused.refuse_newcomers(inputs.batch.names)
            return inputs
        if needs_table:
            raise InputError("column names and table options need a frame or a list of dicts")
        return self._inputs(data, names, None, None, job)

    def read_rows(self, table: Table, roles: Roles, job: Job | None) -> Inputs:
        found = read_features(table, roles, self.categories, job.names if job else None, self.delay)
        panel = found.panel
        if panel.target is not None:
            panel = replace(
                panel, keys=pl.DataFrame([*panel.keys, read_labels(table, panel.target)])
            )
        elif (name := getattr(self.target, "name", None)) in columns_of(panel.experts):
            raise InputError(f"the labels {name!r} are a column of the frame: pass that name")
        return self._inputs(found.values, panel.experts, table, panel, job)

    def settled(self, inputs: Inputs) -> tuple[Self, Roles, list[pl.Series]]:
        table, panel, task = inputs.table, inputs.panel, inputs.task
        assert table and panel and isinstance(task, Learn)
        numeric = [name for name in panel.roles.experts if name in panel.experts]
        texts = [name for name in panel.roles.experts if name not in numeric]
        columns = {name: spelled_alike(table, name) for name in texts}
        weight = [*map(table.column, self._weight_column)]
        numeric += weight
        columns |= {
            name: pl.Series(name, values)
            for name, values in zip(numeric, table.numbers(numeric).T, strict=True)
        }
        request = replace(
            self,
            loss=task.method.loss_name,
            classes=task.method.classes or None,
            categories=texts,
            are_declared=bool(self.classes) or not task.method.classes,
        )
        return (
            request,
            replace(panel.roles, ignore=weight),
            [columns[name] for name in (*panel.roles.experts, *weight)],
        )

    @property
    def needs_labels(self) -> bool:
        return not self.are_declared

    def with_its_labels(self, task: Any) -> Learn:
        return replace(task, method=replace(task.method, classes=self.classes or []))

    def labels_in(self, table: Table) -> list[Any]:
        if self.are_declared:
            return []
        return read_labels(table, table.column(self.target)).drop_nulls().unique().to_list()

    def with_labels(self, labels: list[Any]) -> Self:
        classes = (
            number_classes(np.array([*(self.classes or ()), *labels], object), None)[0]
            if labels
            else self.classes
        )
        return replace(self, classes=classes, are_declared=True)

    def _inputs(
        self, values: Any, names: Any, table: Table | None, panel: Panel | None, job: Job | None
    ) -> Inputs:
        declared = self.classes or (job and job.settings.get("class")) or None
        implied = "logistic" if declared or self._are_classes(table, panel) else None
        scorer = label_loss(self.loss or implied, self.quantile)
        if self.classes and not scorer.classifies():
            raise InputError("classes go with logistic loss")
        try:
            classes, labels = (
                self._numbered(table, panel, declared)
                if scorer.classifies()
                else ([], self._numbers(table, panel))
            )
        except CellError as bad:
            raise (
                bad
                if table is None or panel is None
                else table.error(bad.row, panel.target, bad.problem)
            ) from None
        features, timing = as_features(values), Timing(delay=self.delay)
        if panel:
            timing = Timing(panel.series, panel.time, panel.known_at, panel.rank, self.delay)
        names = range(features.width) if names is None else names
        weights = self._weights(table, labels)
        batch = Batch(
            names, features.rows, labels, timing, sparse=features.matrix, row_weights=weights
        )
        method = LinearMethod(self.rule, scorer.loss, self.rate, classes)
        weight = loose_name(self.weight) if self._weight_column else None
        task = learn_task(method, self.other_quantiles, self.intervals, weight)
        return Inputs(task, batch, table, panel)

    def _weights(self, table: Table | None, labels: Floats) -> Floats | None:
        """A row's weight may come with its label."""
        if table is None or not self._weight_column:
            return None if self.weight is None else row_weights(self.weight, len(labels))
        column = table.column(self.weight)
        given = table.numbers([column])[:, 0]
        try:
            return row_weights(np.where(np.isnan(given) & np.isnan(labels), 1, given), len(labels))
        except CellError as bad:
            raise table.error(bad.row, column, bad.problem) from None

    def _are_classes(self, table: Table | None, panel: Panel | None) -> bool:
        """Text, truth values or a categorical type."""
        if table and panel and panel.target:
            return holds_classes(table, panel.target)
        if getattr(getattr(self.target, "dtype", None), "name", None) == "category":  # of pandas
            return True
        labels = np.asarray(self.target)
        if labels.dtype != object:
            return labels.dtype.kind in "bUS"
        return any(isinstance(label, str | bool) for label in labels.flat)

    def _numbers(self, table: Table | None, panel: Panel | None) -> Floats:
        if table and panel and panel.target:
            return table.numbers([panel.target])[:, 0]
        return as_floats(self.target, "the labels", axes=1)

    def _numbered(
        self, table: Table | None, panel: Panel | None, declared: Sequence[Any] | None
    ) -> tuple[list[Any], Floats]:
        if not (table and panel and panel.target):
            return number_classes(self.target, declared)
        column = panel.keys[:, -1]
        if declared is None:
            refuse_respelled(table, column, np.arange(len(column)))
        whole = column.dtype.is_numeric() and not column.has_nulls()
        return number_classes(
            column.to_numpy() if whole else np.array(column.to_list(), object), declared
        )
