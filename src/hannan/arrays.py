"""The array types that every layer speaks, and the checks on their way in."""

from functools import cache
from struct import Struct
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hannan.errors import CellError, InputError, require_count

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Flags = NDArray[np.bool_]

# Rules add up fourth powers of the data, which overflow near 1e77.
LARGEST = 1e60
_CELLS_TO_A_BLOCK = 1 << 20


def as_floats(values: Any, name: str, axes: int) -> Floats:
    """`values` as C-ordered floats with NaN for missing, copied only if they are not that yet."""
    if isinstance(values, np.ma.MaskedArray):
        values = np.ma.filled(values.astype(np.float64), np.nan)
    try:
        array = np.asarray(values, dtype=np.float64, order="C")
    except (TypeError, ValueError) as problem:
        raise InputError(f"{name} must hold numbers only: {problem}") from None
    if array.ndim != axes:
        wanted = ("one number", "a list of numbers", "rows of numbers")[axes]
        raise InputError(f"{name} must be {wanted}, but its shape is {array.shape}")
    return array


@cache
def packer(count: int) -> Struct:
    """The quickest way from this many Python numbers to an array's bytes."""
    return Struct(f"{count}d")


def read_only(array: NDArray[Any]) -> NDArray[Any]:
    """A view that cannot be written, so that one compiled version serves every input."""
    view = array.view()
    view.flags.writeable = False
    return view


def blocks(table: Any) -> list[slice]:
    """Slices of a table's rows, each small enough to copy."""
    step = max(_CELLS_TO_A_BLOCK // max(table.shape[1], 1), 1)
    return [slice(start, start + step) for start in range(0, len(table), step)]


def refuse(bad: Flags, values: Floats, problem: str) -> None:
    """Raise for the first flagged cell of outcomes (one axis) or of forecasts (two)."""
    if bad.any():
        row, *column = (int(i) for i in np.unravel_index(bad.argmax(), bad.shape))
        value = values[row, *column]
        raise CellError(row, column[0] if column else None, f"{value:g} {problem}")


def refuse_huge(values: Floats) -> None:
    highest, lowest = (end.reduce(values, axis=None, initial=0) for end in (np.fmax, np.fmin))
    if max(highest, -lowest) <= LARGEST:
        return
    refuse(np.isinf(values), values, "is not a finite number; leave a missing value empty")
    refuse(np.abs(values) > LARGEST, values, f"is beyond the limit of {LARGEST:g}")


def finite_floats(values: Any, name: str, axes: int) -> Floats:
    """A private copy of `values`, none of which may be missing."""
    array = as_floats(values, name, axes).copy()
    bad = ~(np.abs(array) <= LARGEST)
    if bad.any():
        place = ", ".join(str(int(i)) for i in np.unravel_index(bad.argmax(), bad.shape))
        raise InputError(
            f"{name} must be finite and within {LARGEST:g}, but [{place}] is {array[bad][0]:g}"
        )
    return array


def vector_of(values: Any, name: str, length: int) -> Floats:
    vector = finite_floats([values] if np.isscalar(values) else values, name, axes=1)
    if len(vector) != length:
        raise InputError(f"{name} must have length {length}, not {len(vector)}")
    return vector


def later_rounds(rounds: Any, name: str) -> list[int]:
    """One or more rounds after the first, counting from 1, in order."""
    listed = np.atleast_1d(rounds).tolist()
    for number in listed:
        require_count(name, number, least=2)
    return sorted(set(listed))
