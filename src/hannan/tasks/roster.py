"""Rows and outcomes that arrive one at a time, checked and laid out by expert."""

import math
import struct
import sys
from collections.abc import Hashable
from typing import Any

import numpy as np

from hannan.arrays import Floats, as_floats, packer, refuse_huge
from hannan.errors import CellError, InputError
from hannan.losses.forecast import LOG, PERCENTAGE, ForecastLoss, admit_forecasts, check_outcomes
from hannan.tasks.context import category

_FLOAT = np.dtype(np.float64)


class Roster:
    """The experts met so far, in order of arrival."""

    def __init__(self, loss: ForecastLoss) -> None:
        self.names: list[Hashable] = []
        self.named = False
        self.picky = loss.kind in (LOG, PERCENTAGE)  # these restrict their input
        self._loss = loss

    def copy_usual(self, forecasts: Any, row: Floats) -> bool:
        """A short cut for floats in an array, or for a dict of just the known experts."""
        if self.picky:
            return False
        if type(forecasts) is np.ndarray:
            if self.named or forecasts.shape != row.shape or forecasts.dtype is not _FLOAT:
                return False
            row[...] = forecasts
            return True
        if not (type(forecasts) is dict and self.named and len(forecasts) == len(row)):
            return False
        if [*forecasts] == self.names:
            try:
                packer(len(row)).pack_into(row, 0, *forecasts.values())
                return True
            except struct.error:
                pass  # perhaps a None
        try:
            row[:] = [forecasts[name] for name in self.names]
        except KeyError, TypeError, ValueError:
            return False
        return True

    def read(self, forecasts: Any) -> dict[Hashable, float]:
        """Any form of row, checked: the known experts in order, and then the newcomers."""
        named = hasattr(forecasts, "keys")
        if self.names and named != self.named:
            raise InputError("give the experts' forecasts by name every time, or never")
        if named:
            names = list(forecasts.keys())
            values = _floats([forecasts[name] for name in names], "the forecasts", axes=1)
        else:
            values = _floats(forecasts, "the forecasts", axes=1)
            names = list(range(len(values)))
            if self.names and len(values) != len(self.names):
                raise InputError(
                    f"expected {len(self.names)} forecasts, not {len(values)}; "
                    "give them by name if experts come and go"
                )
        try:
            refuse_huge(values)
            values = admit_forecasts(self._loss, values)
        except CellError as bad:
            raise InputError(f"expert {names[bad.row]!r}: {bad.problem}") from None
        self.named = named
        return dict.fromkeys(self.names, math.nan) | dict(zip(names, values.tolist(), strict=True))

    def read_outcome(self, outcome: Any) -> float:
        values = _floats(outcome, "the outcome", axes=0).reshape(1)
        try:
            refuse_huge(values)
            check_outcomes(self._loss, values)
        except CellError as bad:
            raise InputError(f"the outcome {bad.problem}") from None
        return float(values[0])


def read_context(context: Any) -> dict[Hashable, float]:
    """Numbers as they are, text as categories, and NaN for missing."""
    if context is None:
        return {}
    if not hasattr(context, "keys"):
        raise InputError('give the context by name, as in context={"holiday": True}')
    return {name: _context_value(name, context[name]) for name in context.keys()}  # noqa: SIM118


def _context_value(name: Hashable, value: Any) -> float:
    if isinstance(value, str):
        return category(value) if value.strip() else math.nan
    number = _floats(value, f"the context {name!r}", axes=0).reshape(1)
    try:
        refuse_huge(number)
    except CellError as bad:
        raise InputError(f"the context {name!r}: {bad.problem}") from None
    return float(number[0])


def _floats(values: Any, name: str, axes: int) -> Floats:
    """`as_floats` that also takes pandas' NA, which NumPy refuses, for missing."""
    try:
        return as_floats(values, name, axes)
    except InputError:
        if "pandas" not in sys.modules:
            raise
        cells = np.array(values, dtype=object)
        cells[sys.modules["pandas"].isna(cells)] = None
        return as_floats(cells, name, axes)
