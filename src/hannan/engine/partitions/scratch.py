"""The folder in which a run keeps its partitions."""

import shutil
import tempfile
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from os import PathLike
from pathlib import Path
from typing import Any

import polars as pl
from filelock import BaseFileLock, FileLock

from hannan.errors import InputError

_PREFIX, _LOCK, _LOCKED = ".hannan-", ".lock", ".locked"


class Scratch:
    """A private folder, which is deleted with this object or when the program ends.

    Its lock shows that its run is alive. What a killed run leaves, the next one deletes.
    """

    def __init__(self, within: str | PathLike[str] | None) -> None:
        parent = Path(within or tempfile.gettempdir())
        with using(parent):
            for mark in parent.glob(f"{_PREFIX}*/{_LOCKED}"):
                with suppress(OSError):  # as when it is in use, or is another user's
                    _delete(mark.parent, _locked(mark.parent))
            self.path = Path(tempfile.mkdtemp(prefix=_PREFIX, dir=within)).resolve()
            self.remove = weakref.finalize(self, _delete, self.path, _locked(self.path))
            (self.path / _LOCKED).touch()

    def beside(self) -> Scratch:
        return Scratch(self.path.parent)

    def __reduce__(self) -> tuple[Any, ...]:
        return Scratch, (None,), {file.name: file.read_bytes() for file in self.path.glob("[!.]*")}

    def __setstate__(self, files: dict[str, bytes]) -> None:
        for name, content in files.items():
            (self.path / name).write_bytes(content)


def _locked(folder: Path) -> BaseFileLock:
    lock = FileLock(folder / _LOCK, thread_local=False, blocking=False)
    lock.acquire()
    return lock


def _delete(folder: Path, lock: BaseFileLock) -> None:
    """It is renamed first, so that work that is still running cannot add to it."""
    with suppress(OSError):
        lock.release()
        shutil.rmtree(folder.rename(f"{folder}-done"), ignore_errors=True)


@contextmanager
def using(folder: Path) -> Iterator[None]:
    if not folder.is_dir():
        raise InputError(
            f"there is no folder {folder}; --scratch must name one, which all workers can see"
        )
    try:
        yield
    except (OSError, pl.exceptions.ComputeError) as problem:
        cause = getattr(problem, "strerror", None) or problem
        raise InputError(f"cannot work in {folder}: {cause}; choose another --scratch") from None
