"""A comparison as one HTML page, and as a notebook shows it."""

from typing import Any

from hannan.inference.ranking import Ranking
from hannan.report import comparison
from hannan.report.markup import template
from hannan.report.overview import Overview


def render_page(ranking: Ranking, overview: Overview, source: str | None) -> str:
    from hannan.report.charts.drawing import as_svg
    from hannan.report.charts.ratios import ratio_charts

    charts = {"charts": ratio_charts(ranking), "as_svg": as_svg}
    return template("comparison.html").render(_told(ranking, overview), source=source, **charts)


def render_card(ranking: Ranking, overview: Overview) -> str:
    return template("comparison_card.html").render(_told(ranking, overview))


def _told(ranking: Ranking, overview: Overview) -> dict[str, Any]:
    groups = [
        {
            "heading": comparison.heading(group),
            "answer": comparison.answer(ranking, group),
            "grid": comparison.grid(ranking, group),
        }
        for group in ranking.groups[: comparison.MOST_GROUPS]
    ]
    return {
        "per": ", ".join(ranking.groups[0].keys),
        "groups": groups,
        "notes": list(comparison.notes(ranking)),
        "what_ran": list(comparison.what_ran(overview)),
    }
