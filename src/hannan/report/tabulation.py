"""The tables of a run's report."""

from hannan.inference.ratios import direction
from hannan.inference.verdict import Verdict
from hannan.report import verdict as say
from hannan.report.layout import TONES, Grid, Row, versus
from hannan.report.standings import MOST_SERIES_NAMED, Expert, SeriesRanking
from hannan.report.story import History, Story
from hannan.report.words import (
    capitalised,
    expert_name,
    figure,
    relative,
    rival_and_choice,
)

MOST_EXPERTS = 500
_SERIES_AT_EACH_END = 5


def verdict_grid(verdict: Verdict) -> Grid:
    rows = [Row("this run", [say.score(verdict, verdict.score), "", "", ""], "ours")]
    for name, rival in verdict.against.items():
        change = relative(rival.ratio, 1), say.interval(rival), say.clarity(rival)
        cells = [say.score(verdict, rival.score), *change]
        tone = direction(rival.ratio, rival.p_value)
        rows.append(Row(say.rival_and_choice(name, verdict), cells, TONES[tone]))
    return Grid(["", capitalised(say.label(verdict)), "This run's is", "95% interval", ""], rows)


def comparator_grid(story: Story) -> Grid:
    audit, measure, count = story.audit, story.measure, story.audit.scored_rows
    rows = [Row("this run", [measure.text(audit.loss, count), "", ""], "ours")]
    for name, rival in story.comparators.items():
        verdict, tone = versus(measure.of(audit.loss, count), measure.of(rival.loss, count))
        cells = measure.text(rival.loss, count), figure(rival.regret, digits=4), verdict
        rows.append(Row(_comparator_name(name, story), cells, tone))
    headings = ["", capitalised(measure.name), "Total regret", _this_runs(story)]
    if story.weighs_series_alike:  # these percentages would be those of the largest series
        return Grid(
            headings[:-1],
            [Row(each.name, each.cells[:-1], each.tone * (each is rows[0])) for each in rows],
        )
    return Grid(headings, rows)


def expert_grid(story: Story, experts: list[Expert]) -> Grid:
    measure, rows, weighed = story.measure, [], experts[0].weight is not None
    for each in experts[:MOST_EXPERTS]:
        cells = [f"{each.rows:,}", *([f"{each.weight:.1%}"] if weighed else [])]
        loss, verdict, tone = "", "", ""
        if each.rows:
            loss = measure.text(each.loss, each.rows)
            verdict, tone = versus(*(measure.of(x, each.rows) for x in (each.run_loss, each.loss)))
        rows.append(Row(each.name, [*cells, loss, verdict], tone, each.colour))
    weight = ["Mean weight"] if weighed else []
    return Grid(["Expert", "Rows", *weight, capitalised(measure.name), _this_runs(story)], rows)


def series_grid(story: Story, history: History, ranking: SeriesRanking) -> Grid:
    count, rows = len(ranking.series), []
    each_end = count if count <= MOST_SERIES_NAMED else _SERIES_AT_EACH_END
    for place in sorted({*range(count)[:each_end], *range(count)[-each_end:]}):
        ours, theirs = ranking.ours[place], ranking.theirs[place]
        verdict, tone = versus(ours, theirs)
        losses = [figure(loss, digits=4) + story.measure.unit for loss in (ours, theirs)]
        name = f"{place + 1:,}. {history.series_name(int(ranking.series[place]))}"
        rows.append(Row(name, [*losses, verdict], tone))
    naive = capitalised(rival_and_choice(story.rivals[0], story.audit))
    return Grid(["Series, by rank", "This run", naive, _this_runs(story)], rows)


def _comparator_name(name: str, story: Story) -> str:
    """The answer's best expert is one for all series, on its own rows. Another has another name."""
    if name == "best_expert" and story.audit.verdict:
        if story.best_expert_is_filled:
            return f"{expert_name(story.audit.comparators[name].expert)}, or the mean where absent"
        if story.overview.series > 1:
            return "best expert of each series"
    return rival_and_choice(name, story.audit)


def _this_runs(story: Story) -> str:
    name = story.measure.name
    return f"This run's {name if name.isupper() else 'loss'} is"
