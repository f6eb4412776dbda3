"""What both the terminal and the page say of a comparison."""

from collections.abc import Iterable

from hannan.inference.metrics import METRICS
from hannan.inference.ranking import Group, Ranking
from hannan.inference.ratios import direction
from hannan.inference.standings import Standing
from hannan.losses.forecast import LOG, PERCENTAGE
from hannan.report.certainty import (
    TOO_FEW,
    p_text,
    ratio_text,
    rests_on_wild_rounds,
    score_text,
    too_few,
    weighing,
)
from hannan.report.layout import TONES, Grid, Row
from hannan.report.overview import Overview
from hannan.report.plain_text import aligned, wrapped
from hannan.report.sentences import extent
from hannan.report.words import capitalised, counted, relative, some, with_reasons
from hannan.tables.picking import described

MOST_GROUPS, MOST_MODELS = 24, 60


def summarise(ranking: Ranking, overview: Overview) -> str:
    lines = []
    for group in ranking.groups[:MOST_GROUPS]:
        said = " ".join([f"{heading(group)}:"] * bool(group.keys) + answer(ranking, group))
        lines += [*wrapped(said), "", *aligned(grid(ranking, group)), ""]
    return "\n".join([*lines, *wrapped(*notes(ranking)), "", *wrapped(*what_ran(overview))])


def what_ran(overview: Overview) -> Iterable[str]:
    rules = f"; rules run on {overview.loss_name} loss: {overview.rule}" if overview.rule else ""
    yield f"{extent(overview)}{rules}."
    yield from overview.notes
    if overview.skipped_columns:
        yield f"Not experts: {with_reasons(overview.skipped_columns)}"
    if overview.rows_without_outcome:
        yield f"No outcome for {counted(overview.rows_without_outcome)}: not scored."


def heading(group: Group) -> str:
    return described(group.keys)


def answer(ranking: Ranking, group: Group) -> list[str]:
    """Who is first, by how much, and whether that is clear."""
    best, label = group.models[0], METRICS[ranking.metric].label
    if best.score is None:
        return ["Nothing here can be scored."]
    said = [f"First by {label} is {best.name}."]
    if best.name != ranking.baseline and best.ratio is not None:
        what = {"coverage": "distance from the level", "bias": "bias, in size,"}
        change = relative(best.ratio, 1)
        against = f"Its {what.get(label, label)} is {change} {'as' if 'same' in change else 'than'}"
        luck = "which could be luck"
        if direction(best.ratio, best.p_value):  # the first of many is apt to have been lucky
            is_close = any(own.in_best_set for own in group.models if own.name == ranking.baseline)
            luck = f"{luck} among so many" if is_close else "which is clear"
        verdict = "" if best.p_value is None or "same" in change else f", {luck}"
        said.append(f"{against} that of {ranking.baseline}{verdict}.")
    if group.too_few_rounds:
        return [*said, too_few(group.rounds)]
    wild = rests_on_wild_rounds({each.name: each.wild_rounds for each in group.models})
    return [*said, *_not_ruled_out(ranking, group), *wild]


def _not_ruled_out(ranking: Ranking, group: Group) -> Iterable[str]:
    others = [each for each in group.models[1:] if each.in_best_set]
    tested = [each for each in others if not each.too_few_rounds]
    behind = [each.name for each in tested if direction(each.ratio, each.p_value) > 0]
    if close := [each.name for each in tested if each.name not in behind]:
        yield f"These cannot be told from the best: {some(close)}."
    if behind:
        yield (
            f"These trail {ranking.baseline} by their own test, but "
            f"{counted(group.rounds, 'round')} cannot rule them out among {len(group.models):,} "
            f"models: {some(behind)}."
        )
    if rare := len(others) - len(tested):
        yield f"Last are those with {TOO_FEW} ({rare:,})."
    if not others:
        yield "It is clearly ahead of all the others."


def grid(ranking: Ranking, group: Group) -> Grid:
    metric, models = METRICS[ranking.metric], group.models[:MOST_MODELS]
    columns = {
        capitalised(metric.label): [score_text(metric, each.score) for each in models],
        "Rows": [f"{each.rows:,}" for each in models if _has_gaps(group)],
        "Relative skill": [ratio_text(each.relative_skill) for each in models],
        "Coverage": [score_text(METRICS["coverage"], each.coverage) for each in models],
        "Ratio": [ratio_text(each.ratio) for each in models],
        "95% interval": [_interval(ranking, each) for each in models],
        "p": [p_text(each.p_value) for each in models],
    }
    shown = {name: cells for name, cells in columns.items() if any(cells)}
    rows = [
        Row(
            each.name + " *" * (each.in_best_set and not group.too_few_rounds),
            [cells[k] for cells in shown.values()],
            TONES[direction(each.ratio, each.p_value)],
        )
        for k, each in enumerate(models)
    ]
    return Grid(["", *shown], rows)


def notes(ranking: Ranking) -> Iterable[str]:
    metric, groups = METRICS[ranking.metric], ranking.groups
    series = max(each.series for each in groups)
    yield f"A ratio below 1 is better than {ranking.baseline}, on the rows that the two share."
    if not all(each.too_few_rounds for each in groups):
        yield (
            "* is not ruled out as the best, at 95%. That allows for how many were compared, "
            "which a row's own interval and p-value do not."
        )
    yield from weighing(metric, series, max(each.unscaled_series for each in groups))
    if series > 1 and not (metric.scaled or metric.is_signed or metric.kind in (PERCENTAGE, LOG)):
        yield f"{capitalised(metric.label)} takes all rows together, so large series count most."
    if any(own.relative_skill is not None for each in groups for own in each.models):
        yield (
            "Some are absent at times, so the order is by relative skill: the geometric mean of a "
            "model's ratios to all the others, each on shared rows, over the baseline's."
        )
    if len(groups) > MOST_GROUPS or len(groups[0].models) > MOST_MODELS:
        yield (
            f"At most {MOST_GROUPS} groups and {MOST_MODELS} models are shown; "
            "--out and --json have them all."
        )


def _has_gaps(group: Group) -> bool:
    return len({each.rows for each in group.models}) > 1


def _interval(ranking: Ranking, model: Standing) -> str:
    if model.name == ranking.baseline:
        return "baseline"
    if model.low is None:
        return "" if model.ratio is None else TOO_FEW
    return f"{ratio_text(model.low)} to {ratio_text(model.high)}"
