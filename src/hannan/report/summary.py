"""A run in a few lines of text."""

import textwrap
from collections.abc import Iterable

from hannan.names import printable
from hannan.regret.audit import Audit
from hannan.report import sentences, targets
from hannan.report.overview import Overview
from hannan.report.words import figure, relative, rival_and_choice

_WIDTH = 96


def summarise(overview: Overview, audit: Audit) -> str:
    lines = [*_wrapped(*sentences.what_ran(overview, audit)), ""]
    if audit.scored_rows == 0:
        lines.append(sentences.NOTHING_SCORED)
    else:
        for name, own in (audit.targets or {}).items():
            lines += [*_wrapped(targets.heading(name, own)), *_losses(overview, own), ""]
        lines += [] if audit.targets else [*_losses(overview, audit), ""]
        lines.append(sentences.hindsight(overview))
        lines += _wrapped(*sentences.coverage(audit), sentences.guarantee(audit))
    return "\n".join([*lines, *_wrapped(*sentences.switching(overview, audit))])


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
