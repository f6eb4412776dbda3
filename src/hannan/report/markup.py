"""Fill the HTML templates."""

from functools import cache
from typing import Any

import jinja2

from hannan.names import printable
from hannan.report import news, sentences, targets
from hannan.report.story import Story
from hannan.report.summary import findings, headline
from hannan.report.tabulation import comparator_grid
from hannan.report.words import capitalised


def render_card(story: Story) -> str:
    """A run as a notebook shows it."""
    return fill("card.html", story, answer=list(findings(story)))


def fill(name: str, story: Story, **more: Any) -> str:
    overview, audit = story.overview, story.audit
    return template(name).render(
        story=story,
        headline=headline(story),
        targets=targets.sections(story),
        other_outputs=targets.other_sections(story),
        what_ran=list(sentences.what_ran(overview, audit)),
        comparators=comparator_grid(story) if audit.scored_rows else None,
        hindsight=sentences.hindsight(story),
        coverage=list(sentences.coverage(audit)),
        guarantee=sentences.guarantee(audit),
        alarms=news.alarm_sentences(story.alarms),
        **more,
    )


def template(name: str) -> jinja2.Template:
    return _environment().get_template(name)


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("hannan.report"),
        autoescape=True,
        finalize=lambda value: value if hasattr(value, "__html__") else printable(value),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["sentence"] = capitalised
    return environment
