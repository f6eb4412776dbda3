"""The state file: a zip of one JSON header, arrays and tables. It holds no pickle and no code."""

import json
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np
import polars as pl
from numpy.lib.format import read_array

from hannan.errors import InputError

FORMAT, VERSION = "hannan state", 2
_HEADER, _NESTED = "header.json", ".state"
_KINDS = {
    "table": "--state",
    "combiner": "Combiner.save",
    "regressor": "Regressor.save",
    "classifier": "Classifier.save",
}

Header = dict[str, Any]
Entries = dict[str, Any]  # arrays, Polars frames and nested archives, by name


class Stored(NamedTuple):
    """An archive that is read when it is needed: a file, or a member of one."""

    path: Path
    member: str | None = None

    def read(self) -> bytes:
        if self.member is None:
            return self.path.read_bytes()
        with zipfile.ZipFile(self.path) as archive:
            return archive.read(self.member)


def pack(kind: str, header: Mapping[str, Any], entries: Entries) -> bytes:
    """The same content always gives the same bytes."""
    file = BytesIO()
    pack_into(file, kind, header, entries)
    return file.getvalue()


def pack_into(file: BinaryIO, kind: str, header: Mapping[str, Any], entries: Entries) -> None:
    with zipfile.ZipFile(file, "w") as archive:
        header = {"format": FORMAT, "version": VERSION, "kind": kind, **header}
        archive.writestr(zipfile.ZipInfo(_HEADER), json.dumps(header, indent=1))
        for name, value in entries.items():
            if isinstance(value, Stored | bytes):
                content = value if isinstance(value, bytes) else value.read()
                archive.writestr(zipfile.ZipInfo(name + _NESTED), content)
            elif isinstance(value, pl.DataFrame):
                value.write_parquet(table := BytesIO())
                archive.writestr(zipfile.ZipInfo(name + ".parquet"), table.getvalue())
            else:
                with archive.open(zipfile.ZipInfo(name + ".npy"), "w", force_zip64=True) as member:
                    np.save(member, value, allow_pickle=False)


def read_header(path: Path, kind: str) -> tuple[Header, dict[str, Stored]]:
    """A file's header, and the archives nested in it."""
    with reading(path), _opened(path) as file, zipfile.ZipFile(file) as archive:
        header = _header(archive, path)
        if header["kind"] != kind:
            raise InputError(f"{path} was saved by {_KINDS[header['kind']]}, not by {_KINDS[kind]}")
        nested = (name for name in archive.namelist() if name.endswith(_NESTED))
        return header, {name.removesuffix(_NESTED): Stored(path.resolve(), name) for name in nested}


def unpack(stored: Stored | bytes, path: Path) -> tuple[Header, Entries]:
    """An archive that has none nested in it. Errors name the file as `path`."""
    entries = {}
    with reading(path):
        archive = zipfile.ZipFile(BytesIO(stored if isinstance(stored, bytes) else stored.read()))
        header = _header(archive, path)
        for name in {*archive.namelist()} - {_HEADER}:
            stem, _, suffix = name.rpartition(".")
            with archive.open(name) as member:  # reading to its end verifies its checksum
                is_table = suffix == "parquet"
                entries[stem] = pl.read_parquet(member.read()) if is_table else read_array(member)
    return header, dict(sorted(entries.items()))


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Whatever goes wrong in making sense of the file is the file's fault."""
    try:
        yield
    except InputError, MemoryError:
        raise
    except Exception as problem:
        raise InputError(
            f"{path} is damaged, or is not a hannan state ({problem}); it was left as it is"
        ) from None


def within(entries: Entries, folder: str) -> Entries:
    prefix = f"{folder}/"
    return {name[len(prefix) :]: entries[name] for name in entries if name.startswith(prefix)}


def under(folder: str, entries: Entries) -> Entries:
    return {f"{folder}/{name}": value for name, value in entries.items()}


def fitting(saved: Entries, fresh: Entries) -> Entries:
    """Compiled code checks no bounds, so saved arrays must be just like a fresh model's."""
    for name, array in fresh.items():
        if (saved[name].shape[1:], saved[name].dtype) != (array.shape[1:], array.dtype):
            raise ValueError("its arrays do not fit its settings")
    return {name: saved[name] for name in fresh}


def _opened(path: Path) -> BinaryIO:
    try:
        return path.open("rb")
    except OSError as problem:
        raise InputError(f"cannot read {path}: {problem.strerror}") from None


def _header(archive: zipfile.ZipFile, path: Path) -> Header:
    if any(entry.compress_type != zipfile.ZIP_STORED for entry in archive.infolist()):
        raise ValueError("it is compressed")
    if archive.getinfo(_HEADER).header_offset:  # so this is an archive nested in what is left
        raise ValueError("its end is missing")
    header: Header = json.loads(archive.read(_HEADER))
    if header["format"] != FORMAT:
        raise ValueError("it has another format")
    if header["version"] > VERSION:
        raise InputError(
            f"{path} has format version {header['version']}, and this hannan reads up to "
            f"{VERSION}; upgrade hannan"
        )
    return header
