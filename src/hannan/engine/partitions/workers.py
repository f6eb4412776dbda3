"""Where tasks run: on this machine's threads, or with Dask."""

import logging
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from typing import Any

from hannan.errors import InputError
from hannan.threads import side_by_side, threads_limited_to

_TASKS_AT_ONCE = 4  # each holds a part in memory; further cores work within the parts
_SECONDS_TO_CONNECT = 10


@dataclass(frozen=True)
class Threads:
    def map(self, task: Callable[[Any], Any], items: Sequence[Any]) -> Iterator[Any]:
        return side_by_side(task, items, _TASKS_AT_ONCE)


@dataclass(frozen=True)
class Dask:
    """An item may be a delayed partition. Without a scheduler, Dask's current one is used."""

    scheduler: Any

    def __post_init__(self) -> None:
        if not all(map(find_spec, ["dask", "distributed"] if self.scheduler else [])):
            raise InputError("--scheduler needs Dask: pip install 'hannan[dask]'")

    def map(self, task: Callable[[Any], Any], items: Sequence[Any]) -> Iterator[Any]:
        import dask

        each = partial(_on_worker, task, len(items) == 1)
        delayed = dask.delayed(each, name="hannan", traverse=False)
        calls = [delayed(item, pure=False) for item in items]
        for result in self._on_cluster(calls) if self.scheduler else dask.compute(*calls):
            if isinstance(result, InputError):
                raise result
            yield result

    def _on_cluster(self, calls: list[Any]) -> Iterator[Any]:
        from distributed import KilledWorker
        from distributed.comm import CommClosedError

        with self._connect() as client:
            if not client.nthreads():
                logging.getLogger("hannan").warning("Waiting for the cluster to have a worker.")
            futures = client.compute(calls)
            try:
                for future in futures:
                    yield future.result()
                    future.release()
            except KilledWorker:
                raise InputError(
                    "one part ended every worker that tried it; if they ran out of memory, "
                    "ask for more --parts"
                ) from None
            except CancelledError, CommClosedError:
                raise InputError("the scheduler was lost, or cancelled the work") from None
            finally:
                for future in futures:
                    future.release()

    def _connect(self) -> Any:
        from distributed import Client

        if isinstance(self.scheduler, Client):
            return nullcontext(self.scheduler)
        try:
            return Client(self.scheduler, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
        except (OSError, ValueError) as problem:
            raise InputError(f"cannot reach a scheduler at {self.scheduler}: {problem}") from None


Workers = Threads | Dask


def _on_worker(task: Callable[[Any], Any], is_alone: bool, item: Any) -> Any:
    """Dask fills the cores, given enough tasks. Bad input is a result, and not a failure to log."""
    try:
        with nullcontext() if is_alone else threads_limited_to(1):
            return task(item)
    except InputError as problem:
        return problem
