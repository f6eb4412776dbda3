"""A part that compiled code reads once, and from then on finds by its address.

Numba reads every array of its arguments at every call. For a large part that is called row by row,
that takes longer than the work.
"""

from functools import cached_property
from typing import Any

import numba
import numpy as np
from numba import types
from numba.core import cgutils
from numba.core.registry import cpu_target
from numba.core.typing.templates import AttributeTemplate, infer_getattr
from numba.extending import NativeValue, lower_getattr, models, register_model, typeof_impl, unbox


class Pinned(tuple[Any]):
    """`Pinned([part])`, for an `unchecked` entry. It keeps the part's arrays alive."""

    @property
    def part(self) -> Any:
        return self[0]

    @cached_property
    def _address(self) -> int:
        """Of a flag that says whether the part has been read, and then of room for it."""
        context = cpu_target.target_context
        size = context.get_abi_sizeof(context.get_value_type(_slot(numba.typeof(self.part))))
        self._memory = np.zeros(size, np.uint8)
        return self._memory.ctypes.data


class _PinnedType(types.Type):
    def __init__(self, part: Any) -> None:
        self.part = part
        super().__init__(f"Pinned({part})")


def _slot(part: Any) -> Any:
    return types.Tuple([types.int64, part])


register_model(_PinnedType)(models.OpaqueModel)
typeof_impl.register(Pinned)(lambda value, c: _PinnedType(typeof_impl(value.part, c)))


@infer_getattr
class _Attributes(AttributeTemplate):
    key = _PinnedType

    def resolve_part(self, kind: _PinnedType) -> Any:
        return kind.part


@lower_getattr(_PinnedType, "part")
def _load(context: Any, builder: Any, kind: _PinnedType, address: Any) -> Any:
    return builder.load(_fields(context, builder, kind, address)[1])


@unbox(_PinnedType)
def _unbox(kind: _PinnedType, pinned: Any, c: Any) -> Any:
    number = c.pyapi.object_getattr_string(pinned, "_address")
    address = cgutils.alloca_once_value(c.builder, cgutils.get_null_value(cgutils.voidptr_t))
    with c.builder.if_then(cgutils.is_not_null(c.builder, number), likely=True):
        c.builder.store(c.pyapi.long_as_voidptr(number), address)
        c.pyapi.decref(number)
        flag, part = _fields(c.context, c.builder, kind, c.builder.load(address))
        with cgutils.if_zero(c.builder, c.builder.load(flag)):
            c.builder.store(c.unbox(kind.part, c.pyapi.tuple_getitem(pinned, 0)).value, part)
            c.builder.store(c.context.get_constant(types.int64, 1), flag)
    return NativeValue(c.builder.load(address), is_error=cgutils.is_null(c.builder, number))


def _fields(context: Any, builder: Any, kind: _PinnedType, address: Any) -> list[Any]:
    slot = builder.bitcast(address, context.get_value_type(_slot(kind.part)).as_pointer())
    return [cgutils.gep_inbounds(builder, slot, 0, field) for field in range(2)]
