"""A long function that is compiled once and then called, whichever entries it is part of."""

import hashlib
import pkgutil
from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numba
from llvmlite import binding
from numba import types
from numba.core import cgutils
from numba.core.imputils import lower_builtin
from numba.core.typing.templates import AbstractTemplate, infer_global

from hannan.compiling.cache import cache_folder, keep_on_disk
from hannan.compiling.linking import KERNEL
from hannan.compiling.uncompiled import twin


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """As `inline`, for a function at the top level of its module."""
    uncompiled, name = twin(function), f"{function.__module__}.{function.__name__}"
    uncompiled._kernel_name = name

    class Typing(AbstractTemplate):
        key = staticmethod(uncompiled)

        def generic(self, given: Any, _: Any) -> Any:
            return _load(name, tuple(map(_plain, given)))(*map(types.unliteral, given))

    @lower_builtin(uncompiled, types.VarArg(types.Any))
    def call(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        result, kinds = signature.return_type, tuple(map(_plain, signature.args))
        # Numba calls this before it loads the caller from the disk.
        context.active_code_library._reload_init.add(partial(_load, name, kinds))
        prototype = context.call_conv.get_function_type(result, kinds)
        callee = cgutils.get_or_insert_function(builder.module, prototype, _symbol(name, kinds))
        status, value = context.call_conv.call_function(builder, callee, result, kinds, values)
        with cgutils.if_unlikely(builder, status.is_error):
            context.call_conv.return_status_propagate(builder, status)
        return value

    infer_global(uncompiled, types.Function(Typing))
    return uncompiled


def is_kept_kernel(function: Any) -> bool:
    """For whatever types: a kernel is meant to have one signature."""
    name = getattr(function, "_kernel_name", None)
    return name is not None and any(cache_folder().glob(f"{name}-*"))


def _plain(kind: Any) -> Any:
    """One kernel serves arrays that may be written to and arrays that may not."""
    return kind.copy(readonly=False) if isinstance(kind, types.Array) else types.unliteral(kind)


def _symbol(name: str, kinds: tuple[Any, ...]) -> str:
    return f"{name}.{hashlib.sha256(str(kinds).encode()).hexdigest()[:16]}"


@cache
def _dispatcher(name: str) -> Any:
    dispatcher = numba.njit(**KERNEL)(pkgutil.resolve_name(name).__wrapped__)
    keep_on_disk(dispatcher)
    return dispatcher


@cache
def _load(name: str, kinds: tuple[Any, ...]) -> Any:
    """Make its machine code known to the linker, and return the type of its result."""
    _dispatcher(name).compile(kinds)
    compiled = _dispatcher(name).overloads[kinds]
    address = compiled.library.get_pointer_to_function(compiled.fndesc.llvm_func_name)
    binding.add_symbol(_symbol(name, kinds), address)
    return compiled.signature.return_type
