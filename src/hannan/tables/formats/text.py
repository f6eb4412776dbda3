"""The encodings that a text file may have."""

from codecs import BOM_UTF8
from math import inf

from hannan.errors import InputError

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]


def as_utf8(raw: bytes, source: str) -> bytes:
    if b"\0" not in raw and (raw.isascii() or _is_utf8(raw)):  # UTF-16 is full of zeros
        return raw.removeprefix(BOM_UTF8)
    from charset_normalizer import from_bytes

    # A sample of one byte: ranking by likeness to prose garbles short tables of valid UTF-8.
    text = from_bytes(
        raw,
        steps=1,
        chunk_size=1,
        threshold=inf,
        cp_isolation=_ENCODINGS,
        preemptive_behaviour=False,
    ).best()
    if text is None:
        raise InputError(f"{source} is not text in UTF-8, UTF-16 or Windows-1252")
    return raw if text.encoding == "utf_8" and not text.bom else str(text).encode()


def _is_utf8(raw: bytes) -> bool:
    try:
        raw.decode()
    except UnicodeDecodeError:
        return False
    return True
