"""Call users' own functions from compiled code, through a C function pointer.

The compiled loop is then the same whatever the user brings, so it stays in the disk cache.
"""

import ctypes
import math
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic, overload

from hannan.arrays import Floats
from hannan.compiling.linking import INLINED
from hannan.compiling.parts import part

Function = Callable[[Floats, Floats, Floats], float]

# Three arrays, each as an address and a length.
_PROTOTYPE = ctypes.CFUNCTYPE(ctypes.c_double, *[ctypes.c_void_p, ctypes.c_ssize_t] * 3)
_SIGNATURE = types.float64(*[types.CPointer(types.float64), types.intp] * 3)

_active = threading.local()


def _call(address: int, *arrays: Floats) -> float:
    places = (number for array in arrays for number in (array.ctypes.data, array.size))
    return np.float64(_PROTOTYPE(int(address))(*places))


@overload(_call, strict=False, jit_options=INLINED)
def _compiled_call(address, first, second, third):  # type: ignore[no-untyped-def]
    return lambda address, first, second, third: _call_pointer(address, first, second, third)


@intrinsic
def _call_pointer(typing, address, first, second, third):  # type: ignore[no-untyped-def]
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        values = []
        for kind, value in zip(signature.args[1:], args[1:], strict=True):
            array = context.make_array(kind)(context, builder, value)
            values += [array.data, array.nitems]
        kind = ir.FunctionType(ir.DoubleType(), [value.type for value in values])
        return builder.call(builder.inttoptr(args[0], kind.as_pointer()), values)

    return types.float64(types.intp, first, second, third), generate


@part
class Callback(NamedTuple):
    """A function of three contiguous arrays. It gives NaN once any callback has failed."""

    address: int

    def call(self, first: Floats, second: Floats, third: Floats) -> float:
        return _call(self.address, first, second, third)


class Callbacks:
    """Keeps callbacks alive, and carries their exceptions across the compiled code."""

    def __init__(self) -> None:
        self._kept: list[Any] = []
        self._failure: BaseException | None = None

    @contextmanager
    def active(self) -> Iterator[None]:
        """Parts with callbacks must be built, and run, inside this."""
        outer, _active.owner = getattr(_active, "owner", None), self
        try:
            yield
        finally:
            _active.owner = outer
            self.raise_failure()

    def raise_failure(self) -> None:
        failure, self._failure = self._failure, None
        if failure is not None:
            raise failure

    def wrap(self, function: Function) -> Callback:
        def guarded(*raw: int) -> float:
            try:
                if self._failure is None:
                    return float(function(*map(_array, raw[::2], raw[1::2], strict=True)))
            except BaseException as failure:
                self._failure = failure
            return math.nan

        self._kept.append(_PROTOTYPE(guarded))
        return Callback(ctypes.cast(self._kept[-1], ctypes.c_void_p).value or 0)


def callback(function: Function) -> Callback:
    """A Python function as a part. Its arrays are valid during the call only."""
    return _active.owner.wrap(function)


def compile_callback(function: Function) -> Any:
    """Compile a function, which may allocate. Keep the result alive while its address is in use."""
    compiled = numba.njit(function)

    def from_pointers(a: Any, a_size: int, b: Any, b_size: int, c: Any, c_size: int) -> float:
        arrays = numba.carray(a, a_size), numba.carray(b, b_size), numba.carray(c, c_size)
        try:
            return compiled(*arrays)
        except Exception:
            return math.nan

    return numba.cfunc(_SIGNATURE)(from_pointers)


def _array(address: int, length: int) -> Floats:
    return np.frombuffer(memoryview((ctypes.c_double * length).from_address(address or 0)))
