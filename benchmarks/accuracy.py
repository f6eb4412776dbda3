"""The default rule on real tables: beside opera, without each part, and with other constants.

Every figure is a total loss over the plain mean's. It needs the tables in ../shared.
"""

import json
import sys
from contextlib import nullcontext
from pathlib import Path
from unittest.mock import patch

import numpy as np

import hannan
from hannan.reductions import top_combiner
from hannan.reductions.auto import Auto, recipe

TABLES = Path(__file__).parents[2] / "shared" / "data" / "forecasts"
if not TABLES.is_dir():
    sys.exit(f"Skipped: {TABLES} is absent.")
TASKS = json.loads((TABLES / "tasks.json").read_text())


def ratios(change=None, **options):
    found = []
    for name, task in TASKS.items():
        roles = {"time": "time", "known_at": "known_at"} | {
            r: task[r] for r in ("by", "pool", "loss")
        }
        level = "quantile" if task["loss"] == "pinball" else None
        with change or nullcontext():
            run = hannan.combine(TABLES / f"{name}.parquet", "y", quantile=level, **roles | options)
            audit = run.audit(switches=0)
        found.append(audit.loss / audit.comparators["mean"].loss)
    return np.array(found)


def show(name, row):
    print(f"| {name} |", *(f"{x:.3f} |" for x in [*row, np.exp(np.log(row).mean())]), flush=True)


def with_ridges(*memories, variance=recipe.PRIOR_VARIANCE):
    return patch.object(Auto, "ridges", [(memory, variance) for memory in memories])


PARTS = {
    "without corrections": patch.object(Auto, "corrects", False),
    "without ridges": with_ridges(),
    "with only the first mixture": patch.object(Auto, "mixtures", Auto.mixtures[:1]),
}
CONSTANTS = [
    *(patch.object(top_combiner, "_BOLDNESS", value) for value in (0.25, 1.0)),
    *(patch.object(recipe, "PRIOR_VARIANCE", value) for value in (0.03, 0.3)),
    *(patch.object(recipe, "LONG", value) for value in (0.95, 0.99)),
    *(patch.object(recipe, "SHORT", value) for value in (0.6, 0.9)),
    *(with_ridges(1.0, 0.98, variance=value) for value in (0.03, 0.3)),
    *(with_ridges(1.0, memory) for memory in (0.95, 0.99)),
]

print("| |", *(f"{name.replace('_', ' ')} |" for name in TASKS), "geometric mean |")
print("|---|" + "--:|" * (len(TASKS) + 1))
default = ratios()
show("**`auto`**", default)
show("opera's default", [task["opera"]["MLpol"] for task in TASKS.values()])
show("opera's best for each table", [min(task["opera"].values()) for task in TASKS.values()])
show("`convex`", ratios(rule="convex"))
show("`auto` without `--pool`", ratios(pool=None))
for name, change in PARTS.items():
    show(f"`auto` {name}", ratios(change))

variants = np.array([default, *map(ratios, CONSTANTS)])
show("`auto`, worst of 12 changed constants", variants.max(axis=0))
on_the_others = np.log(variants).sum(axis=1, keepdims=True) - np.log(variants)
show(
    "`auto`, constants picked on the other tables", variants[on_the_others.argmin(axis=0), range(8)]
)
