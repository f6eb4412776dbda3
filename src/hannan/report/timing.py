"""What each forecast was allowed to know, in words."""

import numpy as np

from hannan.tables import Panel
from hannan.tables.steps import DAY
from hannan.tables.table import ROW

_ROWS_AT_A_GLANCE = 100_000


def timing_sentences(panel: Panel | None, delay: int) -> list[str]:
    sentences = [f"Timing: each forecast used only {_known(panel, delay)}."]
    if panel and panel.known_at is None and not panel.roles.round and _within_a_day(panel):
        sentences.append(
            "Rows are less than a day apart: if a whole day is forecast at once, say --round day."
        )
    return sentences


def _known(panel: Panel | None, delay: int) -> str:
    if panel is None or panel.time_column in (None, ROW):
        return _earlier("rows", delay)
    roles, time = panel.roles, " and ".join([str(panel.time_column), *panel.roles.time_parts])
    if panel.reach:
        steps = f"{roles.horizon} steps" + (f" of {panel.reach.step}" if panel.reach.step else "")
        outcomes = f"outcomes whose {roles.known_at} had come" if roles.known_at else "outcomes due"
        if panel.reach.from_issue_date:
            return f"{outcomes} by its {time}, taking it to be for {steps} later"
        return f"{outcomes} by the time it was made, {steps} before its {time}"
    if roles.known_at:
        made = f"the start of its round of {roles.round}" if roles.round else f"its {time}"
        return f"outcomes whose {roles.known_at} was no later than {made}"
    if roles.round:
        return _earlier(f"rounds of {roles.round}", delay)
    return _earlier("rounds", delay) if delay else f"the outcomes of rows with an earlier {time}"


def _earlier(rounds: str, delay: int) -> str:
    if delay:
        return f"outcomes from at least {delay + 1:,} {rounds} before it"
    return f"the outcomes of earlier {rounds}"


def _within_a_day(panel: Panel) -> bool:
    if panel.time is None or "dates" not in panel.clock:
        return False
    time = panel.time if panel.series is None else panel.time[panel.series == panel.series[0]]
    gaps = np.diff(np.unique(time[:_ROWS_AT_A_GLANCE]))
    day = DAY * (1000 if panel.clock.endswith("nanoseconds") else 1)
    return bool((gaps < day * 23 // 24).any())  # the shortest day has 23 hours
