"""A table and a state on common ground: one list of experts, of series and of ids, one clock."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from hannan.arrays import Floats, Ints
from hannan.errors import InputError
from hannan.learners.conformal import NOTE_SIZE
from hannan.names import loose_name
from hannan.state.archive import Entries
from hannan.state.forgotten import Forgotten
from hannan.state.keys import unite_experts, unite_keys
from hannan.state.ledger import UNISSUED, Ledger
from hannan.state.snapshot import Snapshot
from hannan.tables import Panel
from hannan.tables.keys import number_keys
from hannan.tables.times import NEVER, on_finer_scale
from hannan.tasks.problem import Problem


@dataclass(frozen=True)
class Aligned:
    experts: list[str]
    clock: str
    series_keys: pl.DataFrame | None
    id_keys: pl.DataFrame | None
    table: Ledger
    kept: Ledger
    forgotten: Forgotten
    saved_series: Ints  # where each of the state's series now is

    def grouped(self, without: Sequence[str | None]) -> Ints:
        """A code for each series, shared by those that differ only in these keys."""
        if self.series_keys is None:
            return np.zeros(1, dtype=np.int64)
        ignored = set(map(loose_name, without))
        kept = [key for key in self.series_keys if loose_name(key.name) not in ignored]
        return number_keys(kept)[0] if kept else np.zeros(self.series_keys.height, dtype=np.int64)

    def snapshot(
        self, prior: Floats, pools: Ints, rows: Ledger, forgotten: Forgotten, models: Entries
    ) -> Snapshot:
        used, ranks = np.unique(rows.rank, return_inverse=True)
        ids = None if self.id_keys is None else self.id_keys[used]
        names = self.experts, prior.tolist(), self.clock, self.series_keys, ids
        return Snapshot(*names, pools, rows._replace(rank=ranks), forgotten, models)


def align(panel: Panel, problem: Problem, saved: Snapshot | None, method: Any) -> Aligned:
    experts, columns = unite_experts(saved.experts if saved else [], panel.experts)
    series_keys, old_series, series = unite_keys(
        saved.series_keys if saved else None, panel.series_keys
    )
    id_keys, old_ids, ids = unite_keys(saved.id_keys if saved else None, panel.id_keys)
    table = _as_ledger(panel, problem, method.kept_size)
    absent = np.array([method.when_absent(name) for name in experts])
    table = _renumbered(table, series, ids, columns, absent)
    count = 1 if series_keys is None else series_keys.height
    forgotten = Forgotten(*np.zeros((2, count), dtype=np.int64))
    if saved is None:
        kept = table.take(slice(0))
        return Aligned(
            experts, panel.clock, series_keys, id_keys, table, kept, forgotten, series[:0]
        )

    kept = _renumbered(saved.ledger, old_series, old_ids, list(range(len(saved.experts))), absent)
    forgotten.count[old_series], forgotten.checksum[old_series] = saved.forgotten
    for clock in saved.clock, panel.clock:
        ours, theirs = _on_clock(table, panel.clock, clock), _on_clock(kept, saved.clock, clock)
        if ours is not None and theirs is not None:
            return Aligned(
                experts, clock, series_keys, id_keys, ours, theirs, forgotten, old_series
            )
    raise InputError(f"--time holds {panel.clock} in this table, but {saved.clock} in the state")


def digest_of(panel: Panel, problem: Problem) -> str:
    """The same for tables with the same content, in any order of rows and columns."""
    rows = _as_ledger(panel, problem, 0)
    order, columns = np.lexsort((rows.rank, rows.time, rows.series)), np.argsort(panel.experts)
    frames = [frame for frame in (panel.series_keys, panel.id_keys) if frame is not None]
    keys = [frame.cast({pl.Duration: pl.Int64}).write_csv() for frame in frames]
    digest = hashlib.sha256(repr([sorted(panel.experts), keys, panel.clock]).encode())
    for column in rows.series, rows.time, rows.rank, rows.known_at, rows.outcome:
        digest.update(column[order].tobytes())
    digest.update(rows.experts[order][:, columns].tobytes())
    return digest.hexdigest()


def _as_ledger(panel: Panel, problem: Problem, note_size: int) -> Ledger:
    if panel.time is None:
        raise InputError(
            "--state needs --time, by which it pairs outcomes with their forecasts and learns "
            "nothing twice; a column of round numbers will do"
        )
    rows = len(panel.time)

    def given(column: Ints | None, default: int) -> Ints:
        return np.full(rows, default) if column is None else column

    return Ledger(
        series=given(panel.series, 0),
        time=panel.time,
        rank=given(panel.rank, 0),
        known_at=given(panel.known_at, NEVER),
        outcome=problem.lessons,
        learned=np.zeros(rows, dtype=bool),
        forecast=np.full(rows, UNISSUED),
        interval=np.full((rows, NOTE_SIZE), np.nan),
        experts=problem.experts,
        note=np.zeros((rows, note_size)),
    )


def _renumbered(
    rows: Ledger, series: Ints, ids: Ints, columns: list[int], absent: Floats
) -> Ledger:
    """`absent` fills the columns that these rows lack, except in rows that are wholly empty."""
    wide = np.where(np.isnan(rows.experts).all(axis=1, keepdims=True), np.nan, absent)
    wide[:, columns] = rows.experts
    return rows._replace(series=series[rows.series], rank=ids[rows.rank], experts=wide)


def _on_clock(rows: Ledger, clock: str, finer: str) -> Ledger | None:
    time, known_at = (on_finer_scale(ticks, clock, finer) for ticks in (rows.time, rows.known_at))
    return None if time is None or known_at is None else rows._replace(time=time, known_at=known_at)
