"""A run with several targets, told one target at a time, since their units differ."""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from hannan.regret.audit import Audit
from hannan.report import answer, sentences
from hannan.report import verdict as say
from hannan.report.layout import Grid, Tile
from hannan.report.standings import rank_experts
from hannan.report.story import Story
from hannan.report.tabulation import comparator_grid, expert_grid, verdict_grid
from hannan.report.words import counted, figure, rival_name, standing

MIXING_UNITS = "correction", "regret", "experts"  # the charts that add up all the series


class Section(NamedTuple):
    name: str
    heading: str
    comparators: Grid
    experts: Grid
    verdict: Grid | None
    notes: list[str]  # on the verdict


def heading(name: str, audit: Audit) -> str:
    score = audit.weighted_interval_score
    scored = "" if score is None else f"; weighted interval score {figure(score)}"
    return f"Target {name}: {counted(audit.scored_rows, 'scored row')}{scored}."


def headline(story: Story) -> str:
    audits = [own.audit for own in stories(story).values()]
    subject = "The combined forecast" if story.overview.rule else "The audited forecast"
    if verdicts := [own.verdict for own in audits if own.verdict]:
        said = [say.clarity(each.against["mean"]) for each in verdicts]
        wins, losses = said.count("clearly better"), said.count("clearly worse")
        count = counted(len(audits), "target")
        if not wins + losses:
            return f"{subject} cannot be told from the plain mean on any of {count}"
        counts = {"beat": wins, "trailed": losses}
        told = [f"clearly {verb} the plain mean on {n:,}" for verb, n in counts.items() if n]
        return f"{subject} {' and '.join(told)} of {count}"
    naive, best = (
        sum(standing(own.loss, own.comparators[rival].loss) < 0 for own in audits)
        for rival in story.rivals
    )
    first, second = (rival_name(rival, story.audit) for rival in story.rivals)
    return (
        f"{subject} beat the {first} on {naive:,} of {counted(len(audits), 'target')}, "
        f"and each series' {second} on {best or 'none'}"
    )


def tiles(story: Story) -> Iterable[Tile]:
    for name, own in stories(story).items():
        against_the_mean = list(answer.tiles(own))[1]
        yield against_the_mean._replace(label=f"{name}, against the plain mean")
    yield answer.guarantee_tile(story)  # which is the whole run's


def sections(story: Story) -> list[Section]:
    return [_section(name, heading(name, own.audit), own) for name, own in stories(story).items()]


def other_sections(story: Story) -> list[Section]:
    """A hub's other outputs, if they were scored."""
    return [
        _section(
            f"The {name}",
            " ".join(
                f"{s.removesuffix('.')}." for s in sentences.what_ran(own.overview, own.audit)
            ),
            own,
        )
        for name, own in story.others.items()
        if own.audit.scored_rows
    ]


def _section(name: str, heading: str, own: Story) -> Section:
    verdict = own.audit.verdict
    told = (verdict_grid(verdict), [*say.notes(verdict)]) if verdict else (None, [])
    return Section(name, heading, comparator_grid(own), _experts(own), *told)


def _experts(own: Story) -> Grid:
    """Without colours, which belong to the whole run's charts."""
    grid = expert_grid(own, [expert for expert in rank_experts(own) if expert.rows])
    return grid._replace(rows=[row._replace(colour=None) for row in grid.rows])


def stories(story: Story) -> dict[str, Story]:
    audits = story.audit.targets or {}
    return {name: replace(story, audit=own, history=None) for name, own in audits.items()}
