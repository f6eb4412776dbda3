"""Independent work on every core. Compiled code, NumPy and Polars all let go of the interpreter."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import chain, islice

import numba

from hannan.errors import InputError, require

_share: ContextVar[int | None] = ContextVar("threads", default=None)
_first_to_read: dict[str, int] = {}


def refuse_forked_tables() -> None:
    """Polars' threads do not survive a fork, and work that is given to them then never ends."""
    if _first_to_read.setdefault("process", os.getpid()) != os.getpid():
        raise InputError(
            "this process was forked from one that had already read a table, and would hang; "
            "start the workers with multiprocessing.get_context('spawn')"
        )


def thread_count() -> int:
    """How many threads the current piece of work may use."""
    asked = os.environ.get("HANNAN_THREADS") or str(numba.config.NUMBA_DEFAULT_NUM_THREADS)
    require(asked.isdecimal() and int(asked) > 0, "HANNAN_THREADS", asked, "1 or more")
    return _share.get() or int(asked)


@contextmanager
def threads_limited_to(threads: int) -> Iterator[None]:
    token = _share.set(threads)
    try:
        yield
    finally:
        _share.reset(token)


def side_by_side[Item, Result](
    work: Callable[[Item], Result], items: Iterable[Item], most: int | None = None
) -> Iterator[Result]:
    """As `map`, on threads. It draws few items ahead, and works on at `most` so many at once."""
    items, threads = iter(items), thread_count()
    first, workers = list(islice(items, 2)), min(threads, most or threads)
    if len(first) < 2 or workers == 1:
        yield from map(work, chain(first, items))
        return
    pool = ThreadPoolExecutor(workers, "hannan", _share.set, (threads // workers,))
    pending = deque[Future[Result]]()
    try:
        for item in chain(first, items):
            pending.append(pool.submit(work, item))
            if len(pending) > 2 * workers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    except KeyboardInterrupt:
        pool.shutdown(wait=False, cancel_futures=True)
        raise
    except BaseException:
        pool.shutdown(cancel_futures=True)
        raise
    pool.shutdown()
