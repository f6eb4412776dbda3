"""The two ways to draw how often something came true."""

from collections.abc import Callable

import numpy as np

from hannan.arrays import Flags, Floats
from hannan.report.charts.chart import Key
from hannan.report.charts.colours import BAND, MUTED, RUN
from hannan.report.charts.sheet import Sheet
from hannan.report.charts.ticks import clock_across, values_across
from hannan.report.story import History
from hannan.report.thinning import Bins, thin_line

Draw = Callable[[Sheet], None]

_MOST_BINS, _LEAST_ROWS = 60, 30


def share_along(history: History, hits: Flags, aim: float | None) -> tuple[list[Key], Draw]:
    """The share of scored rows that are hits: in each bin of rounds, and so far."""
    clock, steps = history.clock, history.steps[history.scored]
    most = int(np.clip(len(steps) // _LEAST_ROWS, 1, _MOST_BINS))
    bins = Bins(clock, history.steps, most)
    lately = 100 * bins.means(hits[:, None], history.scored)[:, 0]
    rows = np.bincount(steps, minlength=len(clock)).cumsum()
    # The first few rows would swing the line from 0 to 100%.
    enough = np.where(rows >= np.clip(_LEAST_ROWS, len(steps) / 100, len(steps) / 4), rows, np.nan)
    so_far = 100 * np.bincount(steps, hits[history.scored], len(clock)).cumsum() / enough

    def draw(sheet: Sheet) -> None:
        axes = sheet.panel(unit="%")
        axes.plot(bins.x, lately, color=BAND, linewidth=1.2)
        axes.plot(*thin_line(clock.places, so_far, clock.spells), color=RUN, linewidth=1.3)
        if aim is not None:
            axes.axhline(100 * aim, color=MUTED, linewidth=0.8, linestyle="--")
        low, high = axes.get_ylim()
        axes.set_ylim(max(low, -1), min(high, 101))
        clock_across(axes, clock, sheet.room)

    recent = f"in stretches of up to {bins.size:,} rounds" if bins.size > 1 else "by round"
    keys = [Key("so far", RUN, "line"), Key(recent, BAND, "line")]
    return keys + ([] if aim is None else [Key("the aim", MUTED, "dashes")]), draw


def share_against(stated: Floats, found: Floats, label: str) -> tuple[list[Key], Draw]:
    """The share that came true against the share that was stated."""

    def draw(sheet: Sheet) -> None:
        axes = sheet.panel(unit="%")
        axes.plot([0, 100], [0, 100], color=MUTED, linewidth=0.8, linestyle="--")
        size = 4 if len(stated) < 40 else 0
        axes.plot(100 * stated, 100 * found, "o-", c=RUN, lw=1, markersize=size, clip_on=False)
        axes.set(xlim=(0, 100), ylim=(0, 100))
        values_across(axes, label, sheet.room, "%")

    return [Key("this run", RUN, "dot"), Key("perfect calibration", MUTED, "dashes")], draw
