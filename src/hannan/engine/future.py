"""Forecasts for rows to come. They are those that the rows would get at the end of the table."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from hannan.arrays import Floats, Ints, as_floats
from hannan.engine.inputs import Inputs
from hannan.engine.opening import as_names, hub_at, is_table, open_table
from hannan.engine.request import ExpertRequest
from hannan.engine.results import Layout
from hannan.engine.step import InMemory, step
from hannan.engine.visiting import state_of
from hannan.errors import InputError
from hannan.names import loose_name
from hannan.protocol.schedule import Timing
from hannan.state.file import Partition
from hannan.state.job import Job
from hannan.state.keys import unite_names
from hannan.state.resume import Visit
from hannan.state.state import State
from hannan.tables import Roles, Table
from hannan.tables.future import completed, with_experts
from hannan.tables.layouts.hub.reading import REPORTED, TARGET
from hannan.tables.layouts.long import widen
from hannan.tables.shuffle import partition_of
from hannan.tables.table import ROW, is_text
from hannan.tables.times import NEVER, read_times
from hannan.tasks.batch import Batch
from hannan.tasks.intervals import interval_columns
from hannan.tasks.sums import names_in
from hannan.tasks.task import Wanted

HUB_HAS_NO_FUTURE = "a hub's next forecast is its latest round; write it with --hub-out"


class Prediction(NamedTuple):
    """Each has the keys that the future came with."""

    forecasts: pl.DataFrame
    weights: pl.DataFrame | None
    like_input: Callable[[pl.DataFrame], Any]


class Past(ABC):
    """What a run has seen, kept so that it can go on."""

    @abstractmethod
    def predict(self, future: Any, weighed: bool = False) -> Prediction: ...


@dataclass(frozen=True)
class PastArrays(Past):
    inputs: Inputs

    def predict(self, future: Any, weighed: bool = False) -> Prediction:
        past, rows = self.inputs.batch, as_floats(future, "the future", axes=2)
        if rows.shape[1] != len(past.names) or not len(rows):
            raise InputError(
                f"the future needs rows of {len(past.names)} forecasts, not the shape {rows.shape}"
            )
        step(replace(self.inputs, batch=_batch(past, rows, np.empty(0))), Wanted())  # to check them
        batch = _batch(past, np.vstack([past.inputs, rows]), past.scored_outcomes)
        results = step(replace(self.inputs, batch=batch), Wanted())[0]
        columns = results.content(Layout(results.task.columns(weighed=False)), Path())
        return Prediction(columns.tail(len(rows)), None, _as_array)


def _batch(past: Batch, rows: Floats, outcomes: Floats) -> Batch:
    outcomes = np.append(outcomes, np.full(len(rows) - len(outcomes), np.nan))
    return Batch(past.names, rows, outcomes, Timing(delay=past.timing.delay))


def _as_array(frame: pl.DataFrame) -> Floats:
    return frame.to_series().to_numpy() if frame.width == 1 else frame.to_numpy()


@dataclass(frozen=True, kw_only=True)
class PastTable(Past):
    """The future's rows go to the partitions that hold their series."""

    request: ExpertRequest
    roles: Roles
    names: Sequence[str]  # of the experts
    skipped: Sequence[str] = ()  # columns that the run found not to be experts

    @property
    @abstractmethod
    def partitions(self) -> int: ...

    @abstractmethod
    def moments(self) -> tuple[Ints, str]:
        """The times of forecasts and of outcomes, and their clock."""

    @abstractmethod
    def forecast(self, partition: int, table: Table, roles: Roles, weighed: bool) -> InMemory:
        """A step whose last rows are the table's."""

    def predict(self, future: Any, weighed: bool = False) -> Prediction:
        if not is_table(future):
            raise InputError("this run read a table, so its future is a frame or a file too")
        if {REPORTED, TARGET} & {*self.roles.ignore} or hub_at(future, {}):
            raise InputError(HUB_HAS_NO_FUTURE)
        given = open_table(future, self.request.options | {"sheet": None})
        if is_frame := not isinstance(future, str | PathLike):
            given = replace(given, source="the future")
        table, roles = self._completed(given)
        keys = self._read_alone(table, roles).panel.keys  # type: ignore[union-attr]
        apart = [keys[name] for name in self.request.partition_keys(roles)]
        places, frames = partition_of(apart, len(keys), self.partitions), list[pl.DataFrame]()
        for partition in np.unique(places):
            rows = np.flatnonzero(places == partition)
            some = table if len(rows) == len(table) else table.take(rows)
            results = self.forecast(int(partition), some, roles, weighed)
            own = list(results.task.columns(weighed=False))
            weights = results.weight_columns if weighed else []
            frame = results.content(Layout([*own, *weights]), Path()).tail(len(rows))
            frames.append(frame.with_columns(pl.Series(ROW, rows)))
        found = pl.concat(frames, how="diagonal").sort(ROW).drop(ROW)

        names = [name for name in given.columns if name in keys and name != roles.target]
        as_given = is_frame and len(given) == len(table)  # so that the result joins on them
        shown = [(given.cells if as_given else keys)[name] for name in names]
        is_nixtla = loose_name(roles.known_at) == "ds"
        labels = ["forecast", *interval_columns(results.task.intervals, is_nixtla)]  # type: ignore[attr-defined]
        results.header(Layout(labels), names)
        forecasts = pl.DataFrame([*shown, *map(pl.Series.alias, found[own], labels, strict=True)])
        weighing = pl.DataFrame([*shown, *found.drop(own)]) if weighed else None
        if as_given and hasattr(future, "iloc"):  # Polars has no periods, for one
            own_keys = {name: future[name] for name in names if name in future}
            return Prediction(forecasts, weighing, lambda f: given.like_input(f).assign(**own_keys))
        return Prediction(forecasts, weighing, given.like_input)

    def _completed(self, table: Table) -> tuple[Table, Roles]:
        options = self.request.options
        ignored = [*self.roles.ignore, *as_names(options.get("ignore"))]
        roles = replace(self.roles, ignore=ignored)
        for name in *roles.by, *roles.context:  # while an error lists the future's own columns
            table.column(name)
        lacks_time = roles.time and roles.known_at and not table.find(roles.time)
        moments, clock = self.moments() if lacks_time else (np.empty(0, np.int64), "")
        table = completed(table, roles, moments, clock)
        if options.get("model") and table.find(str(options["model"])):
            long = replace(roles, model=options["model"], value=options.get("value"))
            columns = [name for name in ignored if table.find(name)]
            table, wide = widen(table, replace(long, experts=(), ignore=columns))
            roles = replace(wide, ignore=ignored)
        return table, with_experts(
            table, roles, self.names, table.columns if options.get("expert") else self.skipped
        )

    def _request_for(self, future: Table) -> ExpertRequest:
        unknown = np.full(len(future), np.nan)
        return (
            replace(self.request, target=unknown) if self.request.has_own_outcomes else self.request
        )

    def _read_alone(self, table: Table, roles: Roles) -> Inputs:
        """So that an error names the future's own cell."""
        inputs = replace(self._request_for(table), sums=None).read_rows(table, roles, None)
        with inputs.naming_cells():
            inputs.task.check(inputs.batch)
        return inputs


@dataclass(frozen=True, kw_only=True)
class PastRows(PastTable):
    """A run without a state keeps no learners, so its rows are run again with the future's."""

    rows: Sequence[Callable[[], Table | None]]  # of each partition, as they were read

    @property
    def partitions(self) -> int:
        return len(self.rows)

    def moments(self) -> tuple[Ints, str]:
        found, clock = [], ""
        for table in filter(None, (read() for read in self.rows)):
            inputs = replace(self.request, sums=None).read_rows(table, self.roles, None)
            panel = inputs.panel
            assert panel and panel.time is not None
            found += [_moments(panel.time, panel.known_at, inputs.batch.scored_outcomes)]
            clock = panel.clock
        return np.concatenate(found), clock

    def forecast(self, partition: int, table: Table, roles: Roles, weighed: bool) -> InMemory:
        request, past = self.request, self.rows[partition]()
        cells = as_read(request, self._read_alone(table, roles))[2]
        experts = unite_names(list(self.names), roles.experts)[0]
        if past is not None:
            known, places = unite_names(past.columns, cells.columns)
            cells = cells.rename(dict(zip(cells.columns, (known[k] for k in places), strict=True)))
            cells = _appended(past.cells, cells, self.roles, table)
            roles = replace(self.roles, experts=experts)
        before = len(cells) - len(table)
        if request.has_own_outcomes:
            outcomes = as_floats(request.target, "the outcomes", axes=1)
            request = replace(request, target=np.append(outcomes, np.full(len(table), np.nan)))

        def place(row: int) -> str:
            return table.place(row - before) if row >= before else f"the run's own row {row}"

        notation = past.notation if past else table.notation
        joined = Table(cells, table.source, notation, place)
        return step(request.read_rows(joined, roles, None), Wanted(weighed))[0]


def as_read(request: ExpertRequest, inputs: Inputs) -> tuple[ExpertRequest, Roles, pl.DataFrame]:
    """The cells that were used, as numbers, keys and times, and what reads them again."""
    assert inputs.table and inputs.panel
    request, roles, columns = request.settled(inputs)
    cells = pl.DataFrame([*inputs.panel.keys, *columns])
    return request, roles, cells.with_columns(inputs.panel.written_times(inputs.table))


def _appended(past: pl.DataFrame, future: pl.DataFrame, roles: Roles, table: Table) -> pl.DataFrame:
    """A row of the future takes the place of one with its keys that awaits its outcome."""
    shared = [column for column in future if column.name in past]
    future = future.drop(column.name for column in shared if not column.count())
    for ours, theirs in ((past[c.name], c) for c in shared if c.count()):
        if _kind(ours) != _kind(theirs) and not (is_text(ours) or is_text(theirs)):
            problem = f"this is {_kind(theirs)}, but the run's table has {_kind(ours)} here"
            raise table.error(0, theirs.name, problem)
    cells = pl.concat([past, future], how="diagonal_relaxed")
    if not (roles.time and roles.target):
        return cells
    keys = {roles.time, *roles.time_parts, *roles.by, *roles.id, *filter(None, [roles.quantile])}
    read = _with_times_read(cells, roles.time, table)
    is_replaced = ~read.select(pl.struct(keys).is_last_distinct()).to_series()
    for known in read.filter(is_replaced & read[roles.target].is_not_null()).head(1).to_dicts():
        same = pl.all_horizontal(pl.col(key).eq_missing(known[key]) for key in keys)
        problem = "this is no row to come: the run's table has its outcome"
        table.refuse(read[len(past) :].select(same).to_series().to_numpy(), roles.time, problem)
    return cells.filter(~is_replaced)


def _with_times_read(cells: pl.DataFrame, time: str, like: Table) -> pl.DataFrame:
    """The past and the future may spell one time in two ways. A bad one is refused later."""
    with suppress(InputError):
        return cells.with_columns(read_times(Table(cells, like.source, like.notation, str), [time]))
    return cells


def _kind(column: pl.Series) -> str:
    if zone := getattr(column.dtype, "time_zone", None):
        return f"a time in {zone}"
    return "a date or time" if column.dtype.is_temporal() else "a number"


@dataclass(frozen=True, kw_only=True)
class PastState(PastTable):
    """A step on a copy of the state, which is then dropped."""

    job: Job
    states: Sequence[Partition]
    path: Path  # what errors call it

    @property
    def partitions(self) -> int:
        return len(self.states)

    def moments(self) -> tuple[Ints, str]:
        found, clock = [], ""
        for state in self._states():
            journal, clock = state.journal, state.clock
            found += [_moments(journal.time, journal.known_at, journal.outcome)]
        return np.concatenate(found), clock

    def forecast(self, partition: int, table: Table, roles: Roles, weighed: bool) -> InMemory:
        job, request = self.job, self._request_for(table)
        state = state_of(self.states[partition], job, self.path)
        if request.sums and state:
            request = replace(request, sums=replace(request.sums, ended=_ended(state)))
        inputs = request.read_rows(table, roles, job)
        admitting = job.admitting(inputs.task, inputs.settings(), inputs.batch.names, self.path)  # type: ignore[arg-type]
        visit = Visit(admitting, known_names=len(job.names), allow_jump=True)
        results = step(inputs, Wanted(weighed), visit, state)[0]
        if results.overview.state and results.overview.state.missed_rows:
            raise InputError(f"{table.source} has rows from before the window of {self.path}")
        return results

    def _states(self) -> Iterator[State]:
        return filter(None, (state_of(each, self.job, self.path) for each in self.states))


def _moments(time: Ints, known_at: Ints | None, outcomes: Floats) -> Ints:
    reported = [] if known_at is None else [known_at[~np.isnan(outcomes) & (known_at != NEVER)]]
    return np.unique(np.concatenate([time, *reported]))


def _ended(state: State) -> list[str]:
    """The series of the sums that had no row in the job's latest round."""
    assert state.series_keys is not None
    (key,) = (k for k in state.series_keys if loose_name(k.name) == state.settings["sums"])
    is_current = state.present == state.present.max()
    return [*{*names_in(key)} - {*names_in(key.filter(is_current))}]
