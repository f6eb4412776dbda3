"""Rough prices, in seconds, of running an entry uncompiled and of compiling it."""

from collections.abc import Iterator
from types import FunctionType
from typing import Any

import numpy as np

from hannan.compiling.kernels import is_kept_kernel
from hannan.compiling.trees import leaves

SECONDS_TO_A_CELL = 5e-7  # for the interpreter to read one number and do a little with it

_SECONDS_TO_START = 0.25
_SECONDS_TO_A_LINE = 0.012


def cells(*trees: Any) -> int:
    """How many numbers these arrays and parts hold, less those that a part leaves to NumPy."""
    bulk = (part._in_bulk() for part in _parts(trees) if hasattr(part, "_in_bulk"))
    return sum(map(np.size, leaves(trees))) - sum(map(np.size, leaves(tuple(bulk))))


def compiling_seconds(function: Any, arguments: tuple[Any, ...]) -> float:
    """It goes by the lines of the function, of all that it calls, and of its parts' methods.

    A kernel that is on disk is free.
    """
    kinds, found = set(map(type, _parts(arguments))), {function}
    reached: set[Any] = set()
    while found - reached:
        reached |= found
        names = {(name, each) for each in reached for name in each.__code__.co_names}
        named = [each.__globals__.get(name) for name, each in names]
        kinds |= {each for each in named if isinstance(each, type) and issubclass(each, tuple)}
        named += [vars(kind).get(name) for name in dict(names) for kind in kinds]
        wanted = (each for each in named if callable(each) and not is_kept_kernel(each))
        sources = (getattr(each, "__wrapped__", None) for each in wanted)
        found = {source for source in sources if isinstance(source, FunctionType)}
    lines = sum(len({line for *_, line in each.__code__.co_lines()}) for each in reached)
    return _SECONDS_TO_START + _SECONDS_TO_A_LINE * lines


def _parts(tree: Any) -> Iterator[Any]:
    if isinstance(tree, tuple):
        yield tree
        for branch in tree:
            yield from _parts(branch)
