"""Compressed files, and how far they may expand."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from io import BytesIO
from pathlib import Path
from typing import IO

from hannan.errors import InputError
from hannan.tables.table import listed

_MODULES = {".gz": "gzip", ".bz2": "bz2", ".xz": "lzma", ".zst": "compression.zstd"}
COMPRESSIONS = (*_MODULES, ".zip")

# Tables of forecasts shrink some 3 to 30 times, so the ratio stops only what is no such table.
ALWAYS_ALLOWED = 500 * 10**6
MOST_RATIO = 200
MOST_BYTES = 4 * 10**9
_CHUNK = 2**24


def expand(packed: bytes, path: Path) -> tuple[bytes, str]:
    """The content and the name of the file inside."""
    content = BytesIO()
    with unpacking(path.name):
        stream, name = _open(packed, path)
        with stream:
            while content.write(stream.read(_CHUNK)):
                refuse_expansion(content.tell(), len(packed), path.name)
    return content.getvalue(), name


def refuse_expansion(size: int, packed_size: int, source: str) -> None:
    limit = min(max(ALWAYS_ALLOWED, MOST_RATIO * packed_size), MOST_BYTES)
    if size > limit:
        raise InputError(
            f"{source} expands past {limit / 1e6:,.0f} MB, the limit for a compressed file of its "
            "size; if the table is really that large, save it as plain CSV or Parquet"
        )


@contextmanager
def unpacking(source: str) -> Iterator[None]:
    """Blame the file for a failure to unpack it. Each library has its own exceptions for that."""
    try:
        yield
    except InputError, ImportError, MemoryError:
        raise
    except Exception as problem:
        raise InputError(
            f"cannot read {source}: it is damaged, locked, or not what its name says ({problem})"
        ) from None


def _open(packed: bytes, path: Path) -> tuple[IO[bytes], str]:
    if module := _MODULES.get(path.suffix.lower()):
        return import_module(module).open(BytesIO(packed)), path.stem
    from zipfile import ZipFile

    archive = ZipFile(BytesIO(packed))
    # macOS adds hidden files of its own to an archive.
    names = [n for n in archive.namelist() if n[-1] != "/" and not Path(n).name.startswith(".")]
    if len(names) != 1:
        raise InputError(f"{path.name} must hold one file, but holds {listed(names) or 'none'}")
    return archive.open(names[0]), names[0]
