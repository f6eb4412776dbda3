"""A run in a few lines of text."""

import textwrap
from collections.abc import Iterable

from hannan.names import printable
from hannan.regret.audit import Audit
from hannan.report import duty, sentences, targets
from hannan.report.overview import Overview
from hannan.report.story import Story
from hannan.report.words import figure, relative, rival_and_choice

_WIDTH = 96


def summarise(story: Story) -> str:
    overview, audit = story.overview, story.audit
    lines = [*_wrapped(*sentences.what_ran(overview, audit)), ""]
    if story.is_resumed:
        lines += _wrapped(*duty.comparison(overview, story.health), sentences.guarantee(audit))
    else:
        lines += _against_comparators(overview, audit)
    for name, own in story.others.items():
        lines += ["", *_wrapped(f"The {name}:", *sentences.what_ran(own.overview, own.audit))]
        if own.audit.scored_rows:
            lines += [*_losses(own.overview, own.audit), *_wrapped(sentences.guarantee(own.audit))]
    if story.alarms:
        listed = (f"- {each}" for each in duty.alarm_sentences(story.alarms))
        lines += ["", f"Alarms ({len(story.alarms):,}):", *_wrapped(*listed)]
    elif overview.state:
        lines += ["", "No alarms."]
    return "\n".join(lines)


def _against_comparators(overview: Overview, audit: Audit) -> list[str]:
    if audit.scored_rows == 0:
        return [sentences.NOTHING_SCORED]
    lines = []
    for name, own in (audit.targets or {}).items():
        lines += [*_wrapped(targets.heading(name, own)), *_losses(overview, own), ""]
    lines += [] if audit.targets else [*_losses(overview, audit), ""]
    lines.append(sentences.hindsight(overview))
    lines += _wrapped(*sentences.coverage(audit), sentences.guarantee(audit))
    return [*lines, *_wrapped(*sentences.switching(overview, audit))]


def _losses(overview: Overview, audit: Audit) -> Iterable[str]:
    heading = f"mean {overview.loss_name} loss" if overview.loss_name else "total loss"
    rows = audit.scored_rows if overview.loss_name else 1
    table = [
        ("", heading, "total regret", "this run's loss is"),
        ("this run", figure(audit.loss / rows), "", ""),
    ]
    for name, comparator in audit.comparators.items():
        label = printable(rival_and_choice(name, audit))
        figures = figure(comparator.loss / rows), figure(comparator.regret)
        table.append((label, *figures, relative(audit.loss, comparator.loss)))
    widths = [max(len(row[column]) for row in table) for column in range(3)]
    for label, mean, regret, verdict in table:
        yield f"{label:{widths[0]}}  {mean:>{widths[1]}}  {regret:>{widths[2]}}  {verdict}".rstrip()


def _wrapped(*texts: str) -> Iterable[str]:
    for text in map(printable, texts):
        yield from textwrap.wrap(text, _WIDTH, subsequent_indent="  ", break_on_hyphens=False)
