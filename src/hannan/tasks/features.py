"""Features and labels, checked and in the form that the driver takes."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from hannan.arrays import LARGEST, Floats, Ints, as_floats, read_only, refuse_huge
from hannan.errors import CellError, InputError

MOST_FEATURES = 1 << 24
MOST_CLASSES = 100
WIDEST_DENSE = 256  # features that come by name are held in a sparse matrix past this


class Features(NamedTuple):
    """Dense rows; or, for a sparse matrix, where each row starts and stops in its arrays."""

    rows: Floats
    width: int
    matrix: Any = None


def as_features(given: Any) -> Features:
    if not hasattr(given, "tocsr"):
        rows = as_floats(given, "the features", axes=2)
        return Features(rows, rows.shape[1])
    if given.ndim != 2:
        raise InputError(f"the features must be rows of numbers, but their shape is {given.shape}")
    matrix = given.tocsr().astype(np.float64, copy=False)
    if not matrix.has_canonical_format:
        matrix = matrix.copy()
        matrix.sum_duplicates()
    if matrix.nnz and matrix.indices.view(f"u{matrix.indices.itemsize}").max() >= matrix.shape[1]:
        raise InputError("the sparse matrix has a column index outside its shape")
    spans = np.column_stack([matrix.indptr[:-1], matrix.indptr[1:]]).astype(np.float64)
    return Features(spans, matrix.shape[1], matrix)


def sparse_arrays(matrix: Any) -> tuple[Floats, Any]:
    values, columns = np.ascontiguousarray(matrix.data), np.ascontiguousarray(matrix.indices)
    return read_only(values), read_only(columns)


def row_weight(given: Any) -> float:
    if isinstance(given, float) and 0 <= given <= LARGEST:
        return given
    try:
        return float(row_weights([given], 1)[0])
    except CellError as bad:
        raise InputError(bad.problem) from None


def row_weights(given: Any, rows: int) -> Floats:
    weights = as_floats(given, "the weights", axes=1)
    if len(weights) != rows:
        raise InputError(f"there are {rows} rows but {len(weights)} weights")
    for row in np.flatnonzero(~((weights >= 0) & (weights <= LARGEST)))[:1].tolist():
        problem = f"a weight must be a number from 0 to {LARGEST:g}, not {weights[row]:g}"
        raise CellError(row, None, problem)
    return weights


def refuse_huge_features(features: Features) -> None:
    if features.matrix is None:
        return refuse_huge(features.rows)
    try:
        return refuse_huge(features.matrix.data)
    except CellError as bad:
        row = int(features.matrix.indptr.searchsorted(bad.row, side="right")) - 1
        raise CellError(row, int(features.matrix.indices[bad.row]), bad.problem) from None


def is_missing(label: Any) -> bool:
    """None, NaN or pandas' NA; or "nan", which NumPy makes of NaN in a list of text."""
    return label is None or str(label) in ("nan", "<NA>")


def number_classes(labels: Any, declared: Sequence[Any] | None) -> tuple[list[Any], Floats]:
    """The classes, and each label's position among them; NaN for a missing label."""
    labels = np.asarray(labels)
    if labels.ndim != 1:
        raise InputError(f"the labels must be one to a row, but their shape is {labels.shape}")
    found, places = _distinct(labels)
    classes = (
        list(declared)
        if declared is not None
        else usual_classes([c for c in found if not is_missing(c)])
    )
    if not 2 <= len(set(classes)) == len(classes) <= MOST_CLASSES:
        hint = "; declare any that are yet to come with --class" * (len(classes) < 2)
        raise InputError(
            f"logistic loss needs 2 to {MOST_CLASSES} distinct classes, not {len(classes):,}{hint}"
        )
    position = {str(c): k for k, c in enumerate(classes)} | {c: k for k, c in enumerate(classes)}
    codes = np.full(len(found), np.nan)
    for k, label in enumerate(found):
        if not is_missing(label):
            code = position.get(label, position.get(str(label)))
            if code is None:
                raise CellError(
                    int((places == k).argmax()), None, f"{label!r} is not a declared class"
                )
            codes[k] = code
    return classes, codes[places]


def usual_classes(seen: list[Any]) -> list[Any]:
    """In order. A lone 0, 1 or truth value implies the other."""
    if len(seen) == 1 and seen[0] in (0, 1):
        return [type(seen[0])(0), type(seen[0])(1)]
    return sorted(seen, key=lambda label: (isinstance(label, str), label))


def _distinct(labels: Any) -> tuple[list[Any], Ints]:
    if labels.dtype != object:
        found, places = np.unique(labels, return_inverse=True)
        return found.tolist(), places
    seen: dict[Any, int] = {}
    tidy = (None if is_missing(label) else label for label in labels)
    places = np.array([seen.setdefault(label, len(seen)) for label in tidy], dtype=np.int64)
    return list(seen), places
