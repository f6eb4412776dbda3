"""A job and its states as the fields of format 2. Each quoted name is part of the format."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from hannan.regret.record import with_unknown_past
from hannan.state import format1
from hannan.state.archive import (
    Entries,
    Header,
    Stored,
    fitting,
    pack,
    reading,
    under,
    unpack,
    within,
)
from hannan.state.forgotten import Forgotten
from hannan.state.job import Job, PastRun
from hannan.state.journal import Edits, Journal
from hannan.state.snapshot import Snapshot
from hannan.state.state import State
from hannan.tasks.task import Resumable

_JOURNAL = (
    "series",
    "time",
    "id",
    "run",
    "known_at",
    "outcome",
    "stated_error",
    "issued",
    "context",
    "inputs",
)
_EDITS = "row", "column", "old", "run", "time"
_FORGOTTEN = "count", "checksum"
_RUN = "number", "digest", "new_names"


def job_header(job: Job) -> Header:
    return {
        "settings": job.settings,
        "names": job.names,
        "prior": job.prior,
        "retired": job.retired,
        "window": job.window,
        "runs": [dict(zip(_RUN, run, strict=True)) for run in job.runs],
    }


def job_of(header: Header) -> Job:
    return Job(
        settings=dict(header["settings"]),
        names=list(header["names"]),
        prior=dict(header["prior"]),
        retired=list(header["retired"]),
        window=int(header["window"]),
        runs=[PastRun(*(run[name] for name in _RUN)) for run in header["runs"]],
    )


def packed(state: State) -> bytes:
    return pack("partition", *_flattened(state))


def unpacked(stored: Stored | bytes, job: Job, task: Resumable, path: Path) -> State:
    header, entries = unpack(stored, path)
    with reading(path):
        if header["version"] == 1:
            header, entries = format1.upgraded_partition(header, entries, job)
        return _state_of(header, entries, job, task)


def _flattened(state: State) -> tuple[Header, Entries]:
    state = state.without_unused_ids()
    keys = {"series_keys": state.series_keys, "id_keys": state.id_keys}
    entries = {name: frame for name, frame in keys.items() if frame is not None}
    entries |= under("journal", dict(zip(_JOURNAL, state.journal, strict=True)))
    entries |= under("edits", dict(zip(_EDITS, state.edits, strict=True)))
    entries |= under("forgotten", dict(zip(_FORGOTTEN, state.forgotten, strict=True)))
    for name, (learned, stages, cached) in ("checkpoint", state.checkpoint), ("head", state.head):
        arrays = under("learned", dict(sorted(learned.items())))
        entries |= under(name, {"stages": stages, "cached": cached, **arrays})
    header = {
        "names": state.names,
        "clock": state.clock,
        "dated": state.is_dated,
        "run": state.run,
        "settled_run": state.settled_run,
    }
    if state.earlier:
        header["earlier"], arrays = _flattened(state.earlier)
        entries |= under("earlier", arrays)
    return header, entries


def _state_of(header: Header, entries: Entries, job: Job, task: Resumable) -> State:
    def fields(folder: str, names: tuple[str, ...]) -> list[Any]:
        return [entries[f"{folder}/{name}"] for name in names]

    def snapshot(name: str) -> Snapshot:
        return Snapshot(within(entries, f"{name}/learned"), *fields(name, ("stages", "cached")))

    earlier = header.get("earlier")
    state = State(
        settings=job.settings,
        names=list(header["names"]),
        clock=header["clock"],
        is_dated=header["dated"],
        series_keys=entries.get("series_keys"),
        id_keys=entries.get("id_keys"),
        journal=Journal(*fields("journal", _JOURNAL)),
        checkpoint=snapshot("checkpoint"),
        head=snapshot("head"),
        forgotten=Forgotten(*fields("forgotten", _FORGOTTEN)),
        edits=Edits(*fields("edits", _EDITS)),
        run=header["run"],
        settled_run=header["settled_run"],
        earlier=earlier and _state_of(earlier, within(entries, "earlier"), job, task),
    )
    fresh = state.untaught(task, one=not header.get("upgraded"))
    checkpoint, head = (
        each._replace(learned=each.learned and fitting(_completed(each, fresh, header), fresh))
        for each in (state.checkpoint, state.head)
    )
    return replace(state, checkpoint=checkpoint, head=head)


def _completed(snapshot: Snapshot, fresh: Entries, header: Header) -> Entries:
    """What an older format did not keep starts afresh."""
    return (
        with_unknown_past(fresh) | snapshot.learned if header.get("upgraded") else snapshot.learned
    )
