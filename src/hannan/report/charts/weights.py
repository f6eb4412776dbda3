"""Who carried the forecast, and what was added to their weighted sum."""

import numpy as np

from hannan.report.charts.chart import Chart, Key
from hannan.report.charts.colours import BAND, MUTED, RUN
from hannan.report.charts.sheet import Sheet
from hannan.report.charts.ticks import clock_across
from hannan.report.standings import MINOR, Expert, together
from hannan.report.story import History, Story
from hannan.report.thinning import Bins, thin_band, thin_line

_BINS = 120


def weight_chart(story: Story, history: History, experts: list[Expert]) -> Chart:
    layers = sorted((each for each in experts if each.colour != MINOR), key=lambda e: e.columns)
    if minor := [each for each in experts if each.colour == MINOR]:
        layers.append(together(minor))
    bins = Bins(history.clock, history.steps, _BINS)
    means = 100 * bins.means(history.weights, history.weighed)
    shares = np.array([means[:, layer.columns].sum(axis=1) for layer in layers])
    above, below = np.maximum(shares, 0), np.minimum(shares, 0)

    def draw(sheet: Sheet) -> None:
        axes = sheet.panel(unit="%")
        for side in above, below:
            for layer, share, edge in zip(layers, side, side.cumsum(axis=0), strict=True):
                if np.nansum(share):
                    axes.fill_between(bins.x, edge - share, edge, fc=layer.colour, lw=0)
        axes.axhline(0, color="white", linewidth=0.7)
        axes.margins(y=0)
        clock_across(axes, history.clock, sheet.room)

    over = ["over the series"] * (story.overview.series > 1)
    over += [f"over up to {bins.size:,} rounds at a time"] * (bins.size > 1)
    caption = "Each expert's weight, stacked"
    caption += f", and averaged {' and '.join(over)}." if over else "."
    if np.nanmin(below.sum(axis=0)) < -1:  # any less cannot be seen
        caption += " Negative weights hang below zero."
    keys = [Key(layer.name, layer.colour) for layer in layers]
    return Chart(f"Weights {story.along}", caption, keys, draw, 2.8, 2.3)


def correction_chart(history: History) -> Chart | None:
    if history.offsets is None:
        return None
    clock, known = history.clock, history.weighed
    steps, offsets = history.steps[known], history.offsets[known]
    if (np.abs(offsets) <= 1e-9 * np.abs(history.forecasts[known])).all():
        return None
    counts = np.bincount(steps, minlength=len(clock))
    mean = np.bincount(steps, offsets, len(clock)) / np.where(counts, counts, np.nan)
    least, most = np.full((2, len(clock)), np.nan)
    np.fmin.at(least, steps, offsets)
    np.fmax.at(most, steps, offsets)
    several = bool(counts.max() > 1)

    def draw(sheet: Sheet) -> None:
        axes = sheet.panel()
        if several:
            axes.fill_between(*thin_band(clock.places, least, most, clock.spells), fc=BAND, lw=0)
        axes.axhline(0, color=MUTED, linewidth=0.5)
        axes.plot(*thin_line(clock.places, mean, clock.spells), color=RUN, linewidth=0.7)
        clock_across(axes, clock, sheet.room)

    caption = "What was added to the experts' weighted sum, in the outcome's units."
    if history.levels is not None:
        caption += " It includes the moves that put quantiles in order."
    keys = [Key("mean of a round's rows", RUN, "line"), Key("their range", BAND)] * several
    return Chart("Bias correction", caption, keys, draw, 1.7)
