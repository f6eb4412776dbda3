"""The report: one HTML page that needs no other file, no script and no network."""

from hannan.report import answer, targets
from hannan.report.charts import charts_of
from hannan.report.charts.drawing import as_svg
from hannan.report.markup import fill
from hannan.report.standings import rank_experts, rank_series
from hannan.report.story import Story
from hannan.report.tabulation import expert_grid, series_grid


def render_page(story: Story) -> str:
    experts, ranking, history = rank_experts(story), rank_series(story), story.history
    return fill(
        "page.html",
        story,
        tiles=list((targets if story.audit.targets else answer).tiles(story)),
        findings=list(answer.findings(story, experts, ranking)),
        charts=charts_of(story, experts, ranking),
        as_svg=as_svg,
        experts=expert_grid(story, experts) if experts and story.audit.scored_rows else None,
        series=series_grid(story, history, ranking) if history and ranking else None,
    )
