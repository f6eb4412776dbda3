"""The running regret against each comparator, and the bound on one of them."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from hannan.arrays import Floats
from hannan.regret.running import running_regret
from hannan.report.charts.chart import Chart, Key
from hannan.report.charts.colours import MUTED, RUN
from hannan.report.charts.sheet import Sheet, Span
from hannan.report.charts.ticks import clock_across
from hannan.report.story import History, Story
from hannan.report.thinning import thin_line
from hannan.report.words import capitalised, figure, rival_name

_AHEAD, _BEHIND = "#c4e3d9", "#f5d3ca"
_COLUMNS = 150  # that a panel has room for


def regret_chart(story: Story, history: History) -> Chart:
    audit, clock = story.audit, history.clock
    regrets = running_regret(history.paid, history.steps[history.paid.rows])
    lines = {
        name: thin_line(clock.places[: len(y)], y, None, _COLUMNS)
        for name, y in regrets.items()
        if name in story.comparators
    }
    # The bound is often so far off that it would flatten the line, so it has a panel of its own.
    panels: list[tuple[str, float | None]] = [(name, None) for name in lines]
    if has_bound := bool(audit.guarantee.informative and not audit.lifetime):
        panels.append((audit.comparator, audit.bound))

    def draw(sheet: Sheet) -> None:
        cells = _cells(len(panels), sheet.narrow)
        for (name, bound), (across, (top, bottom)) in zip(panels, cells, strict=True):
            title = capitalised(rival_name(name, audit)) if bound is None else "The guarantee"
            down = top / sheet.height, bottom / sheet.height
            axes = sheet.panel(title, "", across, down, foot=0.32)
            _draw(axes, *lines[name], bound)
            clock_across(axes, clock, round(sheet.room * (across[1] - across[0])), labelled=False)

    loss = f"{story.overview.loss_name} loss" if story.overview.loss_name else "loss"
    caption = (
        f"This run's total {loss} so far, minus the comparator's, {story.along}. Each comparator "
        "keeps the choice that is best for the whole run, and each panel has its own scale."
    )
    keys = [Key("this run is ahead", _AHEAD), Key("this run is behind", _BEHIND)]
    if has_bound:
        rival = rival_name(audit.comparator, audit)
        limit = figure(audit.bound or 0)
        caption += f" The guarantee bounds the final regret against the {rival} by {limit}."
    for name in (name for name in story.comparators if name not in lines):
        caption += f" The {rival_name(name, audit)} is known only in total, so it has no panel."
    heights = (_cells(len(panels), narrow)[-1][1][1] for narrow in (False, True))
    return Chart("Running regret", caption, keys, draw, *heights)


def _cells(count: int, narrow: bool) -> list[tuple[Span, Span]]:
    """Where each panel goes: across as a share, and down in inches.

    The first two are those that the answer is about, and are larger.
    """
    cells: list[tuple[Span, Span]] = []
    large = (1, 1.65) if narrow else (min(count, 2), 2.1)  # columns, and their height
    small, top = (2 if narrow else 3, 1.45), 0.0
    while len(cells) < count:
        columns, height = large if len(cells) < 2 else small
        cells += [((k / columns, (k + 1) / columns), (top, top + height)) for k in range(columns)]
        top += height
    return cells[:count]


def _draw(axes: Axes, x: Floats, regret: Floats, bound: float | None) -> None:
    for side, colour in (np.minimum, _AHEAD), (np.maximum, _BEHIND):
        if side(regret, 0).any():
            axes.fill_between(x, side(regret, 0), color=colour, linewidth=0)
    axes.axhline(0, color=MUTED, linewidth=0.5)
    axes.plot(x, regret, color=RUN, linewidth=0.9)
    axes.locator_params(axis="y", nbins=4)
    if bound is None:
        return
    axes.plot(x[-1], bound, "v", color=RUN, markersize=5, clip_on=False)
    place: Any = {"xytext": (-6, 0), "textcoords": "offset points", "ha": "right", "va": "center"}
    axes.annotate("bound", (x[-1], bound), size=8.5, color=RUN, **place)
    axes.margins(y=0.15)
