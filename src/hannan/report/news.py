"""What is new in a job: what came in and went out, how it is going, and the alarms."""

import math
from collections.abc import Iterable, Sequence

from hannan.monitor.alarms import Alarm
from hannan.monitor.health import Health
from hannan.report.overview import Overview
from hannan.report.words import Measure, counted, in_a_list, some
from hannan.state.changes import Changes
from hannan.state.undo import REBUILD

_ALARMS_SHOWN = 10


def what_changed(changes: Changes) -> Iterable[str]:
    if changes.dry_run:
        yield "This is a dry run, so the state is unchanged."
    elif changes.retry:
        yield "This is the latest run's table, so that run was repeated and the state is unchanged."
    counts = {
        "new outcome": changes.outcomes,
        "revised outcome": changes.revised_outcomes,
        "withdrawn outcome": changes.withdrawn_outcomes,
    }
    came = [counted(count, thing) for thing, count in counts.items() if count] or ["no outcome"]
    yield f"In: {in_a_list(came)}. Out: {counted(changes.forecasts, 'forecast')}."
    yield f"State: learned from {counted(changes.learned)}; {changes.waiting:,} waiting."
    if changes.new_series:
        yield f"New series: {changes.new_series:,}."
    if changes.new_experts:
        yield f"New columns: {some(changes.new_experts)}."
    if changes.repeated_rows:
        yield f"The forecast of an earlier run is given again for {counted(changes.repeated_rows)}."
    if changes.changed_forecasts:
        yield f"The experts' forecasts changed too late in {counted(changes.changed_forecasts)}."
    if changes.expired:
        yield f"Stopped waiting for the outcomes of {counted(changes.expired)}."
    yield from _corrections(changes)


def _corrections(changes: Changes) -> Iterable[str]:
    too_late = changes.revised_too_late
    if (relearned := changes.revised_outcomes + changes.withdrawn_outcomes - too_late) > 0:
        yield f"Relearned with {counted(relearned, 'correction')}. Issued forecasts stay as issued."
    lost = [counted(too_late, "corrected outcome")] * bool(too_late)
    if changes.earlier_rows:
        missed = f" ({changes.missed_rows:,} with forecasts)" * bool(changes.missed_rows)
        lost.append(counted(changes.earlier_rows) + missed)
    if lost:
        yield f"Passed over {in_a_list(lost)} from before the state's window; {REBUILD}."


def latest_scores(overview: Overview, health: Health) -> Iterable[str]:
    """Figures side by side, since one round's ratio is mostly noise."""
    if absent := health.absentees():
        yield f"Newly absent, where experts often come and go: {some(absent)}."
    if (found := health.latest_and_before()) is None:
        return
    measure, (latest, before) = Measure(overview.loss_name), found
    spans = f"On the {counted(latest.rows, 'latest outcome')}", "Over the {} before"
    for span, (rounds, rows, ours, mean) in zip(spans, (latest, before), strict=True):
        if rows:
            rival = "" if math.isnan(mean) else f" (plain mean {measure.text(mean, rows)})"
            own = f"{measure.name} {measure.text(ours, rows)}"
            yield f"{span.format(counted(rounds, 'round'))}: {own}{rival}."


def alarm_sentences(alarms: Sequence[Alarm]) -> list[str]:
    rest = len(alarms) - _ALARMS_SHOWN
    more = [f"And {rest:,} more (--json lists them all)."] * (rest > 0)
    return [*map(str, alarms[:_ALARMS_SHOWN]), *more]
