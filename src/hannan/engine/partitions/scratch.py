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

from hannan.errors import InputError


class Scratch:
    """A private folder, which is deleted with this object or when the program ends."""

    def __init__(self, within: str | PathLike[str] | None) -> None:
        with using(Path(within or tempfile.gettempdir())):
            self.path = Path(tempfile.mkdtemp(prefix=".hannan-", dir=within)).resolve()
        self.remove = weakref.finalize(self, _delete, self.path)

    def beside(self) -> "Scratch":
        return Scratch(self.path.parent)

    def __reduce__(self) -> tuple[Any, ...]:
        return Scratch, (None,), {file.name: file.read_bytes() for file in self.path.iterdir()}

    def __setstate__(self, files: dict[str, bytes]) -> None:
        for name, content in files.items():
            (self.path / name).write_bytes(content)


def _delete(folder: Path) -> None:
    """It is renamed first, so that a task that is still running cannot add to it."""
    with suppress(OSError):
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
