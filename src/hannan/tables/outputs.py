"""Writing results: all of the files, or none."""

import os
import re
import shutil
import stat
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from secrets import token_hex
from typing import BinaryIO

import polars as pl

from hannan.errors import InputError
from hannan.tables.formats.files import READERS, STANDARD_INPUT
from hannan.tables.formats.writers import WRITERS
from hannan.tables.layouts.hub.config import HUB_FOLDERS, is_hub, model_folder

Content = pl.DataFrame | str | bytes | Callable[[Path], None]
_PIECE = re.compile(r"hannan-\d+\.parquet")


def check_outputs(tables: Sequence[Path], texts: Sequence[Path], source: Path) -> None:
    """Refuse, before any work is done, the paths that could not or should not be written."""
    for path in tables:
        check_table_name(path)
        if source.is_dir() and not is_hub(source) and source.resolve() in path.resolve().parents:
            raise InputError(f"cannot write {path}: it would become part of the input's folder")
    targets = set()
    for path in (*tables, *texts):
        with _writing(path):
            target = _target(path)
            if target.exists() and _is_input(target, source):
                raise InputError(f"cannot write {path}: it would overwrite the input")
        if target in targets:
            raise InputError(f"cannot write {path}: two outputs have this path")
        targets.add(target)
    for inner in (target for target in targets if targets & {*target.parents}):
        raise InputError(f"cannot write {inner}: its folder is another output, and is replaced")
    for path in texts:
        if path.is_dir():
            raise InputError(f"cannot write {path}: it is a folder")
        if any(name.suffix.lower() in READERS for name in (path, path.resolve())):
            raise InputError(
                f"cannot write {path}: names that end in {', '.join(READERS)} are for tables, "
                "and this output is not one"
            )


def write_outputs(outputs: Mapping[Path, Content]) -> None:
    """Write frames in the format of their extension, and strings as UTF-8.

    A function is given a path at which to make the file, or the folder of `piece_name`s.
    """
    drafts = []
    with ExitStack() as cleanup:
        for path, content in outputs.items():
            with _writing(path):
                target = _target(path)
                draft = _beside(target)
                cleanup.callback(_remove, draft)
                _fill(draft, content, path)
                if target.exists():
                    shutil.copymode(target, draft)
            drafts.append((draft, target))
        for draft, target in drafts:
            with _writing(target):
                _put_in_place(draft, target)


@contextmanager
def open_draft(draft: Path, path: Path) -> Iterator[BinaryIO]:
    """It has the permissions of the file that it will replace, before anything is in it."""
    with draft.open("xb") as file:
        if path.exists():
            shutil.copymode(path, draft)
        yield file
        _sync(file)


def check_table_name(path: Path) -> None:
    if not is_folder(path) or path.is_file() or path == STANDARD_INPUT:
        _writer(path)


def is_folder(path: Path) -> bool:
    """A table's name without an extension stands for a folder of Parquet files."""
    return not path.suffix


def piece_name(number: int) -> str:
    return f"hannan-{number:05}.parquet"


def remove_drafts(path: Path) -> None:
    """Delete what killed writers left of this file. Call it only while no other can be writing."""
    target = path.resolve()
    for draft in target.parent.glob(f"{_draft_prefix(target)}*.tmp"):
        _remove(draft)


def _is_input(file: Path, source: Path) -> bool:
    if source == STANDARD_INPUT:
        return os.path.samestat(file.stat(), os.fstat(0))
    if is_hub(source):
        folders = model_folder(source), *(source / name for name in HUB_FOLDERS)
        return any(file.is_relative_to(folder.resolve()) for folder in folders)
    return source.exists() and (file.samefile(source) or file in source.resolve().parents)


def _fill(draft: Path, content: Content, path: Path) -> None:
    if callable(content):
        content(draft)
        for made in draft.iterdir() if draft.is_dir() else [draft]:
            mode = made.stat().st_mode
            made.chmod(mode | stat.S_IWUSR)
            with made.open("r+b") as file:
                _sync(file)
            made.chmod(mode)
    elif isinstance(content, pl.DataFrame) and is_folder(path):
        draft.mkdir()
        with (draft / piece_name(0)).open("xb") as file:
            content.fill_nan(None).write_parquet(file)
            _sync(file)
    else:
        with open_draft(draft, path) as file:
            if isinstance(content, pl.DataFrame):
                _write_frame(content, path, file)
            else:
                file.write(content.encode() if isinstance(content, str) else content)


def _sync(file: BinaryIO) -> None:
    """Or a power cut could leave a name on no data. Windows syncs only a handle that can write."""
    file.flush()
    os.fsync(file.fileno())


def _put_in_place(draft: Path, target: Path) -> None:
    """A folder cannot be replaced in one step, so the old one is kept until the new is there."""
    old = target.rename(_beside(target)) if target.is_dir() else None
    try:
        draft.replace(target)
    except BaseException:
        if old:
            old.rename(target)
        raise
    if old:
        _remove(old)


def _remove(draft: Path) -> None:
    if draft.is_dir():
        shutil.rmtree(draft, ignore_errors=True)
    else:
        draft.unlink(missing_ok=True)


def _beside(target: Path) -> Path:
    return target.with_name(f"{_draft_prefix(target)}{token_hex(8)}.tmp")


def _draft_prefix(target: Path) -> str:
    return f".hannan-{zlib.crc32(os.fsencode(target.name)):08x}-"


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, UnicodeError, pl.exceptions.PolarsError) as problem:
        cause = getattr(problem, "strerror", None) or problem
        raise InputError(f"cannot write {path}: {cause}") from None


def _target(path: Path) -> Path:
    """The file to replace: a link is followed, so that it stays a link."""
    target = path.resolve()
    if path.is_dir():
        if not is_folder(path) or target == Path.cwd():
            raise InputError(f"cannot write {path}: it is a folder")
        for file in path.iterdir():
            if not (_PIECE.fullmatch(file.name) and file.is_file()):
                raise InputError(f"cannot write {path}: it is a folder that holds {file.name!r}")
    elif path.exists() and not path.is_file():
        raise InputError(f"cannot write {path}: it is not a regular file")
    if not target.parent.is_dir():
        raise InputError(f"cannot write {path}: there is no folder {path.parent}")
    return target


def _write_frame(frame: pl.DataFrame, path: Path, file: BinaryIO) -> None:
    write = _writer(path)
    try:
        write(frame.fill_nan(None), file)
    except InputError as problem:
        raise InputError(f"cannot write {path}: {problem}") from None


def _writer(path: Path) -> Callable[[pl.DataFrame, BinaryIO], None]:
    if path.suffix.lower() not in WRITERS:
        raise InputError(f"cannot write {path}: a table's name ends in {', '.join(WRITERS)}")
    return WRITERS[path.suffix.lower()]
