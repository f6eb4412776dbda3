"""Small operations in forms that LLVM can vectorise. Python sees plain versions."""

import math
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, overload

from hannan.compiling.linking import INLINED
from hannan.compiling.parts import inline

_INLINED = INLINED | {"fastmath": {"contract", "nsz"}}  # the order of their operations matters


def larger(first: float, second: float) -> float:
    """The larger of two numbers, neither of them NaN."""
    return second if second > first else first


def exp(power: float) -> float:
    """e to a power of at most 700, and exactly 0 below -700."""
    return np.exp(power if power > -700 else -math.inf)


@inline
def dot(first: Any, second: Any) -> float:
    """`np.dot` would load SciPy's linear algebra, and is slower on short vectors."""
    total = 0.0
    for i in range(len(first)):
        total += first[i] * second[i]
    return total


@inline
def copy(target: Any, source: Any) -> None:
    """A slice assignment would allocate, in case the two overlap."""
    for i in range(len(target)):
        target[i] = source[i]


@inline
def clear(array: Any) -> None:
    for index in np.ndindex(array.shape):
        array[index] = 0.0


def prefetch(row: Any) -> None:
    """Start loading a row that will be read soon."""


def prefetch_bytes(builder: Any, address: Any, size: Any) -> None:
    """Generate the code that does so, a cache line at a time."""
    pointer, number = ir.IntType(8).as_pointer(), ir.IntType(32)
    kind = ir.FunctionType(ir.VoidType(), [pointer, number, number, number])
    load = builder.module.declare_intrinsic("llvm.prefetch", [pointer], kind)
    for_reading, every_cache, as_data = number(0), number(3), number(1)
    with cgutils.for_range_slice(builder, address, builder.add(address, size), size.type(64)) as at:
        builder.call(load, [builder.inttoptr(at[0], pointer), for_reading, every_cache, as_data])


@intrinsic
def _prefetch(typing, address, size):  # type: ignore[no-untyped-def]
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        prefetch_bytes(builder, *args)
        return context.get_dummy_value()

    return types.none(types.uintp, types.uintp), generate


@overload(prefetch, strict=False, jit_options=_INLINED)
def _compiled_prefetch(row):  # type: ignore[no-untyped-def]
    return lambda row: _prefetch(row.ctypes.data, row.nbytes)


@intrinsic
def _maximum(typing, first, second):  # type: ignore[no-untyped-def]
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        double = ir.DoubleType()
        kind = ir.FunctionType(double, [double, double])
        maximum = builder.module.declare_intrinsic("llvm.maxnum", [double], kind)
        return builder.call(maximum, args, fastmath=("nnan", "nsz"))

    return types.float64(types.float64, types.float64), generate


@overload(larger, jit_options=_INLINED)
def _compiled_larger(first, second):  # type: ignore[no-untyped-def]
    return lambda first, second: _maximum(first, second)


_TAYLOR = tuple(1 / math.factorial(n) for n in range(12, -1, -1))
_LN2 = math.log(2)
_ROUNDER = 1.5 * 2**52  # adding it leaves the nearest integer in a float's low bits


@overload(exp, strict=False, jit_options=_INLINED)
def _compiled_exp(power):  # type: ignore[no-untyped-def]
    def compute(power: float) -> float:
        # e^power = 2^doublings * e^rest, with |rest| <= ln 2 / 2
        rounded = power * (1 / _LN2) + _ROUNDER
        rest = power - (rounded - _ROUNDER) * _LN2
        series = 0.0
        for coefficient in _TAYLOR:
            series = series * rest + coefficient
        scale = np.int64((np.float64(rounded).view(np.int64) + 1023) << 52).view(np.float64)
        return series * scale if power > -700 else 0.0

    return compute
