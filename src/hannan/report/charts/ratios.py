"""Each model's ratio to the baseline, with its interval."""

import numpy as np
from matplotlib import ticker

from hannan.inference.metrics import METRICS
from hannan.inference.ranking import Group, Ranking
from hannan.inference.ratios import direction
from hannan.report.charts.chart import Chart, Key
from hannan.report.charts.colours import INK, MUTED
from hannan.report.charts.sheet import Sheet
from hannan.report.comparison import MOST_GROUPS, MOST_MODELS, heading
from hannan.report.words import capitalised

_KEYS = {
    -1: Key("clearly better", "#14745c", "dot"),
    0: Key("cannot be told from the baseline", MUTED, "dot"),
    1: Key("clearly worse", "#b5432a", "dot"),
}
_FARTHEST = 8.0  # one wild model would squeeze the rest into a dot


def ratio_charts(ranking: Ranking) -> list[Chart]:
    """One for each group, all on one scale."""
    groups = ranking.groups[:MOST_GROUPS]
    values = [
        value
        for group in groups
        for each in group.models[:MOST_MODELS]
        for value in (each.ratio, each.low, each.high)
        if value is not None
    ]
    ends = np.clip([min([*values, 0.98]), max([*values, 1.02])], 1 / _FARTHEST, _FARTHEST)
    return [_chart(ranking, group, float(ends[0]), float(ends[1])) for group in groups]


def _chart(ranking: Ranking, group: Group, least: float, most: float) -> Chart:
    models, margin = group.models[:MOST_MODELS], (most / least) ** 0.03

    def draw(sheet: Sheet) -> None:
        axes = sheet.named_rows([each.name for each in models])
        axes.set(xscale="log", xlim=(least / margin, most * margin))
        axes.axvline(1, color=INK, linewidth=0.8)
        for place, each in enumerate(models):
            if each.ratio is None:
                continue
            colour = _KEYS[direction(each.ratio, each.p_value)].colour
            if each.low is not None and each.high is not None:
                span = np.clip([each.low, each.high], least, most)
                axes.hlines(place, span[0], span[1], color=colour, linewidth=2)
            marker = "<" if each.ratio < least else ">" if each.ratio > most else "o"
            filling = colour if each.in_best_set else "white"
            axes.plot(np.clip(each.ratio, least, most), place, marker, color=colour, mfc=filling)
        ticks = ticker.MaxNLocator(sheet.room - 1, steps=[1, 2, 5, 10]).tick_values(least, most)
        ticks = ticks if most < 3 * least else [2.0**power for power in range(-3, 4)]
        shown = [tick for tick in ticks if least / margin <= tick <= most * margin]
        axes.set_xticks(shown, [f"{tick:g}" for tick in shown])
        axes.minorticks_off()

    title = f"{METRICS[ranking.metric].label} as a ratio to {ranking.baseline}"
    title = f"{heading(group)}: {title}" if group.keys else capitalised(title)
    caption = "Lines are 95% intervals. A filled dot is not ruled out as the best."
    return Chart(title, caption, [*_KEYS.values()], draw, 0.6 + 0.23 * len(models))
