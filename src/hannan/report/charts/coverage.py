"""How often intervals and quantiles covered the outcome."""

import numpy as np

from hannan.report.charts.chart import Chart
from hannan.report.charts.shares import share_against, share_along
from hannan.report.story import History, Story


def quantile_chart(story: Story) -> Chart | None:
    records = story.audit.quantiles or story.audit.intervals or []
    if len(records) < 2:
        return None
    levels, covered = np.array([(each.level, each.coverage) for each in records]).T
    where = "at or below each quantile" if story.audit.quantiles else "inside each interval"
    caption = f"The share of outcomes {where}."
    return Chart("Coverage by level", caption, *share_against(levels, covered, "level"), 2.6)


def coverage_chart(story: Story, history: History) -> Chart | None:
    outcomes, interval, levels = history.outcomes, story.audit.interval, story.overview.quantiles
    if interval and history.intervals is not None:
        hits = (history.intervals[:, 0] <= outcomes) & (outcomes <= history.intervals[:, 1])
        aim, what = interval.level, f"inside the {interval.level * 100:g}% interval"
    elif len(levels) == 1:
        hits, aim = outcomes <= history.forecasts, levels[0]
        what = f"at or below the {aim:g} quantile"
    else:
        return None
    caption = f"The share of outcomes {what}."
    return Chart(f"Coverage {story.along}", caption, *share_along(history, hits, aim), 2.0)
