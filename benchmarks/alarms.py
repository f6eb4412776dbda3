"""How often real tables raise an alarm, and how often a planted fault is named at once.

A daily run is played by showing the monitor what a state would hold on that day. The limits were
chosen on the first half of the tables. It needs the tables in ../shared.

    python benchmarks/alarms.py [design|check] [RULE]
"""

import json
import sys
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np

import hannan
from hannan.monitor.alarms import alarms_of
from hannan.monitor.health import health_of
from hannan.monitor.watched import Arrivals
from hannan.protocol.schedule import Timing

TABLES = Path(__file__).parents[2] / "shared" / "data" / "forecasts"
if not TABLES.is_dir():
    sys.exit(f"Skipped: {TABLES} is absent.")
TASKS = [
    (folder / f"{name}.parquet", task)
    for folder in (TABLES, TABLES / "wider")
    for name, task in json.loads((folder / "tasks.json").read_text()).items()
]
HALVES = {"design": TASKS[::2], "check": TASKS[1::2]}
MOST_RUNS, PLANTED = 100, 8


def whole(path, task, rule):
    roles = {role: task[role] or None for role in ("by", "id", "loss")}
    roles |= {"quantile": "quantile"} if task["loss"] == "pinball" else {"interval": 0.9}
    roles |= {"time": "time", "known_at": "known_at", "ignore": task["context"] or None}
    return hannan.combine(path, "y", rule=rule, **roles)._results.watched


def on_day(watched, times, day):
    """The rows that are remembered or waiting, with the outcomes that are known by then."""
    batch, timing = watched.batch, watched.batch.timing
    issued_on, told_on = times.searchsorted(timing.time), times.searchsorted(timing.known_at)
    latest = issued_on[told_on <= day].max(initial=0)
    rows = (issued_on <= day) & (issued_on >= latest - 30)
    issued_on, told_on = issued_on[rows], told_on[rows]
    outcomes = np.where(told_on <= day, batch.outcomes[rows], np.nan)
    timing = Timing(batch.series[rows], timing.time[rows], timing.known_at[rows])
    batch = replace(batch, inputs=batch.inputs[rows], outcomes=outcomes, timing=timing)
    told = np.where(np.isnan(outcomes), 0, told_on + 1)
    return watched._replace(
        batch=batch,
        issued=watched.issued[rows],
        new_inputs=issued_on == day,
        new_outcomes=told == day + 1,
        arrivals=Arrivals(issued_on + 1, told, np.zeros(batch.inputs.shape, bool)),
    )


def named(today):
    """Whether each fault is named. The expert is the one that is most often there."""
    batch = today.batch
    there = ~np.isnan(batch.inputs)
    k = (there.sum(axis=0) * there[today.new_inputs].any(axis=0)).argmax()
    for value in 0.0, np.nan:
        inputs = batch.inputs.copy()
        inputs[today.new_inputs & there[:, k], k] = value
        alarms = alarms_of(health_of(today._replace(batch=replace(batch, inputs=inputs))))
        yield any(alarm.expert == batch.names[k] for alarm in alarms)
    for unit in 1000, 0.001:
        outcomes = batch.outcomes * np.where(today.new_outcomes, unit, 1)
        alarms = alarms_of(health_of(today._replace(batch=replace(batch, outcomes=outcomes))))
        yield any(alarm.kind == "implausible" for alarm in alarms)


half, rule = [*sys.argv[1:], *["design", "auto"][len(sys.argv) - 1 :]]
print("| Table | Runs | With an alarm | Kinds | Zeros | Silent | x 1000 | / 1000 |")
print("|---|--:|--:|---|--:|--:|--:|--:|")
noisy = runs = 0
for path, task in HALVES[half]:
    watched = whole(path, task, rule)
    times = np.unique(watched.batch.timing.time)
    days = np.unique(np.linspace(1, len(times) - 1, MOST_RUNS).astype(int))
    raised = [{a.kind for a in alarms_of(health_of(on_day(watched, times, d)))} for d in days]
    late = np.linspace(len(times) // 2, len(times) - 1, PLANTED).astype(int)
    found = np.mean([list(named(on_day(watched, times, day))) for day in late], axis=0)
    kinds = ", ".join(f"{k} {n}" for k, n in Counter(k for day in raised for k in day).items())
    noisy, runs = noisy + sum(map(bool, raised)), runs + len(days)
    cells = path.stem, len(days), f"{np.mean([*map(bool, raised)]):.0%}", kinds
    print("|", " | ".join(map(str, [*cells, *(f"{x:.0%}" for x in found)])), "|", flush=True)
print(f"| all | {runs} | {noisy / runs:.1%} | | | | | |")
