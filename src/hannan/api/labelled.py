"""Features and labels, whatever form they came in."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from hannan.api.inputs import Inputs
from hannan.api.opening import TableOptions, listed
from hannan.arrays import Floats, as_floats
from hannan.errors import InputError
from hannan.protocol.schedule import Timing
from hannan.tables import Roles, as_table, read_table
from hannan.tables.dicts import from_dicts
from hannan.tables.features import holds_classes, read_features, read_labels
from hannan.tables.keys import refuse_respelled
from hannan.tasks.features import Features, as_features, number_classes
from hannan.tasks.named import by_name, is_dicts

_FOR_NOTATION = ("missing", "date_order", "decimal")
_FOR_ROLES = ("time", "known_at", "by", "id", "ignore")
_OPTIONS = {"round", "sheet", *_FOR_ROLES, *_FOR_NOTATION}


@dataclass(frozen=True)
class Labelled:
    inputs: Inputs
    features: Features
    labels: Any  # an array, or None if they are the table's target column
    are_classes: bool  # text, truth values or a categorical type

    def numbers(self) -> Floats:
        if self.labels is None and self.inputs.table and self.inputs.panel:
            return self.inputs.table.numbers([str(self.inputs.panel.target)])[:, 0]
        return as_floats(self.labels, "the labels", axes=1)

    def numbered(self, declared: Sequence[Any] | None) -> tuple[list[Any], Floats]:
        if self.labels is not None or self.inputs.panel is None:
            return number_classes(self.labels, declared)
        column = self.inputs.panel.keys[:, -1]
        if declared is None and self.inputs.table:
            refuse_respelled(self.inputs.table, column, np.arange(len(column)))
        whole = column.dtype.is_numeric() and not column.has_nulls()
        return number_classes(
            column.to_numpy() if whole else np.array(column.to_list(), object), declared
        )


def read_labelled(
    data: Any,
    target: Any,
    feature: Any,
    category: Any,
    delay: int,
    options: TableOptions,
    saved: Sequence[str] | None,
) -> Labelled:
    """`saved` names the features of the state, if there is one."""
    given: dict[str, Any] = {name: value for name, value in options.items() if value is not None}
    for name in given.keys() - _OPTIONS:
        raise TypeError(f"unexpected keyword argument {name!r}")
    named, is_path = isinstance(target, str | int), isinstance(data, str | os.PathLike)
    labels = None if named else _as_labels(target)
    are_classes = labels is not None and _are_classes(target, labels)
    needs_table, names = bool(named or given or feature or category), None
    if is_dicts(data) and needs_table:
        with_roles = [target if named else None, category, *map(given.get, _FOR_ROLES)]
        data = from_dicts(data, {name for names in with_roles for name in listed(names)})
    elif is_dicts(data):
        data, columns = by_name(data, {})
        names = list(columns)
    if not (is_path or hasattr(type(data), "columns")):
        if needs_table:
            raise InputError("column names and table options need a frame or a list of dicts")
        features = as_features(data)
        inputs = Inputs(names or range(features.width), features.rows, None, Timing(delay=delay))
        return Labelled(inputs, features, labels, are_classes)

    if hasattr(data, "iloc") and hasattr(target, "iloc") and not data.index.equals(target.index):
        raise InputError("the frame and the labels have different indexes; align them first")
    notation = {name: given.pop(name) for name in (*_FOR_NOTATION, "sheet") if name in given}
    notation["missing"] = listed(notation.get("missing"))
    table = read_table(data, **notation) if is_path else as_table(data, **notation)
    given |= {name: listed(given.get(name)) for name in ("by", "id", "ignore")}
    roles = Roles(str(target) if named else None, experts=listed(feature), **given)
    found = read_features(table, roles, listed(category), saved, delay)
    panel = found.panel
    if panel.target is not None:
        keys = pl.DataFrame([*panel.keys, read_labels(table, panel.target)])
        are_classes = holds_classes(table, panel.target)
        panel = replace(panel, keys=keys)
    elif getattr(target, "name", None) in {name.partition("=")[0] for name in panel.experts}:
        raise InputError(f"the labels {target.name!r} are a column of the frame: pass that name")
    features = as_features(found.values)
    timing = Timing(panel.series, panel.time, panel.known_at, panel.rank, delay)
    inputs = Inputs(panel.experts, features.rows, None, timing, table, panel)
    return Labelled(inputs, features, labels, are_classes)


def _as_labels(target: Any) -> Any:
    return target if isinstance(target, np.ndarray) else np.asarray(target)


def _are_classes(target: Any, labels: Any) -> bool:
    if getattr(getattr(target, "dtype", None), "name", None) == "category":  # of pandas
        return True
    if labels.dtype != object:
        return labels.dtype.kind in "bUS"
    return any(isinstance(label, str | bool) for label in labels)
