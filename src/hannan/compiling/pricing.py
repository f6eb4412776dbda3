"""Rough prices, in seconds, of running an entry uncompiled and of compiling it."""

import inspect
from collections.abc import Iterator
from typing import Any

import numpy as np

from hannan.compiling.trees import leaves

SECONDS_TO_A_CELL = 1e-6  # for the interpreter to read one number and do a little with it

_SECONDS_TO_START = 0.3
_SECONDS_TO_A_LINE = 0.025


def cells(*trees: Any) -> int:
    """How many numbers these arrays and parts hold."""
    return sum(np.size(leaf) for leaf in leaves(trees))


def compiling_seconds(function: Any, arguments: tuple[Any, ...]) -> float:
    """It goes by the lines of the function, of all that it calls, and of its parts' methods."""
    kinds, reached, pending = set(_kinds(arguments)), set(), [function]
    while pending:
        if (caller := pending.pop()) not in reached:
            reached.add(caller)
            for name in caller.__code__.co_names:
                named = caller.__globals__.get(name)
                if isinstance(named, type) and issubclass(named, tuple):
                    kinds.add(named)
                callees = named, *(vars(kind).get(name) for kind in kinds)
                sources = (getattr(callee, "__wrapped__", None) for callee in callees)
                pending += filter(inspect.isfunction, sources)
    lines = sum(len({line for *_, line in each.__code__.co_lines()}) for each in reached)
    return _SECONDS_TO_START + _SECONDS_TO_A_LINE * lines


def _kinds(tree: Any) -> Iterator[type]:
    if isinstance(tree, tuple):
        yield type(tree)
        for branch in tree:
            yield from _kinds(branch)
