"""Long loops. Python sees NumPy's versions, since it would take milliseconds over each."""

import math
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from numba.extending import overload

from hannan.compiling.lanes import four, pack, put_four, total
from hannan.compiling.linking import INLINED
from hannan.compiling.maths import larger
from hannan.compiling.parts import inline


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


@cache
def _lower_blocks(size: int) -> Any:
    return np.kron(np.tri(size // 4, dtype=bool), np.ones((4, 4), bool))


def _downdate_and_multiply(matrix: Any, root: Any, vector: Any, out: Any) -> None:
    used = len(out)
    kept, corner = _lower_blocks(used), matrix[:used, :used]
    corner -= kept * np.outer(root[:used], root[:used])
    np.matmul(np.where(kept, corner, corner.T), vector[:used], out=out)


@_uncompiled_as(_downdate_and_multiply)
def downdate_and_multiply(matrix: Any, root: Any, vector: Any, out: Any) -> None:
    """matrix -= outer(root, root), and then out = matrix @ vector, as far as `out` reaches.

    The matrix is symmetric, and only its blocks of 4 by 4 on and below the diagonal are kept.
    """
    for i in range(0, len(out), 4):
        lines = matrix[i], matrix[i + 1], matrix[i + 2], matrix[i + 3]
        r0, r1, r2, r3 = root[i], root[i + 1], root[i + 2], root[i + 3]
        v0, v1, v2, v3 = vector[i], vector[i + 1], vector[i + 2], vector[i + 3]
        s0 = s1 = s2 = s3 = pack(0.0, 0.0, 0.0, 0.0)
        for k in range(0, i + 4, 4):
            roots, values = four(root, k), four(vector, k)
            a, b = _less(lines[0], k, roots * r0), _less(lines[1], k, roots * r1)
            c, d = _less(lines[2], k, roots * r2), _less(lines[3], k, roots * r3)
            s0, s1, s2, s3 = s0 + a * values, s1 + b * values, s2 + c * values, s3 + d * values
            put_four(out, k, four(out, k) + a * v0 + b * v1 + c * v2 + d * v3)  # the mirror block
        put_four(out, i, pack(total(s0), total(s1), total(s2), total(s3)))  # which this has not


@inline
def _less(line: Any, start: int, change: Any) -> Any:
    changed = four(line, start) - change
    put_four(line, start, changed)
    return changed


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
    for i in range(0, len(point) - 3, 4):  # four lines to a pass over `out`
        lines = columns[i], columns[i + 1], columns[i + 2], columns[i + 3]
        p0, p1, p2, p3 = point[i], point[i + 1], point[i + 2], point[i + 3]
        for k in range(len(out)):
            a, b, c, d = lines[0][k] - p0, lines[1][k] - p1, lines[2][k] - p2, lines[3][k] - p3
            out[k] += a * a + b * b + c * c + d * d
    for i in range(len(point) & ~3, len(point)):
        line, value = columns[i], point[i]
        for k in range(len(out)):
            out[k] += (line[k] - value) * (line[k] - value)


def _find_least(values: Any, places: Any) -> None:
    places[:] = values.argsort(kind="stable")[: len(places)]


@_uncompiled_as(_find_least)
def find_least(values: Any, places: Any) -> None:
    """Fill `places` with those of the least values, in rising order."""
    # Each stretch has a value within this limit, so few others need sorting.
    limit, found, last = -math.inf, 0, len(places) - 1
    length = len(values) // max(len(places), 1)
    for j in range(len(places)):
        stretch, top = values[j * length :], -math.inf
        for k in range(length):
            top = larger(top, -stretch[k])
        limit = larger(limit, -top)
    for k in range(len(values)):
        if values[k] <= limit and (found <= last or values[k] < limit):
            rank = min(found, last)
            while rank > 0 and values[places[rank - 1]] > values[k]:
                places[rank] = places[rank - 1]
                rank -= 1
            places[rank], found = k, found + 1
            limit = values[places[last]] if found > last else limit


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
