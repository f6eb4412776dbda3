"""Each expert's loss, and when it was there."""

import numpy as np
from matplotlib.axes import Axes

from hannan.arrays import Floats
from hannan.report.charts.chart import Chart, Key
from hannan.report.charts.colours import FAINT, MUTED, RUN
from hannan.report.charts.sheet import WHOLE, Sheet
from hannan.report.charts.ticks import clock_across, values_across
from hannan.report.standings import MINOR, Expert, together
from hannan.report.story import History, Story
from hannan.report.thinning import Bins
from hannan.report.words import capitalised

_MOST_ROWS, _AT_EACH_END = 20, 4
_HALVES = {  # by whether the sheet is narrow
    False: (((0, 0.58), WHOLE), ((0.58, 1), WHOLE)),
    True: ((WHOLE, (0, 0.5)), (WHOLE, (0.5, 1))),
}


def expert_chart(story: Story, history: History | None, experts: list[Expert]) -> Chart | None:
    scored = [each for each in experts if each.rows]
    if not scored:
        return None
    shown, measure, rows = _shown(scored), story.measure, story.audit.scored_rows
    has_gaps = any(each.rows < rows for each in scored)
    timeline = _presence(history, shown) if history and has_gaps else None

    def draw(sheet: Sheet) -> None:
        names, places = [each.name for each in shown], np.arange(len(shown))
        colours, room = [each.colour for each in shown], 3 if sheet.narrow else 5
        first, second = _HALVES[sheet.narrow]
        losses = sheet.named_rows(names, capitalised(measure.name), *first if has_gaps else ())
        theirs = [measure.of(each.loss, each.rows) for each in shown]
        ours = [measure.of(each.run_loss, each.rows) for each in shown]
        losses.barh(places, theirs, height=0.62, color=colours)
        losses.plot(ours, places, "|", color=RUN, markersize=11, markeredgewidth=1.6)
        values_across(losses, "", room, measure.unit)
        if not has_gaps:
            return
        presence = sheet.named_rows(
            names if sheet.narrow else [""] * len(names), "Presence", *second
        )
        if history and timeline:
            _draw_timeline(presence, *timeline, colours)
            clock_across(presence, history.clock, room - 1)
        else:
            shares = [100 * each.rows / (rows * len(each.columns)) for each in shown]
            presence.barh(places, shares, height=0.62, color=colours)
            presence.set_xlim(0, 100)
            values_across(presence, "share of the scored rows", room, "%")

    caption = "Each of these was present in every scored row."
    if has_gaps:
        caption = "Each is scored on its own rows, and ranked against this run on the same rows."
    if timeline:
        caption += " A strip's thickness is the share of rows in which the expert was present."
    if len(shown) < len(scored):
        caption += " Minor experts are pooled, but for the best and the worst regular ones."
    keys = [Key("an expert", MUTED), Key("this run, on the same rows", RUN, "tick")]
    height = 0.7 + 0.23 * len(shown)
    title = "Each expert's loss" + " and presence" * has_gaps
    return Chart(title, caption, keys, draw, height, height * (1 + has_gaps))


def _shown(ranked: list[Expert]) -> list[Expert]:
    if len(ranked) <= _MOST_ROWS:
        return ranked
    # One who came for a few rows is the best or the worst by luck.
    often = max(each.rows for each in ranked) / 10
    regulars = [each.columns[0] for each in ranked if each.rows >= often]
    named = {*regulars[:_AT_EACH_END], *regulars[-_AT_EACH_END:]}
    named |= {each.columns[0] for each in ranked if each.colour != MINOR}
    rest = together([each for each in ranked if each.columns[0] not in named])
    return [*(each for each in ranked if each.columns[0] in named), rest]


def _presence(history: History, shown: list[Expert]) -> tuple[Floats, list[Floats]]:
    assert history.experts is not None
    bins = Bins(history.clock, history.steps, 100)
    shares = bins.means(~np.isnan(history.experts), ~np.isnan(history.forecasts))
    return bins.x, [shares[:, each.columns].mean(axis=1) for each in shown]


def _draw_timeline(axes: Axes, x: Floats, shares: list[Floats], colours: list[str]) -> None:
    axes.hlines(range(len(shares)), np.nanmin(x), np.nanmax(x), FAINT, linewidth=0.6, zorder=0)
    for place, (share, colour) in enumerate(zip(shares, colours, strict=True)):
        axes.fill_between(
            x, place - 0.31 * share, place + 0.31 * share, fc=colour, lw=0, step="mid"
        )
