"""The answer in plain words: did the run help, against what, and who carried it?"""

from collections.abc import Iterable

import numpy as np

from hannan.arrays import Floats
from hannan.inference.ratios import direction
from hannan.inference.verdict import Verdict
from hannan.report import news, sentences
from hannan.report import verdict as say
from hannan.report.certainty import TOO_FEW
from hannan.report.layout import TONES, Tile
from hannan.report.standings import Expert, SeriesRanking
from hannan.report.story import History, Story
from hannan.report.words import (
    capitalised,
    counted,
    expert_name,
    in_a_list,
    relative,
    rival_name,
    standing,
)

_VERBS = {-1: "beat", 0: "matched", 1: "trailed"}
_LAGS = ", but trailed the best linear model of each segment"
_LONG_ENOUGH = 30  # rounds, for their last tenth to be worth a sentence


def headline(story: Story) -> str:
    audit = story.audit
    if not audit.scored_rows:
        return "There is nothing to score yet"
    if not audit.verdict:
        return _by_totals(story)
    if say.clarity(audit.verdict.against["mean"]) == TOO_FEW and not story.weighs_series_alike:
        return f"{_by_totals(story)}, on {TOO_FEW} it from luck"
    return say.headline(_subject(story), audit.verdict)


def _by_totals(story: Story) -> str:
    audit = story.audit
    names = [f"the {rival_name(name, audit)}" for name in story.rivals]
    if story.overview.series > 1:
        whose = "level's" if story.overview.series == len(story.overview.quantiles) else "series'"
        names[1] = f"each {whose} {rival_name(story.rivals[1], audit)}"
    first, second = (standing(audit.loss, audit.comparators[name].loss) for name in story.rivals)
    start = f"{_subject(story)} {_VERBS[first]}"
    if first == second:
        moving = audit.comparators.get("best_per_segment") if story.overview.features else None
        lags = moving and first <= 0 < standing(audit.loss, moving.loss)  # after a drift
        return f"{start} both {names[0]} and {names[1]}" + _LAGS * bool(lags)
    return f"{start} {names[0]} {'but' if first * second else 'and'} {_VERBS[second]} {names[1]}"


def tiles(story: Story) -> Iterable[Tile]:
    audit, measure, rows = story.audit, story.measure, story.audit.scored_rows
    if not rows:
        return
    scored = f"over {counted(rows, 'scored row')}"
    if audit.verdict:
        yield Tile(
            capitalised(say.label(audit.verdict)),
            say.score(audit.verdict, audit.verdict.score),
            scored,
        )
        yield from _against(audit.verdict)
        return
    yield Tile(capitalised(measure.name), measure.text(audit.loss, rows), scored)
    for name in story.rivals:
        rival = audit.comparators[name]
        whose = "its" if rival.expert is None else f"{expert_name(rival.expert)}, whose"
        yield Tile(
            f"Against the {rival_name(name, audit)}",
            relative(measure.of(audit.loss, rows), measure.of(rival.loss, rows)),
            f"{whose} {measure.name} is {measure.text(rival.loss, rows)}",
            TONES[standing(audit.loss, rival.loss)],
        )
    yield guarantee_tile(story)


def _against(verdict: Verdict) -> Iterable[Tile]:
    for name, rival in verdict.against.items():
        ends = say.interval(rival)
        note = capitalised(say.clarity(rival)) + f". 95% interval: {ends}" * bool(ends)
        label, tone = say.rival_and_choice(name, verdict), direction(rival.ratio, rival.p_value)
        yield Tile(f"Against the {label}", relative(rival.ratio, 1), note, TONES[tone])


def guarantee_tile(story: Story) -> Tile:
    audit, verdict = story.audit, sentences.guarantee_status(story.audit.guarantee)
    about = f"against the {rival_name(audit.comparator, audit)}"
    if verdict == "none claimed":
        about = "no bound is proved for this run"
    elif verdict == sentences.TELLS_NOTHING:
        about = "its bound is more than this run's whole loss"
    return Tile("Guarantee", verdict, about, "worse" if verdict == "violated" else "")


def findings(story: Story, experts: list[Expert], ranking: SeriesRanking | None) -> Iterable[str]:
    overview, audit = story.overview, story.audit
    if story.is_resumed:
        yield from news.latest_scores(overview, story.health)
    if not audit.scored_rows:
        yield sentences.NOTHING_SCORED
        return
    yield from sentences.oracle(audit)
    if overview.rule is None:
        yield "These forecasts were made elsewhere. Nothing here shows that they used no hindsight."
    if overview.state:
        yield "This run keeps a state, so it scores only the outcomes that this table brought."
    if audit.verdict and not audit.targets:
        yield from say.notes(audit.verdict)
    else:
        yield _hindsight(story, experts)
    if ranking:
        better, naive = int((ranking.change < 0).sum()), rival_name(story.rivals[0], audit)
        how = ", taking quantile levels together" * (len(overview.quantiles) > 1)
        if ranking.too_short:
            how += f", not counting {counted(ranking.too_short, 'very short one')}"
        yield f"The run beat the {naive} in {better:,} of {len(ranking.series):,} series{how}."
    if story.history and len(experts) > 1 and story.history.weighed.any():
        yield _carriers(story.history, experts)
    for interval in audit.intervals or ():
        yield f"The {interval.level * 100:g}% interval held {interval.coverage:.1%} of outcomes."
    yield from sentences.switching(overview, audit)


def _hindsight(story: Story, experts: list[Expert]) -> str:
    each = " for each series" if story.overview.series > 1 else ""
    text = f"The {rival_name(story.rivals[1], story.audit)} is picked{each} in hindsight"
    if any(0 < expert.rows < story.audit.scored_rows for expert in experts):
        text += ", by its own rows, and counts as the plain mean wherever it was absent"
    return text + "."


def _carriers(history: History, experts: list[Expert]) -> str:
    names = [each.name for each in sorted(experts, key=lambda each: each.columns)]

    def heaviest(weights: Floats) -> str:
        if standing(weights.max(), weights.min()) == 0:
            return "the experts had equal weights"
        top = [k for k in np.argsort(-weights)[: min(3, len(names) - 1)] if weights[k] >= 0.0005]
        shares = [f"{names[k]} ({weights[k]:.{int(weights[k] < 0.1)}%})" for k in top]
        return f"the most weight went to {in_a_list(shares or ['none'])}"

    text = f"On average, {heaviest(history.mean_weights())}."
    first, last = history.steps[history.weighed].min(), history.steps[history.weighed].max()
    if last - first >= _LONG_ENOUGH:
        late = history.mean_weights(from_step=int(last - (last - first) // 10))
        text += f" In the last tenth of the rounds, {heaviest(late)}."
    return text


def _subject(story: Story) -> str:
    if story.overview.rule is None:
        return "The audited forecast"
    if story.overview.features is not None:
        return "The online model"
    return "The combined forecast" if story.overview.loss_name else "The allocation"
