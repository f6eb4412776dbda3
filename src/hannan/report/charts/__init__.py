"""The figures, each drawn by the same code for the page and for Matplotlib."""

from collections.abc import Sequence
from dataclasses import replace

from matplotlib.figure import Figure

from hannan.errors import InputError
from hannan.report.charts.chart import Chart
from hannan.report.charts.classes import accuracy_chart, reliability_chart
from hannan.report.charts.coverage import coverage_chart, quantile_chart
from hannan.report.charts.drawing import as_figure
from hannan.report.charts.experts import expert_chart
from hannan.report.charts.forecast import forecast_chart
from hannan.report.charts.regret import regret_chart
from hannan.report.charts.selection import OF_TOTALS, Selection
from hannan.report.charts.series import series_chart
from hannan.report.charts.weights import correction_chart, weight_chart
from hannan.report.sentences import NOTHING_SCORED
from hannan.report.standings import Expert, SeriesRanking, rank_experts, rank_series
from hannan.report.story import Story
from hannan.report.targets import MIXING_UNITS


def charts_of(
    story: Story, experts: list[Expert], ranking: SeriesRanking | None
) -> dict[str, Chart]:
    """Those that this run has the data for, by name and in the page's order."""
    if not story.audit.scored_rows:
        return {}
    history = story.history if story.history and len(story.history.clock) > 1 else None
    scored = history if history and history.spans_rounds(history.scored) else None
    weighed = history if history and history.spans_rounds(history.weighed) else None
    charts = {
        "series": story.history and ranking and series_chart(story, story.history, ranking),
        "forecast": history and forecast_chart(story, history, ranking),
        "accuracy": scored and accuracy_chart(story, scored),
        "reliability": history and reliability_chart(history),
        "weights": weighed and weight_chart(story, weighed, experts),
        "correction": weighed and correction_chart(weighed),
        "regret": scored and regret_chart(story, scored),
        "experts": expert_chart(story, history, experts),
        "quantiles": quantile_chart(story),
        "coverage": scored and coverage_chart(story, scored),
    }
    if story.audit.targets:
        charts |= dict.fromkeys(MIXING_UNITS)
    return {name: chart for name, chart in charts.items() if isinstance(chart, Chart)}


def plot(story: Story, names: Sequence[str], selection: Selection) -> Figure:
    if selection.is_everything or not story.audit.scored_rows:
        charts = charts_of(story, rank_experts(story), rank_series(story))
    else:
        charts = _charts_within(story, selection)
    if not charts:
        raise InputError("one round makes no figure" if story.audit.scored_rows else NOTHING_SCORED)
    for name in (name for name in names if name not in charts):
        whose = "this run has" if selection.is_everything else "these series and times have"
        raise InputError(f"{whose} no figure {name!r}; choose from {', '.join(charts)}")
    return as_figure([charts[name] for name in names or charts])


def _charts_within(story: Story, selection: Selection) -> dict[str, Chart]:
    experts = rank_experts(story)  # over the whole run, so that each keeps its colour
    story, called = selection.narrowed(story)
    ranking = rank_series(story) if story.history and story.history.scored.any() else None
    return {
        name: replace(chart, title=f"{chart.title}: {called}") if called else chart
        for name, chart in charts_of(story, experts, ranking).items()
        if name not in OF_TOTALS
    }
