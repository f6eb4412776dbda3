"""Long loops. Python sees NumPy's versions, since it would take milliseconds over each."""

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
    for i in range(len(by)):
        line, factor = rows[i], by[i]
        for k in range(len(out)):
            out[k] += factor * line[k]


def _downdate_and_multiply(matrix: Any, root: Any, vector: Any, out: Any) -> None:
    used = len(out)
    matrix[:used, :used] -= np.outer(root[:used], root[:used])
    np.matmul(matrix[:used, :used], vector[:used], out=out)


@_uncompiled_as(_downdate_and_multiply)
def downdate_and_multiply(matrix: Any, root: Any, vector: Any, out: Any) -> None:
    """matrix -= outer(root, root), and then out = matrix @ vector, as far as `out` reaches."""
    for i in range(len(out)):
        line, factor, total = matrix[i], root[i], 0.0
        for k in range(len(out)):
            line[k] -= factor * root[k]
            total += line[k] * vector[k]
        out[i] = total


def _blend_outer(matrix: Any, kept: float, left: Any, right: Any) -> None:
    matrix[: len(left)] = kept * matrix[: len(left)] + np.outer(left, right)


@_uncompiled_as(_blend_outer)
def blend_outer(matrix: Any, kept: float, left: Any, right: Any) -> None:
    """matrix = kept * matrix + outer(left, right), on as many lines as `left` covers."""
    for i in range(len(left)):
        line, factor = matrix[i], left[i]
        for k in range(len(right)):
            line[k] = kept * line[k] + factor * right[k]


def _squared_distances(out: Any, start: Any, point: Any, columns: Any) -> None:
    out[:] = start[: len(out)] + ((columns[: len(point), : len(out)] - point[:, None]) ** 2).sum(
        axis=0
    )


@_uncompiled_as(_squared_distances)
def squared_distances(out: Any, start: Any, point: Any, columns: Any) -> None:
    """From the point to each of the matrix's first columns, added to `start`."""
    for k in range(len(out)):
        out[k] = start[k]
    for i in range(len(point)):
        line, value = columns[i], point[i]
        for k in range(len(out)):
            out[k] += (line[k] - value) * (line[k] - value)


def _find_least(values: Any, places: Any) -> None:
    places[:] = values.argsort(kind="stable")[: len(places)]


@_uncompiled_as(_find_least)
def find_least(values: Any, places: Any) -> None:
    """Fill `places` with those of the least values, in rising order."""
    limit, last = math.inf, len(places) - 1
    for k in range(len(values)):
        if values[k] < limit:
            rank = min(k, last)
            while rank > 0 and values[places[rank - 1]] > values[k]:
                places[rank] = places[rank - 1]
                rank -= 1
            places[rank] = k
            limit = values[places[last]] if k >= last else math.inf


def _cosines_and_sines(angles: Any, cosines: Any, sines: Any) -> None:
    cosines[:], sines[:] = np.cos(angles), np.sin(angles)


_COSINE = tuple((-1) ** n / math.factorial(2 * n) for n in range(10, -1, -1))
_SINE = tuple((-1) ** n / math.factorial(2 * n + 1) for n in range(10, -1, -1))


@_uncompiled_as(_cosines_and_sines)
def cosines_and_sines(angles: Any, cosines: Any, sines: Any) -> None:
    """By the series of the half angle, which vectorises where the C library's functions do not."""
    for k in range(len(angles)):
        half = angles[k] / 2 - math.pi * np.rint(angles[k] / math.tau)
        cosine = sine = 0.0
        for coefficient in _COSINE:
            cosine = cosine * (half * half) + coefficient
        for coefficient in _SINE:
            sine = sine * (half * half) + coefficient
        cosines[k], sines[k] = 2 * cosine * cosine - 1, 2 * half * sine * cosine
