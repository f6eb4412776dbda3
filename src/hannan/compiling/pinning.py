"""A stack of large parts, which compiled code finds by address.

Numba passes a named tuple as all the words of all its arrays, to every method. For a part with a
hundred arrays, that takes most of the time to compile, and from Python most of the time to call.
A pinned part is an index, and a pointer to a table with each array's address and shape.
"""

import hashlib
from functools import cache, cached_property
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import (
    NativeValue,
    intrinsic,
    lower_getattr_generic,
    models,
    overload_method,
    register_model,
    typeof_impl,
    unbox,
)
from numba.np.arrayobj import populate_array

from hannan.compiling.linking import INLINED
from hannan.compiling.trees import at, leaves

_TABLE = cgutils.intp_t.as_pointer()
_PLACE = ir.LiteralStructType([_TABLE, cgutils.intp_t])  # a part's words, and its index


class Pinned(tuple[int, Any]):
    """`Pinned((first, stack))` is a bank of the series from `first` on, in the stack's memory."""

    def pick(self, series: int) -> Any:
        return at(self[1], series - self[0])

    @cached_property
    def _type(self) -> Any:
        return _Bank(_type_of(_outline(self[1])))

    @cached_property
    def _address(self) -> int:
        """Of the table. It starts with `first`."""
        words = [word for leaf in leaves(self[1]) for word in (leaf.ctypes.data, *leaf.shape[1:])]
        self._table = np.array([self[0], *words], np.intp)
        return self._table.ctypes.data


class _Bank(types.Type):
    def __init__(self, part: _Part) -> None:
        self.part = part
        super().__init__(f"Pinned({part})")


class _Part(types.BaseNamedTuple):
    """As a named tuple to Numba, it has its class's fields and methods."""

    def __init__(self, cls: Any, kinds: tuple[Any, ...]) -> None:
        self.instance_class, self.fields, self.types = cls, cls._fields, kinds
        digest = hashlib.sha256(str(kinds).encode()).hexdigest()[:16]
        super().__init__(f"{cls.__name__}_{digest}")  # Numba repeats a name in every symbol

    def __getitem__(self, index: int) -> Any:
        return self.types[index]

    def __len__(self) -> int:
        return len(self.types)


def _outline(stacked: Any) -> tuple[Any, ...]:
    """All that its type depends on. `numba.typeof` would take milliseconds."""
    if isinstance(stacked, tuple):
        return type(stacked), *map(_outline, stacked)
    if not stacked.flags.c_contiguous:
        raise TypeError("a pinned array must be contiguous")
    return stacked.dtype, stacked.ndim - 1


@cache
def _type_of(outline: tuple[Any, ...]) -> Any:
    """The type of one entry of a stack."""
    kind, *rest = outline
    if not isinstance(kind, np.dtype):
        return _Part(kind, tuple(map(_type_of, rest)))
    number = numba.from_dtype(kind)
    return types.Array(number, rest[0], "C") if rest[0] else number


def _words(kind: Any) -> int:
    """How much of the table it takes."""
    return sum(map(_words, kind.types)) if isinstance(kind, _Part) else 1 + getattr(kind, "ndim", 0)


register_model(_Bank)(lambda manager, kind: models.PrimitiveModel(manager, kind, _TABLE))
register_model(_Part)(lambda manager, kind: models.PrimitiveModel(manager, kind, _PLACE))
typeof_impl.register(Pinned)(lambda pinned, _: pinned._type)


@unbox(_Bank)
def _unbox(kind: _Bank, pinned: Any, c: Any) -> Any:
    number = c.pyapi.object_getattr_string(pinned, "_address")
    address = cgutils.alloca_once_value(c.builder, cgutils.get_null_value(cgutils.voidptr_t))
    with c.builder.if_then(cgutils.is_not_null(c.builder, number), likely=True):
        c.builder.store(c.pyapi.long_as_voidptr(number), address)
        c.pyapi.decref(number)
    table = c.builder.bitcast(c.builder.load(address), c.context.get_value_type(kind))
    return NativeValue(table, is_error=cgutils.is_null(c.builder, number))


@intrinsic
def _place(typing, bank, series):  # type: ignore[no-untyped-def]
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        table, series = args
        index = builder.sub(series, builder.load(table))
        return cgutils.pack_struct(builder, [builder.gep(table, [cgutils.intp_t(1)]), index])

    return bank.part(bank, types.intp), generate


@overload_method(_Bank, "pick", jit_options=INLINED)
def _pick(bank, series):  # type: ignore[no-untyped-def]
    return lambda bank, series: _place(bank, series)


@lower_getattr_generic(_Part)
def _field(context: Any, builder: Any, part: _Part, place: Any, name: str) -> Any:
    def constant(pointer: Any) -> Any:
        """LLVM may take it that no store to an array changes this."""
        value = builder.load(pointer)
        value.set_metadata("invariant.load", builder.module.add_metadata([]))
        return value

    table, index = cgutils.unpack_tuple(builder, place, 2)
    position = part.fields.index(name)
    kind, start = part[position], sum(map(_words, part.types[:position]))
    words = (builder.gep(table, [cgutils.intp_t(start + k)]) for k in range(_words(kind)))
    if isinstance(kind, _Part):
        return builder.insert_value(place, next(words), 0)
    address, *shape = map(constant, words)
    number = context.get_data_type(getattr(kind, "dtype", kind))
    strides = [cgutils.intp_t(context.get_abi_sizeof(number))]
    for length in reversed(shape):
        strides.insert(0, builder.mul(length, strides[0]))
    address = builder.add(address, builder.mul(index, strides.pop(0)))
    data = builder.inttoptr(address, number.as_pointer())
    if not shape:
        return context.data_model_manager[kind].from_data(builder, constant(data))
    array = context.make_array(kind)(context, builder)
    populate_array(array, data, shape, strides, strides[-1], meminfo=None)
    return array._getvalue()
