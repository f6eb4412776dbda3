"""Sentences and tables as lines for a terminal."""

import textwrap
from collections.abc import Iterable

from hannan.names import printable
from hannan.report.layout import Grid

_WIDTH = 96


def aligned(grid: Grid) -> Iterable[str]:
    rows = [grid.headings, *([printable(row.name), *row.cells] for row in grid.rows)]
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    for name, *cells in rows:
        yield "  ".join([name.ljust(first), *map(str.rjust, cells, widths, strict=True)]).rstrip()


def wrapped(*texts: str) -> list[str]:
    wrapper = textwrap.TextWrapper(_WIDTH, subsequent_indent="  ", break_on_hyphens=False)
    return [line for text in texts for line in wrapper.wrap(printable(text))]
