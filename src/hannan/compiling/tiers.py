"""Functions for Python to call, which run uncompiled until compiling them pays."""

import inspect
import os
import time
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, partial, update_wrapper
from typing import Any

import numba
import numpy as np

from hannan.compiling.cache import is_on_disk, keep_on_disk
from hannan.compiling.linking import ARITHMETIC, INNER, OUTER
from hannan.compiling.pricing import SECONDS_TO_A_CELL, cells, compiling_seconds
from hannan.compiling.uncompiled import interpret, twin
from hannan.errors import require

TIERS = AUTO, PYTHON, COMPILED = "auto", "python", "compiled"

# Called before each compilation, so that an interface can explain the wait.
on_compile: list[Callable[[], None]] = []

# Compiled code serves later runs too, so it is worth its price before this run has repaid it.
_SHARE_TO_REPAY = 0.5

_asked = os.environ.get("HANNAN_TIER") or AUTO


@contextmanager
def tier(name: str) -> Iterator[None]:
    """As `HANNAN_TIER`, for every thread. A live object keeps the tier that it was made under."""
    global _asked
    before, _asked = _asked, name
    try:
        yield
    finally:
        _asked = before


def _tier() -> str:
    require(_asked in TIERS, "HANNAN_TIER", _asked, "auto, python or compiled")
    return PYTHON if numba.config.DISABLE_JIT else _asked


@dataclass
class _Account:
    """Of one entry with one set of types."""

    credit: float  # the seconds that it may yet run uncompiled


class Entry:
    """A function with both tiers. Compiled code may call it too."""

    def __init__(self, function: Any, allocates: bool, work: Callable[..., float] | None) -> None:
        update_wrapper(self, function)
        self._source, self.twin, self._work = function, twin(function), work
        self._options = {"_nrt": allocates, **ARITHMETIC}
        self._accounts: dict[Hashable, _Account] = {}

    def __call__(self, *arguments: Any) -> Any:
        if _asked == PYTHON or numba.config.DISABLE_JIT:
            return interpret(self.twin, *arguments)
        return self._dispatcher(*arguments)

    def pays(self, *arguments: Any) -> bool:
        """Whether a call with these arguments should be compiled."""
        if _tier() != AUTO:
            return _tier() == COMPILED
        credit = self._account(arguments).credit
        return credit <= 0 or self._seconds_for(arguments) >= credit

    def uncompiled(self, *arguments: Any) -> Any:
        """Call it so, whatever the tier. The time counts towards compiling."""
        started = time.thread_time()
        result = interpret(self.twin, *arguments)
        if _tier() == AUTO:
            self._account(arguments).credit -= time.thread_time() - started
        return result

    def compiled(self, *arguments: Any) -> Any:
        """Call it so, whatever the tier, unless Numba is switched off."""
        if numba.config.DISABLE_JIT:
            return self.uncompiled(*arguments)
        self._close_account(arguments)
        return self._dispatcher(*arguments)

    def bound_to(self, like: tuple[Any, ...]) -> Callable[..., Any]:
        if _tier() == PYTHON:
            return partial(interpret, self.twin)
        if _tier() == COMPILED or (account := self._account(like)).credit <= 0:
            return self._compile(like)

        def until_it_pays(*arguments: Any) -> Any:
            if account.credit > 0:
                started = time.thread_time()
                result = interpret(self.twin, *arguments)
                account.credit -= time.thread_time() - started
                return result
            # The caller holds `bound`. Given another target, it costs no Python frame any more.
            bound.__setstate__((self._compile(like), (), None, None))  # type: ignore[attr-defined]
            return bound(*arguments)

        bound = partial(until_it_pays)
        return bound

    @cached_property
    def _dispatcher(self) -> Any:
        dispatcher = numba.njit(**self._options, **OUTER)(self._source)
        keep_on_disk(dispatcher)
        # Numba asks this for something to call whenever it has no code for the arguments' types.
        dispatcher._compile_for_args = self._choose
        return dispatcher

    @cached_property
    def _inner(self) -> Any:
        return numba.njit(**self._options, **INNER)(self._source)

    @property
    def _numba_type_(self) -> Any:
        """What compiled code sees when it names this entry."""
        return numba.typeof(self._inner)

    def _choose(self, *arguments: Any) -> Callable[..., Any]:
        if _tier() == AUTO and not self.pays(*arguments):
            return self.uncompiled
        return self._compile(arguments)

    def _account(self, arguments: tuple[Any, ...]) -> _Account:
        if (shape := _shape_of(arguments)) not in self._accounts:
            is_free = is_on_disk(self._dispatcher, _signature(arguments))
            price = 0.0 if is_free else compiling_seconds(self._source, arguments)
            self._accounts[shape] = _Account(_SHARE_TO_REPAY * price)
        return self._accounts[shape]

    def _close_account(self, arguments: tuple[Any, ...]) -> None:
        self._accounts.setdefault(_shape_of(arguments), _Account(0.0)).credit = 0.0

    def _seconds_for(self, arguments: tuple[Any, ...]) -> float:
        if self._work is None:
            return SECONDS_TO_A_CELL * cells(arguments)
        named = dict(zip(self._source.__code__.co_varnames, arguments, strict=False))
        wanted = inspect.signature(self._work).parameters
        return SECONDS_TO_A_CELL * self._work(*(named[name] for name in wanted))

    def _compile(self, arguments: tuple[Any, ...]) -> Callable[..., Any]:
        dispatcher, signature = self._dispatcher, _signature(arguments)
        if signature not in dispatcher.overloads and not is_on_disk(dispatcher, signature):
            for listener in on_compile:
                listener()
        self._close_account(arguments)
        return dispatcher.compile(signature)


def entry(function: Any = None, *, work: Callable[..., float] | None = None) -> Any:
    """Mark a function over parts for Python to call. It may not allocate.

    `work` takes some of its arguments, by name, and says about how many numbers a call will visit.
    Without it, that is as many as the arguments hold.
    """
    return Entry(function, False, work) if function else partial(entry, work=work)


def routine(function: Any = None, *, work: Callable[..., float] | None = None) -> Any:
    """As `entry`, but it may allocate, and pays for reference counting."""
    return Entry(function, True, work) if function else partial(routine, work=work)


def unchecked(function: Entry, *like: Any) -> Callable[..., Any]:
    """An entry without its type dispatch. Any argument not typed as in `like` corrupts memory."""
    return function.bound_to(like)


def _signature(arguments: tuple[Any, ...]) -> tuple[Any, ...]:
    return tuple(map(numba.typeof, arguments))


def _shape_of(value: Any) -> Any:
    """It tells types apart as Numba's signature does, in a small part of the time."""
    if isinstance(value, np.ndarray):
        return value.dtype, value.ndim, value.flags.c_contiguous, value.flags.writeable
    return (type(value), *map(_shape_of, value)) if isinstance(value, tuple) else type(value)
