"""Many copies of a part, held as one part whose every leaf has a leading axis."""

import operator
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic, overload

from hannan.compiling.linking import INLINED
from hannan.compiling.maths import prefetch_bytes


def leaves(tree: Any) -> Iterator[Any]:
    if isinstance(tree, tuple):
        for branch in tree:
            yield from leaves(branch)
    else:
        yield tree


def _map(function: Callable[..., Any], *trees: Any) -> Any:
    if isinstance(trees[0], tuple):
        branches = (_map(function, *same) for same in zip(*trees, strict=True))
        return tuple.__new__(type(trees[0]), branches)
    return function(*trees)


def stack[Part](parts: Sequence[Part], picks: Any = slice(None)) -> Part:
    """Parts of one type and size as one. `picks` indexes them, and may repeat them."""
    return _map(lambda *same: np.array(same)[picks], *parts)


def at[Part](stacked: Part, index: int) -> Part:
    """One part of a stack. It shares the stack's memory, so updating it updates the stack."""
    if not isinstance(stacked, tuple):
        return stacked[index]  # type: ignore[index]
    # Uncompiled runs spend much of their time here, so it does without `_map`.
    fields = [at(each, index) if isinstance(each, tuple) else each[index] for each in stacked]
    return tuple.__new__(type(stacked), fields)


def section[Part](stacked: Part, index: int) -> Part:
    """As `at`, but it is still a stack, of one part."""
    return _map(lambda leaf: leaf[index : index + 1], stacked)


def copied[Part](part: Part) -> Part:
    """A stack with its own memory. `deepcopy` takes ten times as long."""
    return _map(np.copy, part)


def prefetch_at(stacked: Any, index: int) -> None:
    """Start loading one part of a stack. The processor cannot foresee so many arrays by itself."""


def copy_into[Part](larger: Part, smaller: Part) -> None:
    """Carry a part's state over to a fresh one of the same type with longer axes."""
    for new, old in zip(leaves(larger), leaves(smaller), strict=True):
        if isinstance(new, np.ndarray):
            new[tuple(map(slice, old.shape))] = old


def _without_first_axis(kind: Any) -> Any:
    if isinstance(kind, types.BaseTuple):
        fields = [_without_first_axis(field) for field in kind]
        return types.BaseTuple.from_types(fields, getattr(kind, "instance_class", None))
    return kind.dtype if kind.ndim == 1 else kind.copy(ndim=kind.ndim - 1)


@intrinsic
def _take(typing, stacked, index):  # type: ignore[no-untyped-def]
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        def take(kind: Any, value: Any) -> Any:
            result = _without_first_axis(kind)
            if isinstance(kind, types.BaseTuple):
                fields = [take(f, builder.extract_value(value, i)) for i, f in enumerate(kind)]
                return context.make_tuple(builder, result, fields)
            getitem = context.get_function(operator.getitem, result(kind, types.uintp))
            return getitem(builder, (value, args[1]))

        return take(stacked, args[0])

    return _without_first_axis(stacked)(stacked, types.uintp), generate


@overload(at, jit_options=INLINED)
def _compiled_at(stacked, index):  # type: ignore[no-untyped-def]
    return lambda stacked, index: _take(stacked, index)


@intrinsic
def _prefetch_leaves(typing, stacked, index):  # type: ignore[no-untyped-def]
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        def visit(kind: Any, value: Any) -> None:
            if isinstance(kind, types.BaseTuple):
                for i, field in enumerate(kind):
                    visit(field, builder.extract_value(value, i))
            elif kind.ndim > 1:
                array = context.make_array(kind)(context, builder, value)
                size = builder.extract_value(array.strides, 0)
                start = builder.ptrtoint(array.data, size.type)
                prefetch_bytes(builder, builder.add(start, builder.mul(size, args[1])), size)

        visit(stacked, args[0])
        return context.get_dummy_value()

    return types.none(stacked, types.uintp), generate


@overload(prefetch_at, strict=False, jit_options=INLINED)
def _compiled_prefetch_at(stacked, index):  # type: ignore[no-untyped-def]
    return lambda stacked, index: _prefetch_leaves(stacked, index)
