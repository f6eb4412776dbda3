"""Tiles and tables, as text that a terminal or a page lays out."""

from collections.abc import Sequence
from typing import NamedTuple

from hannan.report.words import relative, standing

TONES = {-1: "better", 0: "", 1: "worse"}  # by `standing`


class Tile(NamedTuple):
    label: str
    value: str
    note: str
    tone: str = ""


class Row(NamedTuple):
    name: str
    cells: Sequence[str]
    tone: str = ""  # of the last cell
    colour: str | None = None  # an expert's


class Grid(NamedTuple):
    headings: Sequence[str]
    rows: list[Row]


def versus(ours: float, theirs: float) -> tuple[str, str]:
    """How our loss compares with theirs: in words, and as a tone."""
    return relative(ours, theirs), TONES[standing(ours, theirs)]
