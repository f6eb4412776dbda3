"""Functions for Python to call, which run uncompiled until compiling them pays."""

import inspect
import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, partial, update_wrapper
from typing import Any

import numba

from hannan.compiling.cache import is_on_disk, keep_on_disk
from hannan.compiling.linking import ARITHMETIC, INNER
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
        self._accounts: dict[Any, _Account] = {}

    def __call__(self, *arguments: Any) -> Any:
        if _asked == PYTHON or numba.config.DISABLE_JIT:
            return interpret(self.twin, *arguments)
        return self._dispatcher(*arguments)

    def bound_to(self, like: tuple[Any, ...]) -> Callable[..., Any]:
        if _tier() == PYTHON:
            return partial(interpret, self.twin)
        signature = _types_of(like)
        account = self._account(signature, like)
        if _tier() == COMPILED or account.credit <= 0:
            return self._compiled(signature)

        def until_it_pays(*arguments: Any) -> Any:
            if account.credit > 0:
                return self._on_account(account, *arguments)
            # The caller holds `bound`. Given another target, it costs no Python frame any more.
            bound.__setstate__((self._compiled(signature), (), None, None))  # type: ignore[attr-defined]
            return bound(*arguments)

        bound = partial(until_it_pays)
        return bound

    @cached_property
    def _dispatcher(self) -> Any:
        dispatcher = numba.njit(nogil=True, no_cfunc_wrapper=True, **self._options)(self._source)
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
        started, signature = time.thread_time(), _types_of(arguments)
        account = self._account(signature, arguments)
        if _tier() == COMPILED or self._seconds_for(arguments) >= account.credit:
            return self._compiled(signature)
        account.credit -= time.thread_time() - started
        return partial(self._on_account, account)

    def _account(self, signature: Any, arguments: tuple[Any, ...]) -> _Account:
        if signature not in self._accounts:
            is_free = is_on_disk(self._dispatcher, signature)
            price = 0.0 if is_free else compiling_seconds(self._source, arguments)
            self._accounts[signature] = _Account(_SHARE_TO_REPAY * price)
        return self._accounts[signature]

    def _seconds_for(self, arguments: tuple[Any, ...]) -> float:
        if self._work is None:
            return SECONDS_TO_A_CELL * cells(arguments)
        named = dict(zip(self._source.__code__.co_varnames, arguments, strict=False))
        wanted = inspect.signature(self._work).parameters
        return SECONDS_TO_A_CELL * self._work(*(named[name] for name in wanted))

    def _on_account(self, account: _Account, *arguments: Any) -> Any:
        started = time.thread_time()
        result = interpret(self.twin, *arguments)
        account.credit -= time.thread_time() - started
        return result

    def _compiled(self, signature: Any) -> Callable[..., Any]:
        dispatcher, self._accounts[signature].credit = self._dispatcher, 0.0
        if signature not in dispatcher.overloads and not is_on_disk(dispatcher, signature):
            for listener in on_compile:
                listener()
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


def _types_of(arguments: tuple[Any, ...]) -> tuple[Any, ...]:
    return tuple(map(numba.typeof, arguments))
