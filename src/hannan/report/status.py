"""What both the terminal and the page say of a saved job."""

from collections.abc import Iterable
from typing import Any

from hannan.report.layout import Grid, Row, Tile, versus
from hannan.report.sentences import at_or_below, guarantee_status, unmet_assumptions
from hannan.report.words import (
    RIVALS,
    Measure,
    capitalised,
    counted,
    figure,
    some,
    standing,
)
from hannan.state.status import ExpertStatus, Losses, Status
from hannan.tables.picking import described


def measure_of(status: Status) -> Measure:
    return Measure(None if status.command == "allocate" else status.options["loss"])


def headline(status: Status) -> str:
    if not (recent := status.recent):
        return "There is nothing recent to score"
    name, loss = next(iter(recent.rivals.items()))
    verb = ("matched", "trailed", "beaten")[standing(recent.loss, loss)]
    return f"Lately, the job has {verb} the {RIVALS[name]}"


def tiles(status: Status) -> Iterable[Tile]:
    yield Tile("The present", status.present or "none", f"{counted(status.waiting)} waiting")
    measure = measure_of(status)
    for label, losses in ("Recent", status.recent), ("Lifetime", status.lifetime):
        if losses:
            value, note, tone = measure.text(losses.loss, losses.rows), counted(losses.rows), ""
            for name, loss in list(losses.rivals.items())[:1]:
                verdict, tone = _versus(measure, losses.loss, loss, losses.rows)
                link = "as" if verdict == "the same" else "than"
                note = f"{verdict} {link} the {RIVALS[name]}'s"
            yield Tile(f"{label} {measure.name}", value, note, tone)
    verdict = guarantee_status(status.guarantee)
    yield Tile("Guarantee", verdict, "over the job's life", "worse" * (verdict == "violated"))


def where_it_stands(status: Status) -> Iterable[str]:
    if status.present:
        behind = status.series - status.series_at_present
        others = f"; {behind:,} of {status.series:,} series stop earlier" if behind else ""
        yield f"The present is {status.present}{others}."
    if status.waiting:
        yield f"Waiting for an outcome: {counted(status.waiting)}, since {status.waiting_since}."
    else:
        yield "No row is waiting for an outcome."
    if status.unlearned:
        yield f"Scored, and to be learned from when due: {counted(status.unlearned)}."
    if retired := [name for name, expert in status.experts.items() if expert.retired]:
        yield f"Retired: {some(retired)}."
    if not status.record_is_whole:
        yield "The lifetime figures begin where this job's state of format 1 ended."


def the_job(status: Status) -> Iterable[str]:
    series = f" of {status.series:,} series" if status.series > 1 else ""
    outcomes = counted(status.outcomes, "row" if status.command == "allocate" else "outcome")
    runs = counted(status.runs, "run")
    yield f"A job of hannan {status.command}{series}, with {outcomes} in {runs}."
    yield f"Options: {' '.join(_options(status))}"
    undoable = f"{counted(status.undoable_runs, 'run')} can be undone"
    yield f"The window is {counted(status.window, 'round')}, and {undoable}."
    if status.features is not None:
        yield f"Features ({len(status.features):,}): {some(status.features)}"


def loss_grid(status: Status) -> Grid | None:
    """Each period has a column of losses, and one that holds the job's against them."""
    periods, measure = _periods(status), measure_of(status)
    if not periods:
        return None
    ours = [(measure.text(each.loss, each.rows), "") for each in periods.values()]
    rows = [Row("this job", [cell for pair in ours for cell in pair], "ours")]
    for name in [*periods.values()][-1].rivals:
        cells, tone = [], ""
        for each in periods.values():
            if name not in each.rivals:  # the best constant of a lifetime would need every row
                cells += ["", ""]
                continue
            verdict, tone = _versus(measure, each.loss, each.rivals[name], each.rows)
            cells += [measure.text(each.rivals[name], each.rows), verdict]
        rows.append(Row(RIVALS[name], cells, tone))
    return Grid([capitalised(measure.name), *_headings(status)], rows)


def about_losses(status: Status) -> Iterable[str]:
    for label, losses in _periods(status).items():
        notes = [counted(losses.rows, "scored row")]
        for found in losses.intervals or ():
            notes.append(f"the {found.level * 100:g}% interval covered {found.coverage:.1%}")
        if losses.quantiles:
            notes.append(at_or_below(losses.quantiles))
        yield f"{label}{' (the window)' * (losses is status.recent)}: {'; '.join(notes)}."


def evidence(status: Status) -> Iterable[str]:
    for rival, lead in status.leads.items():
        finding = "clearly ahead" if lead.low > 0 else "clearly behind" if lead.high < 0 else ""
        yield (
            f"Against the {RIVALS[rival]}, the job is {finding or 'not clearly ahead or behind'}: "
            f"its mean lead is {lead.mean:+.3f} ({lead.low:+.3f} to {lead.high:+.3f})."
        )
    if status.leads:
        yield (
            "A row's lead is the rival's loss minus the job's, over their sum. These 95% intervals "
            "are for the job's whole life, and hold however often they are read."
        )


def expert_grid(status: Status, most: int) -> Grid | None:
    """The heaviest first. Each is held against the job on the rows where it was present."""
    measure, rows = measure_of(status), []
    ranked = sorted(status.experts.items(), key=lambda each: (each[1].retired, _lightness(each[1])))
    for name, expert in ranked[:most]:
        weight = "" if expert.weight is None else f"{expert.weight:.1%}"
        seen, tone = expert.last_seen or "before the window", ""
        cells = ["retired" if expert.retired else weight, seen, f"{expert.lifetime.rows:,}"]
        for label in _periods(status):
            own = expert.lifetime if label == "Lifetime" else expert.recent
            loss, verdict, tone = "", "", ""
            if own.rows:
                loss = measure.text(own.loss, own.rows)
                verdict, tone = _versus(measure, own.loss + own.regret, own.loss, own.rows)
            cells += [loss, verdict]
        rows.append(Row(name, cells, tone))
    headings = ["Expert", "Weight", "Last seen", "Rows", *_headings(status)]
    return Grid(headings, rows) if rows else None


def about_experts(status: Status, most: int) -> Iterable[str]:
    averaged = ", averaged over the series" if status.series > 1 else ""
    name = measure_of(status).name
    yield f"Weights are the next round's{averaged}. An expert's {name} is on its own rows."
    if (rest := len(status.experts) - most) > 0:
        yield f"There are {rest:,} more experts, which --json lists."


def series_grid(status: Status) -> Grid | None:
    measure, rows = measure_of(status), []
    for each in status.worst_series if status.series > 1 else ():
        verdict, tone = _versus(measure, each.loss, each.mean, each.rows)
        losses = [measure.text(loss, each.rows) for loss in (each.loss, each.mean)]
        rows.append(Row(described(each.keys), [*losses, verdict], tone))
    headings = ["Series", f"Recent {measure.name}", "Plain mean's", "Job's is"]
    return Grid(headings, rows) if rows else None


def about_series(status: Status) -> str:
    return (
        f"In the window, the job trailed the plain mean in {status.series_behind_mean:,} of "
        f"{status.series:,} series. It lost the most to it in:"
    )


def guarantee(status: Status) -> str:
    found = status.guarantee
    start = f"Guarantee over the job's life: {guarantee_status(found)}."
    if found.unmet:
        return f"{start} {unmet_assumptions(found)}"
    if found.bound is None or found.regret is None:
        return start
    text = f"{start} Regret against the {RIVALS[str(found.comparator)]} is "
    text += figure(found.regret)
    if found.on_tangents is not None:
        text += f", and against any convex mix at most {figure(found.on_tangents)}"
    text += f". The bound is {figure(found.bound)}"
    if found.corrections:
        text += f", of which {figure(found.corrections)} is for forecasts issued before corrections"
    return text + ("." if found.informative else ": more than the job's whole loss.")


def _periods(status: Status) -> dict[str, Losses]:
    periods = {"Lifetime": status.lifetime, "Recent": status.recent}
    return {label: losses for label, losses in periods.items() if losses}


def _headings(status: Status) -> list[str]:
    return [text for label in _periods(status) for text in (label, "Job's is")]


def _lightness(expert: ExpertStatus) -> float:
    return -abs(expert.weight or 0)


def _versus(measure: Measure, ours: float, theirs: float, rows: int) -> tuple[str, str]:
    return versus(measure.of(ours, rows), measure.of(theirs, rows))


def _options(status: Status) -> Iterable[str]:
    """As they would be typed."""
    options: dict[str, Any] = dict(status.options)
    options["rule"] = options["rule"].removeprefix("linear ")
    options["prior"] = [f"{name}={weight:g}" for name, weight in options.get("prior", {}).items()]
    for name in "boldness", "loss_range":  # which only Python can set
        options.pop(name, None)
    if options.pop("gradient", True) is False:
        yield "--no-gradient"
    if status.command == "allocate":
        del options["loss"]
    if others := options.pop("other_quantiles", None):
        options["quantile"] = sorted([options["quantile"], *others])
    options["delay"] = options["delay"] or None
    for name, given in options.items():
        for value in given if isinstance(given, list) else [] if given is None else [given]:
            yield f"--{name.replace('_', '-')} {value}"
