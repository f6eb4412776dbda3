"""What both the terminal and the page say of a run."""

from collections.abc import Iterable

from hannan.regret.audit import Audit, Guarantee, QuantileRecord
from hannan.report.news import what_changed
from hannan.report.overview import Overview
from hannan.report.story import Story
from hannan.report.words import capitalised, counted, figure, rival_name, some, with_reasons

NOTHING_SCORED = "No row has both a forecast and an outcome, so there is nothing to score."
TELLS_NOTHING = "tells nothing"
_LEVELS_SHOWN = 9


def extent(overview: Overview) -> str:
    series = f" in {overview.series:,} series" if overview.series > 1 else ""
    order = f"in order of {overview.time_column}" if overview.time_column else "in row order"
    return f"{counted(overview.rows)}{series}, {order}"


def what_ran(overview: Overview, audit: Audit) -> Iterable[str]:
    rule = f"rule {overview.rule}" if overview.rule else "forecasts made elsewhere"
    levels = f"; quantile {some(overview.quantiles)}" if overview.quantiles else ""
    if len(each := overview.quantiles) > _LEVELS_SHOWN:
        levels = f"; {len(each)} quantiles from {each[0]} to {each[-1]}"
    yield f"{extent(overview)}{levels}; {rule}."
    yield from overview.notes
    yield from oracle(audit)
    role, names = (
        ("Experts", [name for name in audit.experts if name not in overview.retired])
        if overview.features is None
        else ("Features", overview.features)
    )
    yield f"{role} ({len(names):,}): {some(names)}"
    if classes := overview.classes:
        meaning = f"; the forecast is the probability of {classes[1]}" if len(classes) == 2 else ""
        yield f"Classes: {some(classes)}{meaning}."
    if overview.skipped_columns:
        yield f"Not {role.lower()}: {with_reasons(overview.skipped_columns)}"
    # A job's tables often hold only forecasts or only outcomes, and `what_changed` counts both.
    if overview.rows_without_forecast and not overview.state:
        cause = "every expert is absent" if overview.rule else "it is empty, or every expert is"
        yield f"No forecast for {counted(overview.rows_without_forecast)}: {cause}."
    if overview.rows_without_outcome and not overview.state:
        yield f"No outcome for {counted(overview.rows_without_outcome)}: not scored."
    if overview.state:
        yield from what_changed(overview.state)


def oracle(audit: Audit) -> Iterable[str]:
    if audit.oracle:
        yield f"This run is an oracle: it was {audit.oracle}."


def hindsight(story: Story) -> str:
    each = ", for each series" if story.overview.series > 1 else ""
    text = f'Each "best" is chosen in hindsight{each}. Negative regret means this run did better.'
    if story.weighs_series_alike:
        text += " Regret adds up the losses as they are, so large series count most."
    audit = story.audit
    if audit.verdict and any(0 < each.rows < audit.scored_rows for each in audit.experts.values()):
        text += " For regret, an absent expert counts as the plain mean."
    return text


def regrets(story: Story) -> Iterable[str]:
    """Against what the verdict leaves out. A total is no percentage, so the two cannot disagree."""
    told = {"mean", "median", "best_member", *["best_expert"] * story.best_expert_is_filled}
    figures = [
        f"{rival_name(name, story.audit)} {figure(each.regret, digits=4)}"
        for name, each in story.comparators.items()
        if name not in told
    ]
    each = " for each series" * (story.overview.series > 1)
    if figures:
        yield (
            f"Total regret in {story.overview.loss_name} loss, against choices made{each} in "
            f"hindsight (negative is a win): {'; '.join(figures)}."
        )


def sums(audit: Audit) -> Iterable[str]:
    if not (found := (audit.lifetime or audit).sums) or not found.checked:
        return
    if found.violations:
        yield f"Sums: violated in {found.violations:,} of {found.checked:,} cross-sections."
        return
    before, after = figure(found.weighted_loss_before), figure(found.weighted_loss_after)
    yield (
        f"Sums: hold in all {found.checked:,} checked cross-sections. Making forecasts add up took "
        f"their weighted square loss from {before} to {after}."
    )


def coverage(audit: Audit) -> Iterable[str]:
    yield from sums(audit)
    if audit.weighted_interval_score is not None:
        yield f"Weighted interval score: {figure(audit.weighted_interval_score)}."
    if audit.quantiles:
        last = len(audit.quantiles) - 1
        shown = range(last + 1) if last < _LEVELS_SHOWN else [round(last * k / 4) for k in range(5)]
        yield f"{capitalised(at_or_below([audit.quantiles[k] for k in shown]))}."
    for interval in audit.intervals or ():
        promise = " It promises that share in the long run, and not for each row."
        yield (
            f"The {interval.level * 100:g}% interval covered {interval.coverage:.1%} of outcomes, "
            f"with a mean width of {figure(interval.mean_width)}."
            f"{promise if interval is audit.interval else ''}"
        )


def at_or_below(quantiles: Iterable[QuantileRecord]) -> str:
    shares = [f"{each.coverage:.1%} for {each.level:g}" for each in quantiles]
    return f"outcomes at or below the quantile: {some(shares)}"


def unmet_assumptions(found: Guarantee) -> str:
    reasons = " and ".join(f'"{unmet.name}" ({unmet.detail})' for unmet in found.unmet)
    return f"It assumes {reasons}."


def guarantee_status(found: Guarantee) -> str:
    """A bound that the run could not have broken is no achievement."""
    return TELLS_NOTHING if found.verdict == "holds" and not found.informative else found.verdict


def guarantee(audit: Audit) -> str:
    if audit.lifetime:
        sentence = guarantee(audit.lifetime).replace("this run's", "the job's")
        return f"{sentence} This is over the job's whole life."
    found = audit.guarantee
    if found.unmet:
        return f"Guarantee: does not apply. {unmet_assumptions(found)}"
    if found.bound is None:
        return "Guarantee: none claimed."
    rival = rival_name(audit.comparator, audit)
    if audit.comparator == "best_member":
        rival += " (the plain mean is one)" if audit.experts else " (a running constant is one)"
    if guarantee_status(found) == TELLS_NOTHING:
        return (
            f"Guarantee: {TELLS_NOTHING} here. Its bound on regret against the {rival} is "
            f"{figure(found.bound)}, more than this run's whole loss of {figure(audit.loss)}. "
            f"That regret is {figure(audit.regret)}."
        )
    return (
        f"Guarantee: {found.verdict}. Regret against the {rival} is "
        f"{figure(audit.regret)}, and its bound is {figure(found.bound)}."
    )


def switching(overview: Overview, audit: Audit) -> Iterable[str]:
    test = audit.shuffle_test
    if test is None or test.gain <= 0:
        return
    if test.p_value > 0.05:
        finding = "no more than chance can explain"
    else:
        finding = "more than chance: the order of the rows matters"
        finding += ", as under drift or lasting errors" if overview.time_column else ""
    evidence = f"p = {test.p_value:.2g} against shuffled rounds"
    yield f"Switching beats the best expert by {finding} ({evidence})."
