"""Loops over a matrix. Python sees NumPy's versions, since it would take milliseconds over each."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numba.extending import overload

from hannan.compiling.linking import INLINED


def _uncompiled_as(plain: Callable[..., Any]) -> Callable[[Callable[..., Any]], Any]:
    def register(loops: Callable[..., Any]) -> Any:
        def function(*arguments: Any) -> Any:
            return plain(*arguments)

        overload(function, strict=False, jit_options=INLINED)(lambda *_: loops)
        return function

    return register


@_uncompiled_as(lambda out, by, rows: np.matmul(by, rows[: len(by), : len(out)], out=out))
def sum_rows(out: Any, by: Any, rows: Any) -> None:
    """out = by @ rows, on as much of the matrix as the vectors cover."""
    for k in range(len(out)):
        out[k] = 0.0
    fours = len(by) & ~3
    for i in range(0, fours, 4):  # four at a time spare most of the stores
        a, b, c, d = by[i], by[i + 1], by[i + 2], by[i + 3]
        for k in range(len(out)):
            out[k] += a * rows[i, k] + b * rows[i + 1, k] + c * rows[i + 2, k] + d * rows[i + 3, k]
    for i in range(fours, len(by)):
        a = by[i]
        for k in range(len(out)):
            out[k] += a * rows[i, k]


def _subtract_square(matrix: Any, vector: Any) -> None:
    matrix[: len(vector), : len(vector)] -= np.outer(vector, vector)


@_uncompiled_as(_subtract_square)
def subtract_square(matrix: Any, vector: Any) -> None:
    """Take the vector's outer product with itself from the matrix's first rows and columns."""
    for i in range(len(vector)):
        line, factor = matrix[i], vector[i]
        for k in range(len(vector)):
            line[k] -= factor * vector[k]


def _squared_distances(out: Any, point: Any, columns: Any) -> None:
    out[:] = ((columns[: len(point), : len(out)] - point[:, None]) ** 2).sum(axis=0)


@_uncompiled_as(_squared_distances)
def squared_distances(out: Any, point: Any, columns: Any) -> None:
    """From the point to each of the matrix's first columns."""
    for k in range(len(out)):
        out[k] = 0.0
    for i in range(len(point)):
        line, value = columns[i], point[i]
        for k in range(len(out)):
            out[k] += (line[k] - value) * (line[k] - value)


@_uncompiled_as(lambda values: int(values.argmin()))
def place_of_least(values: Any) -> int:
    place, least = 0, math.inf
    for k in range(len(values)):
        if values[k] < least:
            place, least = k, values[k]
    return place
