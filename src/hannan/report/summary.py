"""A run in a few lines of text: the answer, what supports it, and then what was run."""

from collections.abc import Iterable

from hannan.report import answer, news, sentences, targets
from hannan.report import verdict as say
from hannan.report.layout import Grid
from hannan.report.plain_text import aligned, wrapped
from hannan.report.story import Story
from hannan.report.tabulation import comparator_grid, verdict_grid

type Block = str | Grid  # a sentence or a table


def summarise(story: Story) -> str:
    overview, audit = story.overview, story.audit
    what_ran = [*sentences.what_ran(overview, audit)]
    if story.is_resumed:
        latest = [*news.latest_scores(overview, story.health), *sentences.sums(audit)]
        paragraphs: list[list[Block]] = [[*what_ran], [*latest, sentences.guarantee(audit)]]
    elif audit.verdict:
        paragraphs = [[f"{headline(story)}.", *findings(story)], [*what_ran]]
    else:
        paragraphs = [[*what_ran], [*findings(story)]]
    for name, own in story.others.items():
        table = [_table(own)] if own.audit.scored_rows else []
        paragraphs.append([f"The {name}:", *sentences.what_ran(own.overview, own.audit), *table])
    if story.alarms:
        listed = (f"- {each}" for each in news.alarm_sentences(story.alarms))
        paragraphs.append([f"Alarms ({len(story.alarms):,}):", *listed])
    elif overview.state:
        paragraphs.append(["No alarms."])
    return "\n\n".join(map(_as_text, paragraphs))


def headline(story: Story) -> str:
    return (targets if story.audit.targets else answer).headline(story)


def findings(story: Story) -> Iterable[Block]:
    """What follows the headline, in a terminal and in a notebook."""
    audit = story.audit
    if not audit.scored_rows:
        yield sentences.NOTHING_SCORED
        return
    for name, own in targets.stories(story).items():
        yield from (targets.heading(name, own.audit), _table(own))
    if not audit.targets:
        yield _table(story)
    if audit.verdict:
        owns = targets.stories(story).values() or [story]
        verdicts = filter(None, (own.audit.verdict for own in owns))
        yield from dict.fromkeys(note for each in verdicts for note in say.notes(each))
        yield from () if audit.targets else sentences.regrets(story)
    else:
        yield sentences.hindsight(story)
    yield from sentences.coverage(audit)
    yield sentences.guarantee(audit)
    yield from sentences.switching(story.overview, audit)


def _table(story: Story) -> Grid:
    return verdict_grid(story.audit.verdict) if story.audit.verdict else comparator_grid(story)


def _as_text(blocks: Iterable[Block]) -> str:
    lines: list[str] = []
    for block in blocks:
        lines += wrapped(block) if isinstance(block, str) else ["", *aligned(block), ""]
    return "\n".join(lines).strip("\n")
