"""Make the methods of NamedTuples callable from compiled code."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Any

from numba import types
from numba.core.typing.templates import infer_getattr, make_overload_method_template
from numba.extending import overload

from hannan.compiling.linking import INLINED
from hannan.compiling.uncompiled import twin

_ARGUMENTS: dict[str, list[str]] = {}  # by the name of a method


def part[Class: type](cls: Class) -> Class:
    """Let compiled code call the methods of this NamedTuple."""
    for name, member in list(vars(cls).items()):
        if inspect.isfunction(member) and not name.startswith("_"):
            _register(name, member)
            setattr(cls, name, twin(member))
    return cls


def inline[Function: Callable[..., Any]](function: Function) -> Function:
    """Let parts call this plain function. It may not allocate."""
    uncompiled = twin(function)
    overload(uncompiled, strict=False, jit_options=INLINED)(lambda *_: function)
    return uncompiled


def _register(name: str, method: Callable[..., Any]) -> None:
    """Numba resolves a method by its name alone, so a name takes the same arguments everywhere."""
    arguments = list(inspect.signature(method).parameters)
    if name in _ARGUMENTS:
        if len(arguments) != len(_ARGUMENTS[name]):
            raise TypeError(f"{method.__qualname__} must take ({', '.join(_ARGUMENTS[name])})")
        return
    _ARGUMENTS[name] = arguments

    @wraps(method)
    def choose(self: Any, *_: Any) -> Any:
        return inspect.unwrap(getattr(self.instance_class, name))

    overload(choose, strict=False, jit_options=INLINED)(choose)
    template = make_overload_method_template(types.BaseNamedTuple, name, choose, inline="never")

    # Numba's overload_method would hide a field of this name in everyone else's named tuples.
    @infer_getattr
    class OnlyWhereDefined(template):  # type: ignore[misc, valid-type]
        def _resolve(self, kind: Any, attribute: str) -> Any:
            defined = inspect.isfunction(getattr(kind.instance_class, attribute, None))
            return super()._resolve(kind, attribute) if defined else None
