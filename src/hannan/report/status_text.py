"""A saved job in a few lines of text."""

import textwrap
from collections.abc import Iterable

from hannan.names import printable
from hannan.report import status as say
from hannan.report.tabulation import Grid
from hannan.state.status import Status

_WIDTH, _MOST_EXPERTS = 96, 30


def summarise_status(status: Status) -> str:
    blocks = [_lines(*say.the_job(status), *say.where_it_stands(status))]
    if grid := say.loss_grid(status):
        blocks.append([*_table(grid), *_lines(*say.about_losses(status))])
    if grid := say.expert_grid(status, _MOST_EXPERTS):
        blocks.append([*_table(grid), *_lines(*say.about_experts(status, _MOST_EXPERTS))])
    if grid := say.series_grid(status):
        blocks.append([*_lines(say.about_series(status)), *_table(grid)])
    return "\n\n".join(map("\n".join, [*blocks, _lines(say.guarantee(status))]))


def _table(grid: Grid) -> Iterable[str]:
    rows = [grid.headings, *([printable(row.name), *row.cells] for row in grid.rows)]
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    for name, *cells in rows:
        yield "  ".join([name.ljust(first), *map(str.rjust, cells, widths)]).rstrip()


def _lines(*texts: str) -> list[str]:
    wrapper = textwrap.TextWrapper(_WIDTH, subsequent_indent="  ", break_on_hyphens=False)
    return [line for text in texts for line in wrapper.wrap(printable(text))]
