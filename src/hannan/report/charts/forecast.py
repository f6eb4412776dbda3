"""The forecast against the outcome, with its interval or its fan of quantiles."""

from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, to_hex

from hannan.arrays import Floats, Ints
from hannan.report.charts.chart import Chart, Key
from hannan.report.charts.colours import BAND, OUTCOME, RUN
from hannan.report.charts.sheet import Sheet
from hannan.report.charts.ticks import clock_across
from hannan.report.standings import SeriesRanking
from hannan.report.story import History, Story
from hannan.report.thinning import COLUMNS, thin_band, thin_line

_CLOSE_UP, _MOST_BANDS = 90, 3
_SHADES = LinearSegmentedColormap.from_list("fan", ["#d5e2f0", "#86a9d1"])


class Line(NamedTuple):
    """One series in order."""

    x: Floats
    spells: Ints
    outcomes: Floats
    forecasts: Floats
    bands: Floats  # (points, bands, 2), the widest first

    def last(self, points: int) -> Line:
        return Line(*(values[-points:] for values in self))  # type: ignore[arg-type]


def forecast_chart(story: Story, history: History, ranking: SeriesRanking | None) -> Chart | None:
    if story.overview.loss_name is None or history.probabilities is not None:
        return None
    notes = []
    if ranking:
        ends = {"Best": int(ranking.series[0]), "Worst": int(ranking.series[-1])}
        panels = {f"{end}: {history.series_name(s)}": _line(history, s) for end, s in ends.items()}
        notes.append("The series that ranked best and worst.")
    else:
        longest = int(np.bincount(history.series, history.scored + 1e-9).argmax())
        whole = _line(history, longest)
        panels = {"": whole}
        if np.ptp(history.series):
            notes.append(f"The longest series: {history.series_name(longest)}.")
        if len(whole.x) > 3 * _CLOSE_UP:
            panels = {"The whole run": whole, "The end, close up": whole.last(_CLOSE_UP)}
    if history.ranks.any():
        notes.append("The rows of a round are set side by side.")
    if long := max(len(line.x) for line in panels.values()) > 2 * COLUMNS:
        notes.append("Long lines are thinned to their highs and lows, so every spike shows.")

    def draw(sheet: Sheet) -> None:
        for k, (title, line) in enumerate(panels.items()):
            axes = sheet.panel(title, down=(k / len(panels), (k + 1) / len(panels)))
            _draw(axes, line, sheet.narrow)
            clock_across(axes, history.clock, sheet.room)

    outcome = f"outcome ({history.target})" if history.target else "outcome"
    keys = [Key(outcome, OUTCOME, "line" if long else "dot")]
    keys += _forecast_keys(story, history)
    height = 2.7 if len(panels) == 1 else 4.4
    return Chart("Forecast against outcome", " ".join(notes), keys, draw, height, 0.85 * height)


def _forecast_keys(story: Story, history: History) -> list[Key]:
    if history.levels is None:
        intervals, levels = story.audit.intervals or [], story.overview.quantiles
        shaded = zip(intervals, _shades(len(intervals))[::-1], strict=True)
        band = [Key(f"{each.level * 100:g}% interval", shade) for each, shade in shaded]
        return [Key(f"{levels[0]:g} quantile" if levels else "forecast", RUN, "line"), *band]
    middle, pairs = _fan(history.levels)
    shades = zip(pairs, _shades(len(pairs)), strict=True)
    bands = [Key(f"{low:g} to {high:g}", shade) for (low, high), shade in shades]
    return [Key(f"{middle:g} quantile", RUN, "line"), *bands[::-1]]


def _fan(levels: Floats) -> tuple[float, list[tuple[float, float]]]:
    """The level nearest the median, and a few pairs of levels from the outside in."""
    distinct = np.unique(levels)
    pairs = len(distinct) // 2
    chosen = np.unique(np.arange(_MOST_BANDS) * pairs // _MOST_BANDS)
    middle = distinct[np.abs(distinct - 0.5).argmin()]
    return middle, [(distinct[k], distinct[-1 - k]) for k in chosen]


def _shades(count: int) -> list[str]:
    return [BAND] if count == 1 else [to_hex(_SHADES(at)) for at in np.linspace(0, 1, count)]


def _line(history: History, series: int) -> Line:
    rows = np.flatnonzero(history.series == series)
    order = history.steps[rows] * (history.ranks.max() + 1) + history.ranks[rows]
    _, firsts, points = np.unique(order, return_index=True, return_inverse=True)
    one_each = rows[firsts]
    steps, clock = history.steps[one_each], history.clock
    start, stop = steps.searchsorted(steps), steps.searchsorted(steps, side="right")
    within = (np.arange(len(steps)) - start) / (stop - start)
    x = clock.places[steps] + within * clock.lengths[steps]
    known = x, clock.spells[steps], history.outcomes[one_each]
    if (levels := history.levels) is None:
        ends = np.empty((len(x), 0)) if history.intervals is None else history.intervals[one_each]
        bands = ends.reshape(len(x), ends.shape[1] // 2, 2)[:, ::-1]
        return Line(*known, history.forecasts[one_each], bands)

    def quantile(level: float) -> Floats:
        values, chosen = np.full(len(x), np.nan), levels[rows] == level
        values[points[chosen]] = history.forecasts[rows[chosen]]
        return values

    middle, pairs = _fan(levels)
    bands = np.array([[quantile(level) for level in pair] for pair in pairs])
    return Line(*known, quantile(middle), bands.transpose(2, 0, 1))


def _draw(axes: Axes, line: Line, narrow: bool) -> None:
    x, spells = line.x, line.spells
    crowding = len(x) * (2.5 if narrow else 1)
    for k, shade in enumerate(_shades(line.bands.shape[1])):
        band = thin_band(x, line.bands[:, k, 0], line.bands[:, k, 1], spells)
        axes.fill_between(*band, color=shade, linewidth=0, alpha=0.7)
    if len(x) > 2 * COLUMNS:
        seen = ~np.isnan(line.outcomes)  # or sparse outcomes would make no line at all
        axes.plot(*thin_line(x[seen], line.outcomes[seen], spells[seen]), c=OUTCOME, lw=0.7)
    else:
        size = float(np.clip(48 / np.sqrt(crowding), 1.8, 4))
        axes.plot(x, line.outcomes, "o", color=OUTCOME, markersize=size, markeredgewidth=0)
    width, marker = float(np.clip(16 / np.sqrt(crowding), 0.6, 1.3)), "." if len(x) < 20 else ""
    axes.plot(*thin_line(x, line.forecasts, spells), color=RUN, linewidth=width, marker=marker)
