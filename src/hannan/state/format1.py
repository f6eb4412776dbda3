"""Files of format 1, as format 2 would have saved them."""

import numpy as np

from hannan.regret.evidence import MEANWHILE
from hannan.state.archive import Entries, Header, Stored, under, within
from hannan.state.format1_intervals import upgrade_interval_caches, upgrade_trackers
from hannan.state.format1_models import label_caches, upgrade_caches, upgrade_models
from hannan.state.job import DEFAULT_WINDOW, Job
from hannan.state.settings import rooms_of
from hannan.state.snapshot import AHEAD, DONE, WAITING

_SAME = {
    "series": "series",
    "time": "time",
    "rank": "id",
    "known_at": "known_at",
    "outcome": "outcome",
}


def upgraded_job(
    header: Header, nested: dict[str, Stored], whole: Stored
) -> tuple[Header, dict[str, Stored]]:
    """A whole state becomes the one partition of a job. Each is upgraded when a run needs it."""
    job = {"settings": header["settings"], "retired": [], "window": DEFAULT_WINDOW}
    first = {"number": 1, "digest": "", "new_names": 0}
    if "parts" in header:  # which did not record the partitions that its latest run changed
        job |= {"names": header["experts"], "prior": {}, "runs": [first]}
        partitions = {name.replace("parts", "partitions"): part for name, part in nested.items()}
        return job | {"partitions": len(header["parts"])}, partitions
    now, before = header["snapshots"]["now"], header["snapshots"].get("before")
    names, known = now["experts"], len(before["experts"]) if before else 0
    latest = {
        "number": 1 + bool(before),
        "digest": header["latest_table"],
        "new_names": len(names) - known,
    }
    prior = {} if "class" in header["settings"] else dict(zip(names, now["prior"], strict=True))
    job |= {"names": names, "prior": prior, "runs": [first] * bool(before) + [latest]}
    return job | {"partitions": 1}, {"partitions/0": whole}


def upgraded_partition(header: Header, entries: Entries, job: Job) -> tuple[Header, Entries]:
    """Its learners are both the checkpoint and the head, so the window opens from here on."""
    snapshots = header["snapshots"]
    is_undoable = job.runs[-1].digest == header["latest_table"]
    run = job.runs[-1].number if is_undoable else 1
    details, arrays = _upgraded_snapshot(snapshots["now"], within(entries, "now"), job, run)
    if is_undoable and "before" in snapshots:
        details["earlier"], earlier = _upgraded_snapshot(
            snapshots["before"], within(entries, "before"), job, 1
        )
        arrays |= under("earlier", earlier)
    elif is_undoable:  # the job's first run, before which there was nothing
        details["settled_run"] = 0
    return details, arrays


def _upgraded_snapshot(
    details: Header, entries: Entries, job: Job, run: int
) -> tuple[Header, Entries]:
    rows, settings = within(entries, "rows"), job.settings
    forecast, count = rows["forecast"], len(rows["forecast"])
    was_issued = np.isfinite(forecast)
    stages = np.where(rows["learned"], DONE, np.where(np.isinf(forecast), AHEAD, WAITING))
    had_inputs = was_issued & ~rows["learned"]  # only these rows kept their inputs and caches

    def every_row(values: np.ndarray) -> np.ndarray:
        spread = np.full((count, values.shape[1]), np.nan)
        spread[had_inputs] = values
        return spread

    issued, old_caches = np.where(was_issued, forecast, np.nan)[:, None], every_row(rows["note"])
    context = np.full((count, len(rooms_of(settings))), np.nan)
    if "class" in settings:  # a cache held the model's outputs, several past two classes
        issued = old_caches if old_caches.shape[1] > 1 else issued
        caches = label_caches(settings["rule"], *issued.shape)
    else:
        caches = upgrade_caches(settings["rule"], bool(settings["pool"]), old_caches)
        caches = np.hstack([caches, context])
    if settings.get("interval"):
        issued = np.hstack([issued, rows["interval"][:, :2]])
        caches = np.hstack([caches, upgrade_interval_caches(rows["interval"])])
    journal = {new: rows[old] for old, new in _SAME.items()}
    journal |= {"run": np.full(count, run), "issued": issued, "inputs": every_row(rows["experts"])}
    cached = np.column_stack([forecast, caches, np.zeros((count, MEANWHILE))])
    journal |= {"stated_error": np.full(count, np.nan), "context": context}
    snapshot = {"stages": stages, "cached": cached[stages == WAITING]}
    models = upgrade_models(settings["rule"], within(entries, "models"))
    snapshot |= under("learned", upgrade_trackers(models, "intervals", "id_keys" in entries))
    edits = dict.fromkeys(["row", "column", "old", "run", "time"], np.empty(0, np.int64))
    arrays = entries | under("journal", journal) | under("edits", edits)
    header = {
        "names": details["experts"],
        "clock": details["clock"],
        "dated": settings["known_at"] is not None,
        "run": run,
        "settled_run": run,
        "upgraded": True,
    }
    return header, arrays | under("checkpoint", snapshot) | under("head", snapshot)


def upgraded_live(header: Header, entries: Entries) -> tuple[Header, Entries]:
    arrays, rows = upgrade_models(header["settings"]["rule"], entries), within(entries, "rows")
    if header["kind"] != "combiner":
        keys, lengths = zip(*header["waiting"], strict=True) if header["waiting"] else ((), ())
        ends = dict.fromkeys(
            ["rows/values_ends", "rows/columns_ends"], np.cumsum(lengths, dtype=int)
        )
        caches = {"rows/cache": np.empty(0), "rows/cache_ends": np.zeros(len(keys), dtype=int)}
        return header | {"waiting": list(keys)}, arrays | ends | caches
    # The rows were the one without a key, the latest, and then those with keys.
    order = [*[0] * header["is_open"], *range(2, len(rows["row"])), 1]
    intervals = upgrade_interval_caches(rows["interval"])
    arrays = upgrade_trackers(arrays, "interval", by_horizon=False)
    fields = {
        "inputs": rows["row"],
        "cache": upgrade_caches(header["settings"]["rule"], False, rows["note"]),
        "interval": intervals if header["settings"]["interval"] else intervals[:, :0],
        "forecast": rows["forecast"][:, None],
    }
    for name, values in fields.items():
        ends = values.shape[1] * np.arange(1, len(order) + 1)
        arrays |= {f"rows/{name}": values[order].ravel(), f"rows/{name}_ends": ends}
    return header | {"waiting": [None] * header["is_open"] + header["keys"]}, arrays
