"""Run the source of compiled code in the interpreter, with the arithmetic of compiled code.

Python's floats raise where compiled code gives infinity or NaN: on 1 / 0.0, log(0.0) or 1e200**2.
NumPy's do not. So the interpreter runs a twin of each function, in which every float is NumPy's:
its literals, the constants that it names, and what `math` returns.
"""

import builtins
import math
from collections.abc import Callable
from functools import update_wrapper
from types import CodeType, FunctionType, SimpleNamespace
from typing import Any

import numpy as np

_PARTIAL = "sqrt exp expm1 log log1p log2 log10 pow hypot copysign fabs sin cos tan tanh"
_MATH = SimpleNamespace(
    **{name: np.float64(each) if type(each) is float else each for name, each in vars(math).items()}
    | {name: getattr(np, name) for name in _PARTIAL.split()}
)


def twin(function: Any) -> Any:
    """The function for the interpreter. Its `__wrapped__` is the one for Numba."""
    code, names = _with_numpy_floats(function.__code__), _Globals(function.__globals__)
    return update_wrapper(
        FunctionType(code, names, None, function.__defaults__, function.__closure__), function
    )


def interpret(function: Callable[..., Any], *arguments: Any) -> Any:
    """Call a twin from ordinary Python."""
    with np.errstate(all="ignore"):
        return _with_python_numbers(function(*_with_numpy_floats(arguments)))


class _Globals(dict[str, Any]):
    """A module's names as a twin sees them. As in Numba, each is fixed when it is first needed."""

    def __init__(self, module: dict[str, Any]) -> None:
        super().__init__(__name__=module["__name__"], __builtins__=builtins)
        self._module = module

    def __missing__(self, name: str) -> Any:
        value = self._module[name] if name in self._module else vars(builtins)[name]
        self[name] = _MATH if value is math else _with_numpy_floats(getattr(value, "twin", value))
        return self[name]


def _with_numpy_floats(value: Any) -> Any:
    if type(value) is float:
        return np.float64(value)
    if isinstance(value, tuple):
        return tuple.__new__(type(value), map(_with_numpy_floats, value))
    if isinstance(value, CodeType):
        return value.replace(co_consts=_with_numpy_floats(value.co_consts))
    return value


def _with_python_numbers(value: Any) -> Any:
    if isinstance(value, tuple):
        return tuple.__new__(type(value), map(_with_python_numbers, value))
    return value.item() if isinstance(value, np.generic) else value
