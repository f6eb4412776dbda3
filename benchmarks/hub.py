"""Reading a synthetic hub of FluSight's size, against a Polars read and pivot.

python benchmarks/hub.py [SHARE], where 0.1 takes a tenth of the rounds.
"""

import json
import subprocess
import sys
import time
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import polars as pl
from harness import SCRATCH, show, show_header

from hannan.tables import Roles, read_panel, read_table
from hannan.tables.layouts.hub.reading import Hub

MODELS, SEASONS, WEEKS = 90, 3, 28
ACTIVE = 0.45  # the share of models that take part in a season
PLACES = ["US", *(f"{k:02}" for k in range(1, 53))]
LEVELS = [0.01, 0.025, *(k / 20 for k in range(1, 20)), 0.975, 0.99]
HORIZONS, TARGET, WEEK = [-1, 0, 1, 2, 3], "wk inc flu hosp", timedelta(weeks=1)


def make_hub(hub, share):
    rng, first = np.random.default_rng(0), date(2023, 10, 14)
    weeks = range(max(1, round(WEEKS * share)))
    seasons = [[first + (52 * k + week) * WEEK for week in weeks] for k in range(SEASONS)]
    dates = [first + k * WEEK for k in range(-1, 52 * SEASONS)]
    ids = {"reference_date": dates, "target": [TARGET], "horizon": HORIZONS}
    ids |= {"location": PLACES, "target_end_date": dates}
    task = {
        "task_ids": {name: {"required": None, "optional": each} for name, each in ids.items()},
        "output_type": {"quantile": {"output_type_id": {"required": LEVELS}, "value": {}}},
        "target_metadata": [{"target_keys": {"target": TARGET}, "time_unit": "week"}],
    }
    due = {"relative_to": "reference_date", "start": -6, "end": -3}
    rounds = {"round_id_from_variable": True, "round_id": "reference_date", "submissions_due": due}
    for folder in "hub-config", "target-data", *(f"model-output/t-{k}" for k in range(MODELS)):
        (hub / folder).mkdir(parents=True)
    config = {"rounds": [rounds | {"model_tasks": [task]}]}
    (hub / "hub-config" / "tasks.json").write_text(json.dumps(config, default=str))

    places = pl.DataFrame({"location": PLACES})
    seen = places.join(pl.DataFrame({"date": dates}), how="cross")
    seen = seen.with_columns(observation=rng.poisson(100, len(seen)))
    seen.write_csv(hub / "target-data" / "time-series.csv")
    grid = places.join(pl.DataFrame({"horizon": HORIZONS}), how="cross")
    grid = grid.join(pl.DataFrame({"output_type_id": LEVELS}), how="cross")
    for days in seasons:
        for model in np.flatnonzero(rng.random(MODELS) < ACTIVE):
            # Teams differ in the places that they cover, and in the order of their rows.
            own = grid.filter(pl.col("location").is_in([p for p in PLACES if rng.random() < 0.97]))
            own = own.sort("horizon", maintain_order=True) if model % 2 else own
            for day in days:
                own.with_columns(
                    reference_date=day,
                    target=pl.lit(TARGET),
                    target_end_date=day + pl.duration(weeks="horizon"),
                    output_type=pl.lit("quantile"),
                    value=(75 + 50 * pl.col("output_type_id") + rng.normal(0, 5)).round(3),
                ).write_csv(hub / "model-output" / f"t-{model}" / f"{day}-t-{model}.csv")


def by_hannan(hub):
    opened = Hub(hub, Roles(), None, read_table)
    table = opened.table(opened.outputs[0])
    return read_panel(table, table.roles).forecasts.shape


def by_polars(hub):
    files = sorted(hub.glob("model-output/*/*.csv"))
    options = {"schema_overrides": {"location": pl.String}}
    rows = pl.concat(
        pl.read_csv(file, **options).with_columns(model=pl.lit(file.parent.name)) for file in files
    )
    return rows.pivot("model", values="value").shape


def measure(reader, hub):
    """CPU seconds and peak bytes, in a process of its own."""
    printed = subprocess.check_output([sys.executable, __file__, reader.__name__, hub])
    return json.loads(printed)


def main(share=1):
    hub = Path(SCRATCH.name, "hub")
    make_hub(hub, float(share))
    (ours, memory), (theirs, _) = measure(by_hannan, hub), measure(by_polars, hub)
    show("reading a hub", ours / theirs, "a Polars read and pivot, in CPU time", 1.5)
    show("peak memory, reading a hub", memory / 2e9, "a cap of 2 GB", 1)


if __name__ == "__main__" and len(sys.argv) == 3:
    start = time.process_time()
    globals()[sys.argv[1]](Path(sys.argv[2]))
    peak = Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]
    print([time.process_time() - start, 1024 * int(peak)])
elif __name__ == "__main__":
    show_header()
    main(*sys.argv[1:])
