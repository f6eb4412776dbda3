"""Four floats in one register, for the compiled loops that LLVM does not vectorise well alone."""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

_VECTOR = ir.VectorType(ir.DoubleType(), 4)


class _Lanes(types.Type):
    pass


_LANES = _Lanes("lanes")

register_model(_Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _pointer(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, args[0]).data
    return builder.bitcast(builder.gep(data, [args[1]]), _VECTOR.as_pointer())


@intrinsic
def four(typing, array, start):  # type: ignore[no-untyped-def]
    """array[start : start + 4], of a contiguous array."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_pointer(context, builder, signature, args), align=8)

    return _LANES(array, types.intp), generate


@intrinsic
def put_four(typing, array, start, lanes):  # type: ignore[no-untyped-def]
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        builder.store(args[2], _pointer(context, builder, signature, args), align=8)
        return context.get_dummy_value()

    return types.none(array, types.intp, _LANES), generate


@intrinsic
def pack(typing, a, b, c, d):  # type: ignore[no-untyped-def]
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _packed(builder, args)

    return _LANES(*[types.float64] * 4), generate


@intrinsic
def total(typing, lanes):  # type: ignore[no-untyped-def]
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        a, b, c, d = (builder.extract_element(args[0], ir.IntType(32)(k)) for k in range(4))
        return builder.fadd(builder.fadd(a, c), builder.fadd(b, d))

    return types.float64(_LANES), generate


def _packed(builder: Any, numbers: Any) -> Any:
    vector = _VECTOR(None)
    for k, number in enumerate(numbers):
        vector = builder.insert_element(vector, number, ir.IntType(32)(k))
    return vector


def _define(operation: Callable[..., Any], instruction: str) -> None:
    """On the left are lanes. On the right are lanes, or one float for all four."""
    type_callable(operation)(lambda _: lambda left, right: _LANES if left == _LANES else None)

    @lower_builtin(operation, _Lanes, _Lanes)
    @lower_builtin(operation, _Lanes, types.float64)
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        right = args[1] if signature.args[1] == _LANES else _packed(builder, [args[1]] * 4)
        return getattr(builder, instruction)(args[0], right)


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
