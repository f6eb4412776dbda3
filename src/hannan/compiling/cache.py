"""Keep compiled functions on disk.

Numba's own cache sees edits to one file only, and its index can be corrupted by two processes.
This one is keyed on the source of the whole package and has one file per compiled version.
"""

import contextlib
import hashlib
import os
import pickle
import shutil
import sys
import tempfile
import time
import warnings
import zlib
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import Any

import numba
import numpy as np
import platformdirs

# The layers that hold no compiled code: editing them keeps the cache.
_INTERPRETED = {"api", "cli", "engine", "integrations", "monitor", "report", "state", "tables"}

# Other installs may share the root, so a folder is not dead just because it is not ours.
_SECONDS_UNUSED = 30 * 24 * 3600
_MOST_FOLDERS = 10
_DIGITS = 16

_is_usable = True


def keep_on_disk(dispatcher: Any) -> None:
    with _numbas_internals():
        dispatcher._cache.load_overload  # noqa: B018
        dispatcher._cache = _DiskCache(dispatcher.py_func)


def is_on_disk(dispatcher: Any, signature: Any) -> bool:
    with _numbas_internals():
        if _is_usable:
            file = dispatcher._cache._file(signature, dispatcher.targetctx.codegen())
            return os.access(file, os.R_OK)
    return False


@cache
def cache_folder() -> Path:
    package = Path(__file__).parent.parent
    digest = hashlib.sha256(f"{sys.version} {numba.__version__} {np.__version__}".encode())
    for source in sorted(package.rglob("*.py")):
        if source.relative_to(package).parts[0] not in _INTERPRETED:
            digest.update(source.read_bytes())
    root = os.environ.get("HANNAN_CACHE") or platformdirs.user_cache_dir("hannan")
    return Path(root, digest.hexdigest()[:_DIGITS])


@contextlib.contextmanager
def _numbas_internals() -> Iterator[None]:
    """They can change in any release, and then we do without the disk."""
    global _is_usable
    try:
        yield
    except Exception as problem:
        was_usable, _is_usable = _is_usable, False
        if was_usable:
            warnings.warn(
                f"hannan cannot keep compiled code on disk with Numba {numba.__version__} "
                f"({problem!r}), so each process compiles anew; upgrade hannan, or use Numba 0.68",
                stacklevel=1,
            )


def _is_ours(kind: Any) -> bool:
    """Users' own parts can change without our source changing, so they are never kept."""
    if not isinstance(kind, numba.types.BaseTuple):
        return not isinstance(kind, numba.types.Dispatcher)
    module = getattr(kind, "instance_class", _DiskCache).__module__
    return module.startswith("hannan.") and all(_is_ours(field) for field in kind)


class _DiskCache:
    """In the place of a dispatcher's `numba.core.caching.NullCache`."""

    cache_path = None

    def __init__(self, function: Callable[..., Any]) -> None:
        self._name = f"{function.__module__}.{function.__qualname__}"

    def _file(self, signature: Any, codegen: Any) -> Path:
        key = hashlib.sha256(f"{signature} {codegen.magic_tuple()}".encode())
        return cache_folder() / f"{self._name}-{key.hexdigest()[:_DIGITS]}"

    def load_overload(self, signature: Any, context: Any) -> Any:
        with _numbas_internals():
            from numba.core import compiler, runtime

            if _is_usable and (saved := _read(self._file(signature, context.codegen()))):
                runtime.rtsys.initialize(context)
                return compiler.CompileResult._rebuild(context, *pickle.loads(saved))
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        with _numbas_internals():
            from numba.core import serialize

            is_portable = not result.library.has_dynamic_globals and all(map(_is_ours, signature))
            if _is_usable and is_portable:
                _write(self._file(signature, result.codegen), serialize.dumps(result._reduce()))


def _read(file: Path) -> bytes | None:
    with contextlib.suppress(OSError):
        os.utime(file.parent)  # which spares it from pruning
    try:
        return zlib.decompress(file.read_bytes())  # whose checksum rejects a damaged file
    except OSError, zlib.error:
        return None


def _write(file: Path, content: bytes) -> None:
    with contextlib.suppress(OSError):  # with nowhere to write, each process compiles
        file.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        with tempfile.NamedTemporaryFile(prefix="hannan.", dir=file.parent, delete=False) as draft:
            draft.write(zlib.compress(content, 1))
        Path(draft.name).replace(file)
        _prune(file.parent.parent)


def _prune(root: Path) -> None:
    """The root may be any folder that the user named, so only what we wrote is deleted."""
    ours = [
        (folder.stat().st_mtime, folder)
        for folder in root.glob("[0-9a-f]" * _DIGITS)
        if {file.name.partition(".")[0] for file in folder.glob("*")} == {"hannan"}
    ]
    for rank, (used, folder) in enumerate(sorted(ours, reverse=True)):
        if rank >= _MOST_FOLDERS or time.time() - used > _SECONDS_UNUSED:
            shutil.rmtree(folder, ignore_errors=True)
