"""A run in a few lines of text."""

from hannan.inference.verdict import Verdict
from hannan.report import answer, duty, sentences, targets
from hannan.report import verdict as say
from hannan.report.plain_text import aligned, wrapped
from hannan.report.story import Story
from hannan.report.tabulation import comparator_grid, verdict_grid


def summarise(story: Story) -> str:
    overview, audit = story.overview, story.audit
    lines = [*wrapped(*sentences.what_ran(overview, audit)), ""]
    if story.is_resumed:
        lines += wrapped(*duty.comparison(overview, story.health), sentences.guarantee(audit))
    else:
        lines += [*_answer(story, audit.verdict), ""] if audit.verdict and not audit.targets else []
        lines += _against_comparators(story)
    for name, own in story.others.items():
        lines += ["", *wrapped(f"The {name}:", *sentences.what_ran(own.overview, own.audit))]
        lines += aligned(comparator_grid(own)) if own.audit.scored_rows else []
    if story.alarms:
        listed = (f"- {each}" for each in duty.alarm_sentences(story.alarms))
        lines += ["", f"Alarms ({len(story.alarms):,}):", *wrapped(*listed)]
    elif overview.state:
        lines += ["", "No alarms."]
    return "\n".join(lines)


def _answer(story: Story, verdict: Verdict) -> list[str]:
    table = aligned(verdict_grid(verdict))
    return [*wrapped(f"{answer.headline(story)}."), "", *table, *wrapped(*say.notes(verdict))]


def _against_comparators(story: Story) -> list[str]:
    overview, audit = story.overview, story.audit
    if audit.scored_rows == 0:
        return [sentences.NOTHING_SCORED]
    lines = []
    for each in targets.sections(story):
        lines += [*wrapped(each.heading), *aligned(each.comparators), ""]
    lines += [] if audit.targets else [*aligned(comparator_grid(story)), ""]
    lines += wrapped(sentences.hindsight(story), *sentences.coverage(audit))
    return [*lines, *wrapped(sentences.guarantee(audit), *sentences.switching(overview, audit))]
