"""A row's context as numbers: its id, its calendar, and then the columns that were asked for."""

import math
import unicodedata
import zlib
from typing import NamedTuple

from hannan.arrays import LARGEST, Floats

# How many categories are kept apart. Those that come later teach nothing about themselves.
_IDS, _CATEGORIES = 64, 32
_CALENDAR = 7, 12, 6  # weekdays, months, and parts of the day

_CODE_UNIT = 2.0 ** math.ceil(math.log2(LARGEST))


class Context(NamedTuple):
    values: Floats  # (rows, columns): numbers and the codes of categories; NaN for missing
    rooms: tuple[int, ...]  # for each column's categories


def rooms_for(is_timed: bool, has_ids: bool, asked: int) -> tuple[int, ...]:
    """The room for categories in each column."""
    if not (is_timed or asked):
        return ()
    return _IDS * has_ids, *(room * is_timed for room in _CALENDAR), *[_CATEGORIES] * asked


def category(name: str) -> float:
    """A code that no number can be taken for, and that is the same in every run."""
    plain = unicodedata.normalize("NFKC", name).strip().casefold()
    return (1 + zlib.crc32(plain.encode(errors="replace"))) * _CODE_UNIT
